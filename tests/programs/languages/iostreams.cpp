// C++ streams, on one rank. The statements marked "site" each reach the file at once.
#include <fstream>
#include <mpi.h>
#include <string>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    std::ofstream out;
    out.open("out/stream.dat"); // site
    for (int i = 0; i < 3; i++) {
        out << "step " << i << std::endl;   // site
        out << "again " << i << std::endl;  // site
    }
    out << std::string(20000, 'x'); // site
    out.close();                    // site
    MPI_Finalize();
    return out.good() ? 0 : 1;
}
