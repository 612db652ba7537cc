/* Running totals. Each item scans its neighbours, and its team then scans the items' totals. */
#include "schedule/signals.h"
#include "schedule/sweep.h"

static fr_element across_team(fr_tiled_kernel *k, fr_op how, const fr_term *scan, fr_element x)
{
    for (int part = 0; part < fr__part_count(scan->dtype); part++)
        x.part[part] =
            fr__ir_team(k->l.w.b, how, scan->op, x.part[part], (uint32_t)k->team.size, 1);
    return x;
}

/* The total of the runs before this group's, which neighbouring groups have. Runs are taken in
 * blocks of a team's size. Each publishes its own total, except that a block's last publishes the
 * total of everything up to its end, and a member awaits each as far back as that. So the order of
 * adding is fixed, however the groups are timed. */
static fr_value look_back(fr_tiled_kernel *k, fr_op op, fr_value own_total)
{
    fr_writer *w = &k->l.w;
    fr_ir_builder *b = w->b;
    fr_dtype type = fr__ir_type(b, own_total);
    fr_board totals = fr__new_board(w, type, k->tiling.groups);
    int last = k->team.size - 1;
    fr_value group = fr__ir_cast(b, w->index_type, fr__ir_id(b, FR_OP_GROUP_ID));
    fr_value run = fr__index_whole(w, k->l.bound[0]), member = k->team.member;
    fr_value place = fr__ir_with(b, FR_OP_AND, run, last);
    fr_value ends_block = fr__ir_with(b, FR_OP_EQ, place, last),
             leads = fr__ir_with(b, FR_OP_LT, member, 1);
    fr__publish(w, totals, group, fr__ir_both(b, leads, fr__ir_unary(b, FR_OP_NOT, ends_block)),
                own_total);

    fr_value distance = fr__ir_with(b, FR_OP_ADD, member, 1);
    fr_value is_wanted = fr__ir_both(b, fr__ir_binary(b, FR_OP_LE, member, place),
                                     fr__ir_binary(b, FR_OP_LT, member, run));
    fr_value earlier = fr__await(w, totals, fr__ir_binary(b, FR_OP_SUB, group, distance), is_wanted,
                                 fr__ir_constant(b, type, fr__identity_bits(op, type)));
    fr_value before = fr__ir_team(b, FR_OP_TEAM_REDUCE, op, earlier, (uint32_t)k->team.size, 1);
    fr__publish(w, totals, group, fr__ir_both(b, leads, ends_block),
                fr__ir_binary(b, op, before, own_total));
    return before;
}

/* Adds what comes before the item to its running totals, and returns the total up to the tile's
 * end. */
static fr_element join_items(fr_tiled_kernel *k, const fr_term *scan, fr_element before_tile,
                             fr_pending_store *stores, int count)
{
    fr_ir_builder *b = k->l.w.b;
    fr_element own = stores[count - 1].value;
    fr_element tile_total = across_team(k, FR_OP_TEAM_REDUCE, scan, own);
    fr_element in_tile = across_team(k, FR_OP_TEAM_SCAN, scan, own);
    for (int part = 0; fr__is_chained(scan) && part < fr__part_count(scan->dtype); part++)
        before_tile.part[part] = look_back(k, scan->op, tile_total.part[part]);
    fr_element before = fr__combine(b, scan->op, scan->dtype, before_tile, in_tile);
    for (int nth = 0; nth < count; nth++)
        stores[nth].value = fr__combine(b, scan->op, scan->dtype, before, stores[nth].value);
    return fr__combine(b, scan->op, scan->dtype, before_tile, tile_total);
}

/* An item alone just carries on from the tile before. Columns past the end come last, so they spoil
 * nothing that is stored. */
static void scan_tile(fr_tiled_kernel *k, const fr_sweep *pass)
{
    const fr_output *output = &k->l.fusion->outputs[0];
    const fr_term *scan = output->term;
    int count = fr__columns_an_item(pass);
    bool is_alone = k->team.size == 1;
    for (int row = 0; row < k->tiling.rows_an_item; row++) {
        fr_pending_store *stores = fr__room_for_stores(k, count);
        fr_element total = pass->states[row];
        for (int nth = 0; nth < count; nth++) {
            fr__bind_element(k, pass, row, nth);
            fr_element x = fr__lower_use(&k->l, output->value->in[0]);
            total =
                nth > 0 || is_alone ? fr__combine(k->l.w.b, scan->op, scan->dtype, total, x) : x;
            stores[nth] = fr__prepare_store(k, output, total, 0);
        }
        pass->states[row] =
            is_alone ? total : join_items(k, scan, pass->states[row], stores, count);
        fr__make_stores(k, stores, count);
    }
}

void fr__lower_scan(fr_tiled_kernel *k)
{
    const fr_use *use = k->l.fusion->outputs[0].value;
    fr_sweep pass = {.visit_tile = scan_tile, .state_count = k->tiling.rows_an_item};
    pass.states = FR_SCRATCH(k->l.w.s, fr_element, pass.state_count);
    for (int row = 0; row < pass.state_count; row++) {
        fr__bind_row(k, row);
        pass.states[row] = fr__identity(k->l.w.b, use->term->op, use->term->dtype);
        if (!use->in[1]) continue;
        fr_element earlier = fr__lower_use(&k->l, use->in[1]);
        pass.states[row] =
            fr__choose(k->l.w.b, fr__lower_form(&k->l, use->form).valid, earlier, pass.states[row]);
    }
    fr__run_sweep(k, &pass);
}
