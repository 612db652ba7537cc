/* For tests of the verifier. Their file has a valid `kernel`, which reset() restores. */
#ifndef FR_TESTS_UNIT_IR_REFUSALS_H
#define FR_TESTS_UNIT_IR_REFUSALS_H

#include "ir/ir.h"
#include "support/test.h"

static inline void check_refused(const fr_ir *ir, const char *words, const char *file, int line)
{
    fr_error *error = fr__ir_verify(ir);
    test_check(error && error->status == FR_ERROR_INTERNAL && strstr(error->message, words), file,
               line, "wanted \"%s\", got \"%s\"", words, error ? error->message : "no error");
    fr__error_release(error);
}

#define REFUSES(damage, words) \
    (reset(), (damage), check_refused(&kernel, words, __FILE__, __LINE__))

#endif
