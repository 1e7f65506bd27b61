/* The main() of a fuzzer that is built without libFuzzer. It runs the fuzzer once on each file on the command line. */
#include "fuzz.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "r");
        REQUIRE(file != NULL && fseek(file, 0, SEEK_END) == 0);
        size_t size = (size_t)ftell(file);
        uint8_t *data = malloc(size);
        rewind(file);
        REQUIRE(data != NULL && fread(data, 1, size, file) == size && fclose(file) == 0);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
