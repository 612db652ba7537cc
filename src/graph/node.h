/* A node is an immutable array value: one primitive applied to other nodes. Evaluating it swaps
 * its recipe for storage. Nodes are read, counted and changed only under the handle lock. */
#ifndef FR_GRAPH_NODE_H
#define FR_GRAPH_NODE_H

#include "base/error.h"
#include "graph/number.h"
#include "ir/ops.h"
#include "runtime/storage.h"

/* `in` are the inputs; `attributes` are described here. */
typedef enum {
    FR_NODE_FAILED,  /* Carries `error`. */
    FR_NODE_DATA,    /* `storage` from `offset`, with attributes as strides. No storage if empty. */
    FR_NODE_SCALAR,  /* `number`, passed to kernels as an argument. */
    FR_NODE_LITERAL, /* `number`, compiled into kernels. */
    FR_NODE_IOTA,    /* 0, 1, 2, ... */
    FR_NODE_UNDEFINED, /* Reads as zeros, but what writes into it finds any contents. */
    FR_NODE_MAP,       /* `op` on inputs that broadcast; NONE copies. Also CAST and BITCAST. */
    FR_NODE_COMPLEX,   /* in[0] + i in[1]. */
    FR_NODE_PART,      /* The real (`axis` 0) or imaginary (1) part. */
    FR_NODE_RESHAPE,
    FR_NODE_PERMUTE, /* Attributes: the input's axis for each of ours. */
    FR_NODE_BROADCAST,
    FR_NODE_SLICE,      /* Attributes: a step for each axis, then a start for each. */
    FR_NODE_WINDOW,     /* Each window's taps lie along a new last axis. Attributes: fr_sliding. */
    FR_NODE_CONCAT,     /* in[0] then in[1], along `axis`. */
    FR_NODE_GATHER,     /* in[0] at the indices in[1] along `axis`. */
    FR_NODE_REDUCE,     /* `op` over the axes that have extent 1 here. Keeps the rank. */
    FR_NODE_ARG_REDUCE, /* The same, giving the position of the MIN or MAX. */
    FR_NODE_SCAN,       /* The running `op` along `axis`. */
    FR_NODE_MATMUL,
    FR_NODE_UPDATE,   /* in[0] with a slice replaced by in[1]. Attributes as for SLICE. `axis` is 1
                         if nothing has been written to that slice yet. */
    FR_NODE_SCATTER,  /* in[0] with in[2] combined in by `op` at the indices in[1] along `axis`. */
    FR_NODE_ROUTINE,  /* Attributes: the bytes of an fr_routine. */
    FR_NODE_ARGUMENT, /* See launch.h. in[0], written if `axis` is 1; in[1] is the next, if any.
                         Attribute: the word that takes its memory. */
    FR_NODE_LAUNCH,   /* `record`, on the ARGUMENTs from in[0] on. */
    FR_NODE_RESULT,   /* What the LAUNCH in[0] writes; `axis` says which. */
    FR_NODE_PLACEHOLDER, /* A function's input, which has no value. Never scheduled. */
    FR_NODE_RULE,        /* These two say how to differentiate: see rule.h. Never scheduled. */
    FR_NODE_CUSTOM,
} fr_node_kind;

/* Tap j of window i is the element at i * step + j * dilation along the axis. */
typedef struct {
    int64_t axis, step, dilation;
} fr_sliding;

enum { FR_MAX_INPUTS = 3, FR_MAX_FOLDED_VIEWS = 8 };
enum { FR_ROUTINE_WORDS = sizeof(fr_routine) / sizeof(int64_t) };

enum {
    FR_NODE_WEAK = 1,       /* An untyped scalar, which takes the type of what it meets. */
    FR_NODE_COMPUTED = 2,   /* A kernel has computed it without storing it. */
    FR_NODE_SEQUENTIAL = 4, /* A sum that was computed in index order, and so always must be. */
    FR_NODE_TRACED = 8,     /* It is a placeholder, or depends on one. */
};

typedef struct fr_node {
    uint8_t kind;  /* fr_node_kind */
    uint8_t op;    /* fr_op */
    uint8_t dtype; /* fr_dtype */
    uint8_t rank;
    uint8_t axis;
    uint8_t flags;
    uint8_t input_count;
    uint8_t size_class; /* Of its allocation. */
    uint32_t refs;
    uint32_t depth;        /* The longest chain of pending nodes that ends here. */
    uint32_t quiet_until;  /* The depth at which it is next worth asking whether to start. */
    uint32_t walk_index;   /* One more than its place in the walk under way; else 0. */
    int64_t size;          /* Elements. */
    int64_t source_size;   /* Of the largest array that it is spread from; less if it broadcasts. */
    uint64_t pinned_bytes; /* An estimate of the storage that it keeps alive while pending. */
    const char *operation; /* The public operation that made it, for messages. */
    struct fr_stream_state *stream;
    struct fr_node *next; /* Scratch, for the builder, a walk and the destructor. */
    union {
        struct fr_node *in[FR_MAX_INPUTS];
        fr_number number;
        fr_error *error;
        struct {
            struct fr_storage *storage;
            int64_t offset;
        };
        struct {
            struct fr_node *only_input; /* Leaves room for in[0]. */
            struct fr_launch_record *record;
        };
    };
    int64_t shape[]; /* Followed by the attributes, with room for `rank` of them at least. */
} fr_node;

static inline int64_t *fr__attributes(const fr_node *node)
{
    return (int64_t *)node->shape + node->rank;
}

static inline int fr__attribute_count(fr_node_kind kind, int rank)
{
    switch (kind) {
    case FR_NODE_DATA:
    case FR_NODE_PERMUTE: return rank;
    case FR_NODE_SLICE:
    case FR_NODE_UPDATE: return 2 * rank;
    case FR_NODE_ROUTINE: return FR_ROUTINE_WORDS;
    case FR_NODE_WINDOW: return sizeof(fr_sliding) / sizeof(int64_t);
    case FR_NODE_RULE: return 2;
    case FR_NODE_ARGUMENT:
    case FR_NODE_CUSTOM: return 1;
    default: return 0;
    }
}

/* Of a SLICE or an UPDATE. */
static inline const int64_t *fr__steps_of(const fr_node *node)
{
    return fr__attributes(node);
}

static inline const int64_t *fr__starts_of(const fr_node *node)
{
    return fr__attributes(node) + node->rank;
}

static inline fr_sliding fr__sliding_of(const int64_t *attributes)
{
    return (fr_sliding){attributes[0], attributes[1], attributes[2]};
}

/* Of a REDUCE or an ARG_REDUCE, as a bit mask. */
static inline uint32_t fr__reduced_axes(const fr_node *node)
{
    uint32_t axes = 0;
    for (int axis = 0; axis < node->rank; axis++)
        axes |= (uint32_t)(node->shape[axis] != node->in[0]->shape[axis]) << axis;
    return axes;
}

static inline fr_routine fr__routine_of(const fr_node *node)
{
    fr_routine routine;
    memcpy(&routine, fr__attributes(node), sizeof routine);
    return routine;
}

static inline fr_ints fr__shape_of(const fr_node *node)
{
    return (fr_ints){node->shape, node->rank};
}

static inline bool fr__is_untyped(const fr_node *node)
{
    return (node->flags & FR_NODE_WEAK) != 0;
}

static inline bool fr__is_traced(const fr_node *node)
{
    return (node->flags & FR_NODE_TRACED) != 0;
}

/* Whether an array is far larger than what it is computed from, as a product of broadcasts is. */
static inline bool fr__expands(int64_t size, int64_t source_size)
{
    return size / 4 >= source_size;
}

/* And so large that it is not stored for speed alone. */
static inline bool fr__expands_hugely(int64_t size, int64_t source_size)
{
    return fr__expands(size, source_size) && size > 1 << 20;
}

static inline fr_node *fr__node_retain(fr_node *node)
{
    node->refs++;
    return node;
}

/* A node with one reference, `rank` set, and room for its shape and attributes; the rest is zero.
 * NULL without memory. */
fr_node *fr__node_allocate(int rank, int attribute_count);

/* For a node that has none yet. */
static inline void fr__node_set_stream(fr_node *node, fr_stream_state *stream)
{
    node->stream = stream;
    stream->node_count++;
}

/* A copy of a node that has no inputs, on a stream or none. That of data has no storage yet. NULL
 * without memory. */
fr_node *fr__node_like(const fr_node *node, fr_stream_state *stream);

/* Frees whatever only this kept alive, without recursion. */
void fr__node_release(fr_node *node);

/* Swaps the node's recipe for dense `storage`, taking over one reference to that. */
void fr__node_realise(fr_node *node, struct fr_storage *storage);

/* Turns a view of evaluated data into data itself, where strides can express it. Looks through a
 * few views in a row. Returns whether the node is now data. */
bool fr__node_fold_view(fr_node *node);

/* Whether evaluating it would compute anything. Accepts NULL. */
static inline bool fr__is_pending(fr_node *node)
{
    return node && node->kind != FR_NODE_DATA && !fr__is_untyped(node) && !fr__node_fold_view(node);
}

/* The error that the node is known to carry by now, borrowed; or NULL. */
static inline fr_error *fr__node_error(const fr_node *node)
{
    if (node->kind == FR_NODE_FAILED) return node->error;
    return node->kind == FR_NODE_DATA && node->storage ? node->storage->error : NULL;
}

#endif
