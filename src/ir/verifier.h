/* What the verifier's files share. Each check returns the rule that is broken, or NULL. */
#ifndef FR_IR_VERIFIER_H
#define FR_IR_VERIFIER_H

#include "ir/ir.h"

#define NEED(condition, rule)            \
    do {                                 \
        if (!(condition)) return (rule); \
    } while (0)

typedef struct {
    fr_value region; /* The innermost one around the instruction. */
    bool has_ended;
    bool varies; /* Between the items of a group. */
} fr_verified_value;

typedef struct {
    const fr_ir *ir;
    fr_verified_value *facts;
    fr_value region;
    fr_value namer[FR_MAX_ARGUMENTS]; /* The instruction that names each argument. */
} fr_verifier;

/* These two hold the further rules of custom and native kernels. The second follows the checks that
 * all forms share, so the instruction's operands exist and are the right kinds of thing. */
const char *fr__check_custom_kernel(const fr_ir *ir);
const char *fr__check_custom_instruction(const fr_verifier *v, const fr_instruction *at);

#endif
