/* A costly value that several sweeps need, such as a softmax's exponential, is computed by the
 * first and kept in a local buffer. Each item reads back only what it wrote. */
#include "schedule/lower/sweep.h"

/* In additions: storing and loading are well worth this many. */
enum { COSTLY = 12, MOST_STASHES = 4, STORING_STAGE = 63 };

typedef struct fr_stash {
    struct fr_stash *next;
    fr_use *use;
    int space, stage; /* Of the sweep that computes it. */
    fr_value buffer;
} stash;

static uint64_t bit_of_stage(int stage)
{
    return (uint64_t)1 << fr__lesser(stage, STORING_STAGE);
}

/* The space whose sweeps reach each of the use's elements in turn, or FR_NONE. */
static int space_of(const fr_fusion *fusion, const fr_use *use)
{
    uint64_t columns = use->variables & ~fusion->row_variables;
    for (int space = 0; columns && space < fusion->space_count; space++)
        if (!(columns & ~fusion->spaces[space].variables)) return space;
    return FR_NONE;
}

static bool is_worth_stashing(const fr_tiled_kernel *k, const fr_use *use, int space)
{
    const fr_term *term = use->term;
    if (space == FR_NONE || __builtin_popcountll(use->sweeps) < 2) return false;
    int64_t span = fr__span(k->l.fusion, space);
    bool is_costly = term->is_sequential
                         ? term->cost >= 2 * COSTLY
                         : term->kind == FR_NODE_MAP && fr__ops[term->op].cost >= COSTLY;
    return is_costly && term->dtype != FR_BOOL && fr__part_count(term->dtype) == 1 &&
           span > fr__tile_size(&k->tiling.columns[space]) && span <= k->tiling.stash_length;
}

/* The fusion's uses, consumers before their inputs, and then NULL. */
static fr_use **uses_in_reverse(fr_scheduler *s, const fr_fusion *fusion)
{
    int count = 0;
    for (const fr_use *use = fusion->uses; use; use = use->next_in_fusion)
        count++;
    fr_use **uses = FR_SCRATCH(s, fr_use *, count + 1);
    for (fr_use *use = fusion->uses; use; use = use->next_in_fusion) {
        use->sweeps = 0;
        uses[--count] = use;
    }
    return uses;
}

void fr__choose_stashes(fr_tiled_kernel *k)
{
    const fr_fusion *fusion = k->l.fusion;
    if (!k->tiling.stash_length) return;
    fr_use **uses = uses_in_reverse(k->l.w.s, fusion);
    for (int i = 0; i < fusion->output_count; i++)
        fusion->outputs[i].value->sweeps = bit_of_stage(STORING_STAGE);
    for (int count = 0; *uses; uses++) {
        fr_use *use = *uses;
        if (use->is_loaded) continue;
        int space = space_of(fusion, use);
        uint64_t sweeps = fr__is_cooperative(use->term) ? bit_of_stage(use->stage)
                          : use->term->is_sequential    ? 0
                                                        : use->sweeps;
        if (count < MOST_STASHES && is_worth_stashing(k, use, space)) {
            stash *kept = FR_SCRATCH(k->l.w.s, stash, 1);
            *kept = (stash){k->stashes, use, space, .stage = __builtin_ctzll(use->sweeps)};
            k->stashes = kept;
            sweeps &= bit_of_stage(kept->stage);
            count++;
        }
        for (int i = 0; i < FR_MAX_INPUTS && use->in[i]; i++)
            use->in[i]->sweeps |= sweeps;
    }
}

static fr_address place_in(fr_tiled_kernel *k, const fr_sweep *pass, const stash *kept,
                           fr_value valid)
{
    fr_index_value column =
        fr__index_add_literal(&k->l.w, pass->tile_start, 1, fr__index_of(k->team.member, 1));
    column.valid = valid;
    return fr__address(&k->l.w, kept->buffer, column);
}

void fr__use_stashes(fr_tiled_kernel *k, const fr_sweep *pass, fr_value valid)
{
    fr_ir_builder *b = k->l.w.b;
    int stage = pass->reduction_count ? pass->reductions[0]->stage : STORING_STAGE;
    for (stash *kept = k->stashes; kept; kept = kept->next) {
        if (kept->space != pass->space) continue;
        if (kept->buffer) {
            kept->use->value = (fr_element){{fr__ir_load(b, place_in(k, pass, kept, valid))}};
            kept->use->time = k->l.w.s->clock;
        } else if (kept->stage == stage) {
            fr_value x = fr__lower_use(&k->l, kept->use).part[0];
            kept->buffer =
                fr__ir_local_buffer(b, fr__ir_type(b, x), (uint32_t)k->tiling.stash_length);
            fr__ir_store(b, place_in(k, pass, kept, valid), x);
        }
    }
}
