#include "base/sized.h"

#include <stdalign.h>
#include <string.h>

static fr_error *stated_size(const char *operation, const void *callers, uint32_t *size)
{
    memcpy(size, callers, sizeof *size);
    if (*size > sizeof *size) return NULL;
    return fr__error(FR_ERROR_ARGUMENT, "%s: struct_size is %u; set it to the struct's sizeof",
                     operation, *size);
}

fr_error *fr__fill_sized(const char *operation, void *callers, const void *full, size_t full_size)
{
    uint32_t size;
    if (!callers) return fr__error(FR_ERROR_ARGUMENT, "%s: the struct to fill is NULL", operation);
    FR_TRY(stated_size(operation, callers, &size));
    memcpy(callers, full, size < full_size ? size : full_size);
    memcpy(callers, &size, sizeof size);
    return NULL;
}

fr_error *fr__read_sized(const char *operation, const void *callers, void *full, size_t full_size)
{
    uint32_t size;
    memset(full, 0, full_size);
    if (!callers) return NULL;
    FR_TRY(stated_size(operation, callers, &size));
    /* Every struct of options holds a pointer or the like, of which this could leave a part. */
    if (size < full_size && size % alignof(void *) != 0)
        return fr__error(FR_ERROR_ARGUMENT,
                         "%s: struct_size is %u, which no version of the struct has; set it to the "
                         "struct's sizeof",
                         operation, size);
    memcpy(full, callers, size < full_size ? size : full_size);
    return NULL;
}
