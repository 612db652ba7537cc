/* The ranges of a kernel's values at one point in it, and what conditions add to them. */
#ifndef FR_IR_CUSTOM_FACTS_H
#define FR_IR_CUSTOM_FACTS_H

#include "ir/custom/ranges.h"

enum { FR_MAX_ASSUMPTIONS = 1024 };

typedef struct {
    const fr_ir *ir;
    fr_range *ranges; /* By value. */
    int64_t steps;    /* A measure of the work done. */
    /* What assumptions have replaced. When it is full, further ones are ignored. */
    uint32_t assumption_count;
    struct {
        fr_value value;
        fr_range range;
    } replaced[FR_MAX_ASSUMPTIONS];
} fr_facts;

/* Gives a value its range, from those of its operands. It knows nothing of variables. */
void fr__derive_range(fr_facts *facts, fr_value value);

/* A value's range, with what has been assumed since of the values that it came from. */
fr_range fr__current_range(fr_facts *facts, fr_value value);

/* Narrows ranges to where `condition` is `outcome`. False if it cannot be. */
bool fr__assume(fr_facts *facts, fr_value condition, bool outcome);

/* Goes back to an earlier assumption_count. */
void fr__retract(fr_facts *facts, uint32_t count);

#endif
