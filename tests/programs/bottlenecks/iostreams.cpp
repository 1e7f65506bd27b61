// Deliberate bottlenecks in C++ streams for `rondo diagnose`. bottleneck.h describes the arguments.
#include <fstream>
#include <mpi.h>
#include <string>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const std::string plant = argv[1], path = "out/rank" + std::to_string(rank);
    std::string text(4 << 20, 'x');
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::trunc);
    if (std::string(argv[2]) != "faulty") {
        file << text;
    } else if (plant == "small-writes") {
        for (int i = 0; i < 150000; i++)
            file << "step " << i << std::endl; // small-writes
    } else {
        file << text;
        for (int i = 0; i < 200; i++)
            file.seekg(0).read(&text[0], text.size()); // redundant-reads
    }
    file.close();
    MPI_Finalize();
    return file.good() ? 0 : 1;
}
