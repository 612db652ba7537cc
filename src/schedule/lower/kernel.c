/* The shape of a fused kernel: find this item's rows; sweep the columns once for each stage of
 * reductions; then store, sweeping again for outputs that have columns. */
#include "schedule/lower/sweep.h"

static void reduce_tile(fr_tiled_kernel *k, const fr_sweep *pass)
{
    int rows = k->tiling.rows_an_item;
    for (int nth = 0; nth < fr__columns_an_item(pass); nth++) {
        for (int row = 0; row < rows; row++) {
            fr_value valid = fr__bind_element(k, pass, row, nth);
            fr__use_stashes(k, pass, valid);
            for (int i = 0; i < pass->reduction_count; i++) {
                fr_element item = fr__reduction_item(&k->l, pass->reductions[i]),
                           *state = &pass->states[i * rows + row];
                *state = fr__reduction_step(&k->l, pass->reductions[i], *state, item, valid);
            }
        }
    }
}

static bool is_computed_by_team(const fr_use *use)
{
    return !use->is_loaded && fr__is_cooperative(use->term);
}

/* All the reductions of one stage over one space share a sweep. */
static void reduce(fr_tiled_kernel *k, int stage, int space)
{
    fr_scheduler *s = k->l.w.s;
    fr_sweep pass = {.space = space, .visit_tile = reduce_tile};
    int capacity = 0, rows = k->tiling.rows_an_item;
    for (fr_use *use = k->l.fusion->uses; use; use = use->next_in_fusion) {
        if (!is_computed_by_team(use) || use->stage != stage || use->space != space) continue;
        pass.reductions =
            fr__with_room(s, pass.reductions, pass.reduction_count, &capacity, sizeof(fr_use *));
        pass.reductions[pass.reduction_count++] = use;
    }
    if (pass.reduction_count == 0) return;
    pass.state_count = pass.reduction_count * rows;
    pass.states = fr__started_states(k, &pass);
    fr__run_sweep(k, &pass);
    for (int i = 0; i < pass.state_count; i++) {
        fr_use *use = pass.reductions[i / rows];
        if (i % rows == 0) use->results = &pass.states[i];
        pass.states[i] = fr__reduction_end(&k->l, use, pass.states[i], &k->team);
    }
}

static int number_stages(const fr_fusion *fusion)
{
    int stages = 0;
    for (fr_use *use = fusion->uses; use; use = use->next_in_fusion) {
        for (int i = 0; i < FR_MAX_INPUTS && use->in[i]; i++)
            use->stage = (int)fr__greater(use->stage, use->in[i]->stage);
        use->stage += is_computed_by_team(use);
        stages = (int)fr__greater(stages, use->stage);
    }
    return stages;
}

/* Prepares the outputs that range over exactly these variables, and returns how many. */
static int prepare_stores(fr_tiled_kernel *k, uint64_t variables, fr_value condition,
                          fr_pending_store *stores)
{
    int count = 0;
    for (int i = 0; i < k->l.fusion->output_count; i++) {
        const fr_output *output = &k->l.fusion->outputs[i];
        if (output->variables == variables)
            stores[count++] =
                fr__prepare_store(k, output, fr__lower_use(&k->l, output->value), condition);
    }
    return count;
}

static fr_value is_first(fr_tiled_kernel *k, fr_value place)
{
    return place ? fr__ir_with(k->l.w.b, FR_OP_LT, place, 1) : 0;
}

static void store_rows(fr_tiled_kernel *k)
{
    fr_value is_leader =
        fr__ir_both(k->l.w.b, is_first(k, k->team.member), is_first(k, k->team.rank));
    fr_pending_store *stores = fr__room_for_stores(k, 1);
    int count = 0;
    for (int row = 0; row < k->tiling.rows_an_item; row++) {
        fr__bind_row(k, row);
        count += prepare_stores(k, k->l.fusion->row_variables, is_leader, stores + count);
    }
    fr__make_stores(k, stores, count);
}

static uint64_t variables_of_space(const fr_fusion *fusion, int space)
{
    return fusion->row_variables | fusion->spaces[space].variables;
}

static void store_tile(fr_tiled_kernel *k, const fr_sweep *pass)
{
    fr_pending_store *stores = fr__room_for_stores(k, fr__columns_an_item(pass));
    int count = 0;
    for (int nth = 0; nth < fr__columns_an_item(pass); nth++) {
        for (int row = 0; row < k->tiling.rows_an_item; row++) {
            fr__use_stashes(k, pass, fr__bind_element(k, pass, row, nth));
            count +=
                prepare_stores(k, variables_of_space(k->l.fusion, pass->space), 0, stores + count);
        }
    }
    fr__make_stores(k, stores, count);
}

static void store_columns(fr_tiled_kernel *k, int space)
{
    for (int i = 0; i < k->l.fusion->output_count; i++) {
        if (k->l.fusion->outputs[i].variables != variables_of_space(k->l.fusion, space)) continue;
        fr__run_sweep(k, &(fr_sweep){.space = space, .visit_tile = store_tile});
        return;
    }
}

void fr__write_fusion(fr_scheduler *s, fr_fusion *fusion, const fr_tiling *tiling, bool is_sketch,
                      fr_step *step, fr_ir *ir)
{
    fr_tiled_kernel *k = &(fr_tiled_kernel){.tiling = *tiling};
    k->l.w = fr__writer_begin(s, k->tiling.is_wide, fusion->arguments);
    k->l.w.is_general = tiling->is_slight;
    k->l.w.is_sketch = is_sketch;
    if (is_sketch) k->tiling.rows_an_item = 1;
    for (fr_use *use = fusion->uses; use; use = use->next_in_fusion) {
        use->stage = 0;
        use->memos = NULL;
    }
    k->l.fusion = fusion;
    k->l.began_at = ++s->clock;
    fr__locate_item(k);
    int stages = number_stages(fusion);
    fr__choose_stashes(k);
    for (int stage = 1; stage <= stages; stage++)
        for (int space = 0; space < fusion->space_count; space++)
            reduce(k, stage, space);
    if (fusion->root->kind == FR_NODE_SCAN) {
        fr__lower_scan(k);
    } else {
        store_rows(k);
        for (int space = 0; space < fusion->space_count; space++)
            store_columns(k, space);
    }
    fr__writer_end(&k->l.w, k->tiling.group_size, k->tiling.groups, step, ir);
    ir->groups_a_unit = (uint32_t)tiling->groups_a_unit;
}
