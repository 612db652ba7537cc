/* The ways to draw an argument. They may be evaluated in any order, and need the call as `c`. */
#ifndef FR_TESTS_MISUSE_ARGUMENTS_H
#define FR_TESTS_MISUSE_ARGUMENTS_H

#include "misuse/handles.h"

/* Handles. */

#define HANDLE(type, from) ((type){draw_handle(c, from)})
#define DEVICE HANDLE(fr_device, DEVICES)
#define STREAM HANDLE(fr_stream, STREAMS)
#define EVENT HANDLE(fr_event, EVENTS)
#define SCOPE draw_scope(c)
#define EVENT_LIST event_list(c), COUNT / 2

/* The row of the function that releases the pool's handles. */
#define RELEASE(function, from)                            \
    CUSTOM_ROW(function, QUICK)                            \
    {                                                      \
        JUDGE(release_handle(from, draw_victim(c, from))); \
    }

fr_scope live_scope(call *c);
fr_scope draw_scope(call *c);
const fr_event *event_list(call *c);

/* Arrays: operands.c. */

enum { LIGHT_ELEMENTS = 4096, USUAL_EXTENT = 4 };
#define USUAL_SHAPE FR_SHAPE(USUAL_EXTENT, USUAL_EXTENT)

#define X or_wild(c, subject(c)->array)
#define PEER or_wild(c, peer(c))       /* It mostly broadcasts with X. */
#define INDICES or_wild(c, indices(c)) /* Small integers, some out of range. */
#define KEY or_wild(c, temporary(c, fr_random_key(live_scope(c), (uint64_t)draw(0, 9))))
#define NUMBER(low, high) or_wild(c, number(c, low, high)) /* An untyped scalar. */
#define OPTIONAL(array) (one_in(2) ? NULL : (fr_array *)borrowed_copy(c, (fr_array[]){array}, 8))
#define PEER_LIST peer_list(c) /* COUNT arrays, starting with X. */
#define COUNT (c->count)

const operand *subject(call *c);
fr_array peer(call *c);
fr_array indices(call *c);
fr_array number(call *c, int64_t low, int64_t high);
const fr_array *peer_list(call *c);

/* The array; or if the argument is wild, any other, a failed one or a bad handle. */
fr_array or_wild(call *c, fr_array array);

/* A temporary of small random numbers. */
fr_array stored_array(call *c, fr_ints shape, fr_dtype dtype);
operand describe(fr_array array); /* Its dtype is 0 if it is stale or has failed. */

/* The product of the extents that are not 0. */
double span_of(fr_ints shape);

/* Reads a light array, and complains if it has had other elements before. */
void check_unchanged(call *c, fr_array array);

/* Numbers, lists and text: values.c. */

#define BOOL one_in(2)
#define INTEGER(low, high) draw_integer(c, low, high)
#define REAL(low, high) draw_real(c, low, high)
#define ENUM(first, last) draw_enum(c, first, last)
#define DTYPE ((fr_dtype)(one_in(3) ? FR_DTYPE_DEFAULT : ENUM(FR_BOOL, FR_COMPLEX128)))
#define RANK (subject(c)->info.rank)
#define AXIS INTEGER(-RANK, RANK ? RANK - 1 : 0)
#define SHAPE or_wild_list(c, tame_shape(c))
#define SHAPE_OF_X or_wild_list(c, related_shape(c)) /* X can be reshaped or broadcast to it. */
#define AXES (one_in(4) ? FR_ALL_AXES : AXIS_LIST(draw(0, RANK)))
#define AXIS_LIST(count) or_wild_list(c, distinct_axes(c, count))
#define INTEGERS(count, low, high) or_wild_list(c, integers(c, count, low, high))
#define RANGES ranges(c) /* COUNT of them. */
#define TEXT(...) draw_text(c, (const char *const[]){__VA_ARGS__, NULL}, true)
#define OPTIONAL_TEXT(...) draw_text(c, (const char *const[]){__VA_ARGS__, NULL}, false)

/* An options struct, cut short or lengthened as its struct_size then says. */
#define OPTIONS(value) sized_copy(c, &(value), sizeof(value))

int64_t wild_integer(void);
int64_t draw_integer(call *c, int64_t low, int64_t high);
double draw_real(call *c, double low, double high);
int draw_enum(call *c, int first, int last);
fr_ints tame_shape(call *c);
fr_ints vast_shape(call *c);
fr_ints related_shape(call *c);
fr_ints distinct_axes(call *c, int64_t count);
fr_ints integers(call *c, int64_t count, int64_t low, int64_t high);
fr_ints or_wild_list(call *c, fr_ints list);
void note_list(call *c, fr_ints list);
fr_range draw_range(call *c);
const fr_range *ranges(call *c);
const char *draw_text(call *c, const char *const *choices, bool is_needed);
void *sized_copy(call *c, const void *original, size_t bytes);

/* The pointer; or if the argument is wild, NULL, which is a flaw unless `count` is 0. */
void *or_null(call *c, void *items, size_t count);

/* What the call writes: outputs.c. Each is checked when the call is judged. */

#define NEW(type, into) ((type *)new_handle(c, into))
#define RESULTS(count) new_arrays(c, count)
#define OUT(type) ((type *)plain_output(c, sizeof(type), true))
#define OPTIONAL_OUT(type) ((type *)plain_output(c, sizeof(type), false))
#define INFO(type) ((type *)info_output(c, sizeof(type)))
#define TEXT_OUT text_output(c), text_capacity(c)
#define TEXT_AND_LENGTH_OUT TEXT_OUT, OPTIONAL_OUT(size_t)

void *new_handle(call *c, pool into);
fr_array *new_arrays(call *c, size_t count);
void *plain_output(call *c, size_t bytes, bool is_needed);
void *info_output(call *c, size_t bytes);
char *text_output(call *c);
size_t text_capacity(const call *c);

#endif
