/* .safetensors files, also with the header's length repaired. */
#include "fuzz/array_file.h"
#include "io/bytes.h"

#include <stdlib.h>
#include <string.h>

enum { LENGTH_BYTES = 8 };

void fuzz_prepare(void)
{
    prepare_array_files();
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    if (check_array_file(data, size)) return true;
    if (size < LENGTH_BYTES) return false;
    /* JSON has no NUL, so the first one is taken for the start of the data. */
    char *repaired = copy_of(data, size);
    fr__set_little(repaired, LENGTH_BYTES, strlen(repaired + LENGTH_BYTES));
    bool is_loaded =
        memcmp(repaired, data, size) != 0 && check_array_file((const uint8_t *)repaired, size);
    free(repaired);
    return is_loaded;
}
