/* Rewrites primitives into terms that kernels can compute well. A rewritten term keeps its
 * identity, and gets new inputs. */
#include "schedule/rewrite.h"
#include "graph/layout.h"
#include "schedule/custom.h"
#include "schedule/tiling/tiling.h"

enum {
    /* One item does a reduction this long, over a broadcast with many rows. */
    LONGEST_SEQUENTIAL = 1024,
    /* Chunks are multiples of this, which keeps them aligned. */
    CHUNK_UNIT = 64,
    WHOLE_TILES = 4096, /* The same along memory, where it also spares a mask. */
};

fr_term *fr__new_term(fr_scheduler *s, fr_node_kind kind, fr_op op, fr_dtype dtype, fr_ints shape,
                      fr_term *input)
{
    fr_term *term = FR_SCRATCH(s, fr_term, 1);
    int64_t *extents = FR_SCRATCH(s, int64_t, shape.count);
    memcpy(extents, shape.items, (size_t)shape.count * sizeof *extents);
    *term = (fr_term){kind,
                      op,
                      dtype,
                      (int)shape.count,
                      .input_count = 1,
                      .shape = extents,
                      .in = {input},
                      .node = FR_NONE,
                      .buffer = FR_NONE};
    return term;
}

fr_ints fr__with_axis(fr_ints shape, int position, int64_t extent, int64_t *extents)
{
    for (int axis = 0; axis < shape.count; axis++)
        extents[axis + (axis >= position)] = shape.items[axis];
    extents[position] = extent;
    return (fr_ints){extents, shape.count + 1};
}

fr_term *fr__add_stored_copy(fr_scheduler *s, fr_term *x, fr_reason reason)
{
    fr_term *copy = fr__new_term(s, FR_NODE_MAP, FR_OP_NONE, x->dtype, fr__term_shape(x), x);
    copy->reason = reason;
    copy->is_alone = reason != FR_STORED_OPERAND;
    return fr__add_term(s, copy);
}

void fr__add_as_reshape(fr_scheduler *s, fr_term *term, fr_term *x)
{
    term->kind = FR_NODE_RESHAPE;
    term->op = FR_OP_NONE;
    term->in[0] = x;
    term->input_count = 1;
    fr__add_term(s, term);
}

static int64_t chunk_for(int64_t columns, int64_t runs, int64_t least, int64_t unit)
{
    int64_t chunk = fr__ceil_div(fr__greater(columns / fr__greater(runs, 1), least), unit) * unit;
    return chunk < columns ? chunk : 0;
}

int64_t fr__split_chunk(const fr_scheduler *s, int64_t rows, int64_t columns, bool is_along_memory)
{
    if (s->is_cpu) {
        int64_t groups = is_along_memory ? rows : fr__ceil_div(rows, 512);
        if (groups >= (is_along_memory ? 2 : 4) * s->units || rows * columns <= 1 << 16) return 0;
        return chunk_for(columns, 8 * s->units / groups,
                         fr__ceil_div(1 << 14, is_along_memory ? 1 : rows),
                         is_along_memory ? WHOLE_TILES : CHUNK_UNIT);
    }
    if (is_along_memory) {
        if (rows >= s->units || columns <= FR_LONGEST_UNSPLIT) return 0;
        return chunk_for(columns, 32 * s->units / rows, 1, WHOLE_TILES);
    }
    /* At most 1,000 runs, so that reducing them needs no second split. */
    if (rows >= 64 * s->units || columns <= 1024) return 0;
    if (rows >= 4 * s->units && fr__is_brief(s, rows * columns)) return 0;
    int64_t runs = fr__lesser(16 * s->units / fr__ceil_div(rows, 128), 1000);
    return chunk_for(columns, runs, fr__greater(256, 4096 / rows), CHUNK_UNIT);
}

/* The same, for when a team is a single item. */
static int64_t split_chunk_for_items(const fr_scheduler *s, int64_t rows, int64_t columns)
{
    int64_t items_wanted = 1024 * s->units;
    if (rows >= items_wanted / 8 || columns <= 256) return 0;
    return chunk_for(columns, items_wanted / rows, 1, CHUNK_UNIT);
}

/* Reduces each chunk of x to the shape `reduced`. */
static fr_term *add_partial(fr_scheduler *s, fr_node_kind kind, fr_op op, fr_term *x,
                            fr_ints reduced, int64_t columns, int64_t chunk)
{
    int64_t extents[FR_MAX_TERM_RANK];
    fr_ints shape = fr__with_axis(reduced, 0, fr__ceil_div(columns, chunk), extents);
    fr_term *partial =
        fr__new_term(s, kind, op, kind == FR_NODE_ARG_REDUCE ? FR_INT64 : x->dtype, shape, x);
    partial->chunk = chunk;
    partial->reason = FR_STORED_PARTIAL;
    return fr__add_term(s, partial);
}

/* Whether a GPU's item would be slow to store a whole row by itself. */
static bool is_wide_row(const fr_scheduler *s, const fr_term *term, int64_t columns)
{
    const fr_term *x = term->in[0];
    return !s->is_cpu && columns > FR_WIDEST_LONE_ROW && term->spread == x->size &&
           fr__runs_along_memory(term);
}

/* Whether a reduction over a broadcast is best done by each item, inside whatever needs it. A GPU's
 * items read long rows badly, so its teams take those if the result is small enough to store. */
static bool is_looped_over(const fr_scheduler *s, const fr_term *term, int64_t rows,
                           int64_t columns)
{
    const fr_term *x = term->in[0];
    bool suits_teams = !s->is_cpu && columns > FR_LONGEST_UNROLLED && rows <= x->source_size / 2 &&
                       fr__runs_along_memory(term);
    return columns <= LONGEST_SEQUENTIAL && fr__is_expansion(x) && !suits_teams;
}

void fr__add_reduction(fr_scheduler *s, fr_term *term)
{
    fr_term *x = term->in[0];
    int64_t rows = fr__elements_in(fr__term_shape(term)), columns = x->size / rows;
    bool has_many_rows = rows >= (s->is_cpu ? 1024 : 256 * s->units);
    bool ends_split = !s->is_cpu && rows == 1 && x->reason == FR_STORED_PARTIAL;
    bool is_short = columns <= FR_SHORT_REDUCTION && !ends_split &&
                    !(has_many_rows && is_wide_row(s, term, columns));
    term->is_sequential = (term->flags & FR_SIGNED_SEQUENTIAL) || is_short ||
                          (has_many_rows && is_looped_over(s, term, rows, columns));
    term->is_unrepeatable = !term->is_sequential && fr__is_kind(term->dtype, FR_KIND_INEXACT) &&
                            (term->op == FR_OP_ADD || term->op == FR_OP_MUL);
    /* A row that is needed again after its reduction is worth keeping on the chip. */
    term->is_ganged = !term->is_sequential && term->spread >= x->size &&
                      fr__runs_along_memory(term) && !fr__needs_single_item(term) &&
                      fr__suits_gang(s, rows, columns);
    s->has_signals |= term->is_ganged;
    int64_t chunk = fr__needs_single_item(term)
                        ? split_chunk_for_items(s, rows, columns)
                        : fr__split_chunk(s, rows, columns, fr__runs_along_memory(term));
    /* If its rows can keep a GPU busy, a broadcast's runs are not to outweigh its sources. */
    if (chunk && !s->is_cpu && rows >= 16 * s->units && fr__is_expansion(x) &&
        rows * fr__ceil_div(columns, chunk) > x->source_size / 2)
        chunk = 0;
    /* What reduces the runs of a split is not split again. */
    if (term->is_sequential || term->is_ganged || !chunk || x->reason == FR_STORED_PARTIAL) {
        fr__add_term(s, term);
        return;
    }
    int64_t extents[FR_MAX_TERM_RANK];
    fr_term *runs =
        add_partial(s, FR_NODE_REDUCE, term->op, x, fr__term_shape(term), columns, chunk);
    fr_term *total = fr__new_term(s, term->kind, term->op, term->dtype,
                                  fr__with_axis(fr__term_shape(term), 0, 1, extents), runs);
    if (term->kind == FR_NODE_ARG_REDUCE)
        total->in[total->input_count++] =
            add_partial(s, term->kind, term->op, x, fr__term_shape(term), columns, chunk);
    fr__add_reduction(s, total);
    fr__add_as_reshape(s, term, total);
}

static void give_own_kernel(fr_term *term)
{
    term->reason = FR_STORED_OWN_KERNEL;
    term->is_alone = true;
}

void fr__add_with_own_kernel(fr_scheduler *s, fr_term *term)
{
    give_own_kernel(term);
    fr__add_term(s, term);
}

static void add_scan(fr_scheduler *s, fr_term *term)
{
    fr_term *x = term->in[0];
    int64_t columns = x->shape[term->axis], rows = x->size / columns;
    bool has_teams = fr__runs_along_memory(term) && !fr__needs_single_item(term);
    give_own_kernel(term);
    int64_t link = has_teams ? fr__chain_link(s, x, rows, columns) : 0;
    s->has_signals |= link != 0;
    term->chunk = link;
    if (!link && x->reason != FR_STORED_PARTIAL)
        term->chunk = has_teams ? fr__split_chunk(s, rows, columns, true)
                                : split_chunk_for_items(s, rows, columns);
    if (term->chunk && !link) {
        int64_t reduced[FR_MAX_TERM_RANK];
        memcpy(reduced, x->shape, (size_t)x->rank * sizeof *reduced);
        reduced[term->axis] = 1;
        fr_term *runs = add_partial(s, FR_NODE_REDUCE, term->op, x, (fr_ints){reduced, x->rank},
                                    columns, term->chunk);
        term->in[term->input_count++] =
            fr__new_term(s, FR_NODE_SCAN, term->op, x->dtype, fr__term_shape(runs), runs);
        add_scan(s, term->in[1]);
    }
    fr__add_term(s, term);
}

/* An update writes into a copy of its base. The copy is dropped later if nothing else can see the
 * base, which a kernel that still reads the base would prevent. */
static void add_update(fr_scheduler *s, fr_term *term)
{
    fr_term *base = term->in[0];
    for (int i = 1; i < term->input_count; i++)
        if ((term->in[i]->sources & base->sources) && term->in[i]->size <= base->size / 2)
            term->in[i] = fr__add_stored_copy(s, term->in[i], FR_STORED_OVERLAPS);
    term->in[0] = fr__add_stored_copy(s, base, FR_STORED_UPDATED);
    term->is_unrepeatable = term->op == FR_OP_ADD && fr__is_kind(term->dtype, FR_KIND_INEXACT);
    fr__add_with_own_kernel(s, term);
}

void fr__add_rewritten(fr_scheduler *s, fr_term *term)
{
    switch (term->kind) {
    case FR_NODE_REDUCE:
    case FR_NODE_ARG_REDUCE: fr__add_reduction(s, term); break;
    case FR_NODE_SCAN: add_scan(s, term); break;
    case FR_NODE_UPDATE:
    case FR_NODE_SCATTER: add_update(s, term); break;
    case FR_NODE_MATMUL: fr__add_matmul(s, term); break;
    case FR_NODE_ROUTINE: fr__add_routine(s, term); break;
    case FR_NODE_ARGUMENT: break; /* Its launch adds it. */
    case FR_NODE_LAUNCH: fr__add_custom_launch(s, term); break;
    case FR_NODE_RESULT: fr__add_custom_result(s, term); break;
    default: fr__add_term(s, term);
    }
}
