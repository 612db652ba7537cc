/* A main for a fuzz target without libFuzzer. It runs the files that it is given. */
#include "fuzz/fuzz.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    LLVMFuzzerInitialize(&argc, &argv);
    int accepted = 0, count = argc - 1;
    for (int i = 1; i <= count; i++) {
        size_t size = 0;
        char *data = scratch_read(argv[i], &size);
        EXPECT_THAT(data, "cannot read '%s'; give an absolute path", argv[i]);
        printf("%s\n", argv[i]);
        accepted += fuzz_one((const uint8_t *)data, size);
        free(data);
    }
    printf("%d accepted, %d refused\n", accepted, count - accepted);
    return 0;
}
