/* Records the primitives. Call under the handle lock.
 *
 * The builder keeps every node that it makes alive until it ends, so compositions count no
 * references. Failure is sticky: every function here then returns NULL and accepts NULL, so calls
 * nest, with one check at the end.
 *
 * Primitives check broadcasting, size limits and the device's capabilities. They neither promote
 * types nor check axes: operations do that first, in the words of their own arguments. Empty
 * operands and results need no special care. */
#ifndef FR_GRAPH_BUILDER_H
#define FR_GRAPH_BUILDER_H

#include "graph/node.h"

typedef struct {
    const char *operation;          /* Static. Messages begin with it. */
    struct fr_stream_state *stream; /* Where the new nodes will run. */
    fr_error *error;
    fr_node *made;
} fr_builder;

/* Drops the builder's references; retain the result first. The error stays the caller's. */
void fr__builder_end(fr_builder *b);

/* Fails with "operation: message", unless it has failed already. Returns NULL. */
fr_node *fr__fail(fr_builder *b, fr_status status, const char *format, ...) FR_PRINTF(3, 4);

/* The same, consuming an error as it is. */
fr_node *fr__fail_with(fr_builder *b, fr_error *error);

/* "(2, 3)", for messages: fr__shape_text(shape).text. */
typedef struct {
    char text[FR_MAX_RANK * 22 + 4];
} fr_shape_text;
fr_shape_text fr__shape_text(fr_ints shape);

/* Checks a caller's shape: its pointer, rank, signs and total. Gives the elements, or -1. */
int64_t fr__checked_size(fr_builder *b, fr_ints shape);

/* Broadcasts two valid shapes into `extents`, which has FR_MAX_RANK items and may hold `x`. */
bool fr__broadcast_shapes(fr_builder *b, fr_ints x, fr_ints y, int64_t *extents, fr_ints *shape);

/* Rank 0. A scalar's value is no part of any kernel or plan: use it for whatever comes from the
 * caller or from a shape. A literal is compiled in: use it for the constants of a formula. */
fr_node *fr__scalar(fr_builder *b, fr_number number, fr_dtype dtype);
fr_node *fr__literal(fr_builder *b, fr_number number, fr_dtype dtype);

/* A literal, broadcast. */
fr_node *fr__filled(fr_builder *b, fr_ints shape, fr_dtype dtype, int64_t value);

/* int64 0 to count - 1. */
fr_node *fr__iota(fr_builder *b, int64_t count);

/* As the base of fr__update or fr__scatter, or a launch's output, it costs nothing, and what they
 * do not write may be anything. */
fr_node *fr__undefined(fr_builder *b, fr_ints shape, fr_dtype dtype);

/* A function's input. */
fr_node *fr__placeholder(fr_builder *b, fr_ints shape, fr_dtype dtype);

/* A node's inputs. Those that it lacks are NULL, and come last. */
#define FR_INPUTS(...) ((fr_node *[FR_MAX_INPUTS]){__VA_ARGS__})

/* For launch.c and rule.c: a node whose attributes the caller sets. */
fr_node *fr__bare_node(fr_builder *b, fr_node_kind kind, fr_ints shape, fr_dtype dtype,
                       fr_node *const *in);

/* The primitive of a pending node, on other inputs of the same shapes and types. */
fr_node *fr__apply_again(fr_builder *b, const fr_node *original, fr_node *const *in);

/* Dense storage, taking over one reference to it even on failure. NULL storage if empty. */
fr_node *fr__data(fr_builder *b, struct fr_storage *storage, fr_ints shape, fr_dtype dtype);

/* The same with a layout: the first element's position and the strides, in elements. */
fr_node *fr__strided_data(fr_builder *b, struct fr_storage *storage, fr_ints shape, fr_dtype dtype,
                          int64_t offset, const int64_t *strides);

/* Arithmetic rows of ir/ops.h, on operands of one type and of the row's kinds. Half types round
 * after each. Complex types have only fr__select: compose the rest from their parts. */
fr_node *fr__unary(fr_builder *b, fr_op op, fr_node *x);
fr_node *fr__binary(fr_builder *b, fr_op op, fr_node *x, fr_node *y);
fr_node *fr__select(fr_builder *b, fr_node *condition, fr_node *x, fr_node *y);

/* Between any types but complex ones; x itself if it has the type. An untyped scalar may also be
 * or become complex, and is converted from its exact value into a typed one. */
fr_node *fr__cast(fr_builder *b, fr_node *x, fr_dtype dtype);

/* Between integer and floating types of one size, half types included. */
fr_node *fr__bitcast(fr_builder *b, fr_node *x, fr_dtype dtype);

/* A new node of the same value, which is dense once evaluated. */
fr_node *fr__copy(fr_builder *b, fr_node *x);

/* From two float32 or two float64 operands, and back: part 0 is real, 1 imaginary. */
fr_node *fr__complex(fr_builder *b, fr_node *real, fr_node *imaginary);
fr_node *fr__part(fr_builder *b, fr_node *z, int part);

/* `shape` has as many elements as x. */
fr_node *fr__reshape(fr_builder *b, fr_node *x, fr_ints shape);
fr_node *fr__permute(fr_builder *b, fr_node *x, const int64_t *axes);
fr_node *fr__broadcast(fr_builder *b, fr_node *x, fr_ints shape);

/* For each axis of x, `counts` elements from `starts`, `steps` apart, all within x. */
fr_node *fr__slice(fr_builder *b, fr_node *x, const int64_t *starts, const int64_t *steps,
                   const int64_t *counts);

/* As many windows of so many taps as fit in x, which is one at least. They take the place of their
 * axis, and the taps make a new last one. */
fr_node *fr__window(fr_builder *b, fr_node *x, fr_sliding sliding, int64_t taps);

/* One type, and one shape but for `axis`. It fuses, but each element then pays for both sides: join
 * more than a few pieces by updating an undefined array. */
fr_node *fr__concat(fr_builder *b, fr_node *x, fr_node *y, int axis);

/* take_along_axis. Integer `indices` have x's rank, and the other axes broadcast both ways. */
fr_node *fr__gather(fr_builder *b, fr_node *x, fr_node *indices, int axis);

/* `axes` is a bit mask; reduced axes keep extent 1, and the type stays, so widen half types first.
 * ADD and MUL take numbers, complex too; MIN and MAX real numbers, over axes that are not empty;
 * AND and OR bools. */
fr_node *fr__reduce(fr_builder *b, fr_op op, fr_node *x, uint32_t axes);

/* MIN or MAX, with the same conditions. Gives int64. */
fr_node *fr__arg_reduce(fr_builder *b, fr_op op, fr_node *x, uint32_t axes);

/* Inclusive ADD or MUL, on the types that fr__reduce takes. */
fr_node *fr__scan(fr_builder *b, fr_op op, fr_node *x, int axis);

/* (batch..., m, k) by (batch..., k, n), with equal batch shapes and one numeric type. */
fr_node *fr__matmul(fr_builder *b, fr_node *x, fr_node *y);

/* Replaces the slice that `starts`, `steps` and the shape of `values` describe. One type and rank.
 */
fr_node *fr__update(fr_builder *b, fr_node *x, fr_node *values, const int64_t *starts,
                    const int64_t *steps);

/* The same for a slice that no earlier update has written, which is cheaper to differentiate. */
fr_node *fr__fill(fr_builder *b, fr_node *x, fr_node *values, const int64_t *starts,
                  const int64_t *steps);

/* put_along_axis. `values` has x's type, and x's shape but for `axis`; integer `indices` have that
 * rank and broadcast to it. `op` is NONE to replace (repeated indices must then bring equal
 * values), SELECT to do the same but pass over indices that are out of range, ADD (types whose
 * parts have 32 or 64 bits) or MAX (int32). */
fr_node *fr__scatter(fr_builder *b, fr_op op, fr_node *x, fr_node *indices, fr_node *values,
                     int axis);

/* A routine of x and, unless it is NULL, y. Unless the result is empty, neither of them is. Several
 * results lie one after another in the one array. */
fr_node *fr__routine(fr_builder *b, const fr_routine *routine, fr_node *x, fr_node *y,
                     fr_ints shape, fr_dtype dtype);

#endif
