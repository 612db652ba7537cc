/* The frame of every public operation:
 *
 *     fr_call call;
 *     fr_builder *b = fr__call_begin(&call, scope, "negative");
 *     return fr__call_end(&call, fr__unary(b, FR_OP_NEG, fr__operand(&call, x)));
 *
 * The handle lock is held in between, so nothing there may wait or call a public function. */
#ifndef FR_OPS_CALL_H
#define FR_OPS_CALL_H

#include "base/text.h"
#include "graph/builder.h"

typedef struct {
    fr_builder builder;
    uint64_t scope;  /* 0 if it is stale. */
    bool has_device; /* An operand has fixed it. */
} fr_call;

fr_builder *fr__call_begin(fr_call *call, fr_scope scope, const char *operation);

/* The array's node, or NULL after failing the builder: a stale handle, an error that the array
 * carries, or another device than the earlier operands'. Fetch all operands, in order and in
 * separate statements, before making any node: they decide the device. */
fr_node *fr__operand(fr_call *call, fr_array array);

/* A handle to `result`, or to the builder's error if it has one. */
fr_array fr__call_end(fr_call *call, fr_node *result);

/* The same for an operation with several results. `results` is not read if the builder has failed.
 */
fr_status fr__call_end_all(fr_call *call, fr_node *const *results, size_t count, fr_array *arrays);

/* Ends a builder that is outside a call, and gives a handle to `result` that no scope owns; 0 after
 * a failure. Call under the handle lock. */
fr_error *fr__end_with_own_handle(fr_builder *b, fr_node *result, fr_array *own);

/* An array that carries `error`, which it consumes. For use outside a call. */
fr_array fr__failed_array(const char *operation, fr_scope scope, fr_error *error);

/* The way out of a function that writes text as snprintf would. Consumes `error` and `full`. */
fr_status fr__report_text(fr_error *error, fr_text *full, char *text, size_t capacity,
                          size_t *length);

#endif
