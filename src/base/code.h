/* Machine code in anonymous memory. Unlike a library, it needs no file that may be executed, takes
 * none of the loader's locks, and can be freed at any time. */
#ifndef FR_BASE_CODE_H
#define FR_BASE_CODE_H

#include "base/error.h"

typedef struct {
    void *memory, *entry;
    size_t bytes;
} fr_code;

/* `image` is a shared object for this processor that has an entry point, and needs no relocation
 * and no other library. Anything else is an error. */
fr_error *fr__code_load(const void *image, size_t image_bytes, fr_code *code);

/* Accepts a zeroed one. */
void fr__code_free(fr_code *code);

#endif
