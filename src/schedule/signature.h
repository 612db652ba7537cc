/* One walk over the pending nodes, and the signature that it yields: all that a plan depends on,
 * and nothing else. Scalars' values, slices' starts, offsets and addresses are left out.
 *
 * Everything here needs the handle lock, and shares one scratch walk, valid until that is dropped.
 */
#ifndef FR_SCHEDULE_SIGNATURE_H
#define FR_SCHEDULE_SIGNATURE_H

#include "base/text.h"
#include "graph/launch.h"

typedef struct {
    fr_node *node;
    uint32_t in[FR_MAX_INPUTS]; /* Its inputs' places in the walk. */
    uint32_t consumers;         /* References from within the walk. */
    uint32_t buffer;            /* For data: its storage's place in the walk. */
    bool is_target;
} fr_visit;

typedef struct {
    struct fr_storage *storage;
    bool is_exclusive; /* Only nodes of this walk hold it. */
} fr_visited_buffer;

typedef struct {
    const fr_visit *visits; /* Inputs before their consumers. */
    const fr_visited_buffer *buffers;
    uint32_t count, buffer_count, launch_count;
    bool has_updates; /* Or launches, which may also write over an array. */
} fr_walk;

/* With a launch it visits all of that launch's results. */
fr_error *fr__walk(fr_node *const *targets, size_t count, fr_walk *walk);

/* Whether a handle, or a node outside the walk, refers to it. */
static inline bool fr__is_held(const fr_visit *visit)
{
    return visit->node->refs > visit->consumers;
}

enum {
    FR_SIGNED_TARGET = 1,
    FR_SIGNED_HELD = 2,
    FR_SIGNED_COMPUTED = FR_NODE_COMPUTED << 1,
    FR_SIGNED_SEQUENTIAL = FR_NODE_SEQUENTIAL << 1,
    FR_SIGNED_EXCLUSIVE = 16,     /* Data whose storage an update on this stream may take over. */
    FR_SIGNED_LARGE = 32,         /* Data whose storage needs 64-bit indices. */
    FR_SIGNED_STARTS_BUFFER = 64, /* Data that a custom kernel can be given as it lies. */
};

/* Indices below this are computed in 32 bits, with room to spare for overshooting a tile. */
#define FR_NARROW_LIMIT ((int64_t)1 << 30)

/* The widest access, in elements. Offsets are classed by how well they suit it. */
enum { FR_MAX_VECTOR = 4 };

/* A signature is a head, then an entry for each visit. An entry is followed by its shape and then
 * fr__signed_attribute_count words: the node's attributes, with each start replaced by its class;
 * or a literal's bits. The class of a start or an offset is the greatest power of two, up to
 * FR_MAX_VECTOR, that divides it. Data that spans its whole storage can have no offset, and has
 * class 0. Last comes a pointer to the variant of each launch. */
typedef struct {
    struct fr_device_state *device;
    uint32_t count, buffer_count;
    uint64_t launch_count;
} fr_signature_head;

typedef struct {
    uint8_t kind, op, dtype, rank, axis, input_count;
    uint8_t flags;
    uint8_t offset_class;
    uint32_t in[FR_MAX_INPUTS];
    uint32_t buffer;
} fr_signature_entry;

static inline int fr__signed_attribute_count(fr_node_kind kind, int rank)
{
    return kind == FR_NODE_LITERAL ? 2 : fr__attribute_count(kind, rank);
}

typedef struct {
    const void *bytes;
    size_t length;
    uint64_t hash;
} fr_signature;

static inline size_t fr__signed_launch_count(const fr_signature *signature)
{
    return (size_t)((const fr_signature_head *)signature->bytes)->launch_count;
}

static inline fr_user_variant *const *fr__signed_variants(const fr_signature *signature)
{
    const void *end = (const char *)signature->bytes + signature->length;
    return (fr_user_variant *const *)end - fr__signed_launch_count(signature);
}

/* A copy that outlasts the lock holds its variants, so that no other can have their addresses.
 * These two need no lock. */
void fr__hold_signed_variants(const fr_signature *signature);
void fr__release_signed_variants(const fr_signature *signature);

fr_error *fr__sign_walk(const fr_walk *walk, const struct fr_stream_state *stream,
                        fr_signature *signature);

#endif
