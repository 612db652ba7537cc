/* A variant is a function made ready for inputs of one layout: its plan, what a run of that reads,
 * and where each output then lies. Everything here needs the handle lock. */
#ifndef FR_TRANSFORM_VARIANT_H
#define FR_TRANSFORM_VARIANT_H

#include "schedule/run/attempt.h"
#include "transform/function.h"

/* One input of a call. */
typedef struct {
    fr_array handle;
    fr_node *node;
    bool is_spare; /* The call may take over its memory. */
} fr_function_input;

typedef struct fr_variant fr_variant;

/* The variant for inputs that the function takes, or NULL. */
fr_variant *fr__variant_find(fr_function_state *f, const fr_function_input *inputs);

/* Makes the variant for inputs that are data, of a function whose constants are too. If it gives
 * neither a variant nor an error, the lock was dropped, and `f` and the inputs may be gone. */
fr_error *fr__variant_make(fr_function_state *f, const fr_function_input *inputs,
                           fr_stream_state *stream, fr_attempt *attempt, fr_variant **variant);

/* NULL if every output is a view of an input or a constant. */
fr_plan *fr__variant_plan(const fr_variant *variant);

/* Fills in a run of that plan, for fr__run_submit_filled. */
void fr__variant_fill(const fr_variant *variant, const fr_function_input *inputs, fr_run *run);

/* A new node for an output of that run. NULL without memory. */
fr_node *fr__variant_output(const fr_variant *variant, size_t output,
                            const fr_function_input *inputs, const fr_run_slots *slots,
                            fr_stream_state *stream);

/* Frees it and those after it. Accepts NULL. */
void fr__variants_free(fr_variant *variant);

#endif
