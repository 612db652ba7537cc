/* A launch of a custom kernel is several nodes: a chain of ARGUMENTs, one for each array that is
 * not empty; the LAUNCH; and a RESULT for each of those that it writes. The launch knows its
 * results, so that whatever evaluates one evaluates all, and it never runs twice. */
#ifndef FR_GRAPH_LAUNCH_H
#define FR_GRAPH_LAUNCH_H

#include "graph/builder.h"
#include "runtime/user_kernel.h"

typedef struct fr_launch_record {
    fr_user_variant *variant; /* Held. */
    fr_node **results;        /* Not held: each becomes NULL when it is freed or evaluated. */
    int result_count;
    uint64_t words[]; /* The kernel's arguments, but for memory. */
} fr_launch_record;

/* The word of an array that the kernel is not given. A launch without results has one such, so that
 * there is something to evaluate. */
enum { FR_NO_WORD = -1 };

/* Puts an array before the chain `rest`, which may be NULL. */
fr_node *fr__argument(fr_builder *b, fr_node *array, int word, bool is_written, fr_node *rest);

/* The chain has an array that is written. Copies the words. */
fr_node *fr__launch(fr_builder *b, fr_user_variant *variant, const uint64_t *words, fr_node *chain);

/* What the launch leaves in the nth array that it writes, which is like `first_contents`. */
fr_node *fr__launch_result(fr_builder *b, fr_node *launch, int nth, const fr_node *first_contents);

static inline fr_node *fr__next_argument(const fr_node *argument)
{
    return argument->input_count > 1 ? argument->in[1] : NULL;
}

/* Whether a custom kernel can be given data's memory from its first element. */
static inline bool fr__starts_a_buffer(const fr_node *data)
{
    return data->offset == 0 ||
           (fr__has_addresses(data->stream->device) &&
            data->offset * fr__dtypes[data->dtype].size % FR_MAX_ACCESS_BYTES == 0);
}

#endif
