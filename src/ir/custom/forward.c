/* Replaces each GET by the value that its variable is known to hold, and folds what that makes
 * constant: arithmetic, branches, predicates and reads of tables. */
#include "ir/custom/passes.h"

/* By old value. */
typedef struct {
    /* Of a variable: it held the new value `held` at the old position `since`, in `region`. */
    fr_value held, since, region;
    fr_value next_set; /* Of a variable, its first SET that is yet to come; of a SET, the next. */
    bool has_ended;    /* Of a region. */
} knowledge;

typedef struct {
    fr_custom_rewrite *rewrite;
    const fr_nesting *nesting;
    knowledge *known;
    fr_value region; /* The innermost old region that is open and has not been folded away. */
    fr_value *loops; /* Those that are open, outermost first. */
    uint32_t loop_count;
} forwarder;

/* The outermost open loop that began after `position`, or 0. */
static fr_value loop_since(const forwarder *f, fr_value position)
{
    uint32_t low = 0, high = f->loop_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (f->loops[middle] > position)
            high = middle;
        else
            low = middle + 1;
    }
    return low < f->loop_count ? f->loops[low] : 0;
}

/* What a variable holds at `now`, or 0. What was learnt in a region that is still open is true on
 * every path to here, unless a loop comes back from a SET further on. */
static fr_value held_value(forwarder *f, fr_value variable, fr_value now)
{
    knowledge *k = &f->known[variable];
    while (k->next_set && k->next_set < now)
        k->next_set = f->known[k->next_set].next_set;
    if (f->known[k->region].has_ended) return 0;
    fr_value loop = loop_since(f, k->since);
    return loop && k->next_set && k->next_set < f->nesting[loop].end ? 0 : k->held;
}

static void learn(forwarder *f, fr_value variable, fr_value held, fr_value now)
{
    knowledge *k = &f->known[variable];
    k->held = held;
    k->since = now;
    k->region = f->region;
}

/* The result of a READ or MODIFY that finds these bytes. */
static fr_value constant_result(fr_ir_builder *b, const fr_instruction *at, const char *bytes)
{
    fr_value lanes[FR_COUNT(at->in)] = {0};
    size_t size = fr__dtypes[at->type].size;
    for (size_t lane = 0; lane < at->lanes; lane++) {
        uint64_t bits = 0;
        memcpy(&bits, bytes + lane * size, size);
        lanes[lane] = fr__ir_constant(b, at->type, bits);
    }
    return at->lanes == 1 ? lanes[0] : fr__ir_pack(b, lanes, at->lanes);
}

static fr_value fold_access(fr_custom_rewrite *rewrite, fr_instruction at)
{
    static const char zeros[FR_MAX_ACCESS_BYTES];
    fr_ir_builder *b = &rewrite->builder;
    const fr_instruction *buffer = fr__ir_at(b, at.in[0]), *offset = fr__ir_at(b, at.in[1]);
    const fr_instruction *predicate = fr__ir_at(b, at.in[2]);
    if (predicate->op == FR_OP_CONSTANT) {
        if (!predicate->bits) return constant_result(b, &at, zeros);
        at.in[2] = 0;
    }
    if (buffer->op == FR_OP_TABLE && at.op == FR_OP_READ && !at.in[2] &&
        offset->op == FR_OP_CONSTANT && fr__fits_in(&at, offset->bits, buffer->table_bytes))
        return constant_result(
            b, &at, fr__text_string(&rewrite->old->data) + buffer->table_start + offset->bits);
    return fr__ir_add(b, at);
}

static void open_region(forwarder *f, fr_value value)
{
    fr__custom_copy(f->rewrite, value);
    f->known[value].region = f->region;
    f->region = value;
    if (f->rewrite->old->code[value].op == FR_OP_REPEAT) f->loops[f->loop_count++] = value;
}

static void end_region(forwarder *f)
{
    fr__ir_end(&f->rewrite->builder);
    if (f->rewrite->old->code[f->region].op == FR_OP_REPEAT) f->loop_count--;
    f->known[f->region].has_ended = true;
    f->region = f->known[f->region].region;
}

/* Returns the last old position that it has dealt with. */
static fr_value forward(forwarder *f, fr_value value)
{
    fr_ir_builder *b = &f->rewrite->builder;
    fr_value *renamed = &f->rewrite->renamed[value];
    fr_value first = f->rewrite->old->code[value].in[0];
    fr_instruction at = fr__custom_operands(f->rewrite, value);
    switch (at.op) {
    case FR_OP_VARIABLE:
        *renamed = fr__ir_add(b, at);
        learn(f, value, at.in[0], value);
        break;
    case FR_OP_GET:
        *renamed = held_value(f, first, value);
        if (*renamed) break;
        *renamed = fr__ir_add(b, at);
        learn(f, first, *renamed, value);
        break;
    case FR_OP_SET:
        if (held_value(f, first, value) == at.in[1]) break;
        fr__ir_add(b, at);
        learn(f, first, at.in[1], value);
        break;
    case FR_OP_IF:
        if (fr__ir_at(b, at.in[0])->op == FR_OP_CONSTANT)
            return fr__ir_at(b, at.in[0])->bits ? value : f->nesting[value].end;
        open_region(f, value);
        break;
    case FR_OP_BLOCK:
    case FR_OP_REPEAT: open_region(f, value); break;
    case FR_OP_END:
        if (first == f->region) end_region(f);
        break;
    case FR_OP_LEAVE: fr__ir_add(b, at); return f->nesting[f->region].end - 1;
    case FR_OP_READ:
    case FR_OP_WRITE:
    case FR_OP_MODIFY: *renamed = fold_access(f->rewrite, at); break;
    default:
        if (!*renamed) *renamed = fr__fold(b, at);
    }
    return value;
}

void fr__forward_values(fr_custom_rewrite *rewrite)
{
    const fr_ir *old = rewrite->old;
    forwarder f = {
        .rewrite = rewrite,
        .nesting = fr__find_nesting(&rewrite->arena, old),
        .known = FR_NEW(&rewrite->arena, knowledge, old->count),
        .loops = FR_NEW(&rewrite->arena, fr_value, old->count / 2),
    };
    if (rewrite->arena.failed) return;
    for (fr_value value = old->count - 1; value > 0; value--) {
        if (old->code[value].op != FR_OP_SET) continue;
        knowledge *variable = &f.known[old->code[value].in[0]];
        f.known[value].next_set = variable->next_set;
        variable->next_set = value;
    }
    for (fr_value value = 1; value < old->count; value++)
        value = forward(&f, value);
}
