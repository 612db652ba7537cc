#include "backend/users_kernel.h"

#include <inttypes.h>
#include <stdio.h>

fr_error *fr__check_need(uint64_t needed, const char *what, uint64_t limit)
{
    if (needed <= limit) return NULL;
    return fr__error(FR_ERROR_LIMIT,
                     "the kernel needs %" PRIu64 " %s, and the device's limit is %" PRIu64, needed,
                     what, limit);
}

fr_error *fr__misread_signature(const fr_ir *ir, const char *format, ...)
{
    char difference[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(difference, sizeof difference, format, arguments);
    va_end(arguments);
    return fr__error(FR_ERROR_COMPILE,
                     "as compiled, '%s' %s, unlike the signature that was read from its source; "
                     "write its parameters with plain types, and no conditions on the compiler's "
                     "own macros",
                     fr__entry_name(ir), difference);
}
