/* Running totals. Each item scans its neighbours, and its team then scans the items' totals. */
#include "schedule/lower/signals.h"
#include "schedule/lower/sweep.h"

/* Totals are kept in the input's type, which for a result of a half type is float32. */
typedef struct {
    fr_op op;
    fr_dtype dtype;
} scanning;

static fr_element across(fr_ir_builder *b, int members, fr_op how, const scanning *scan,
                         fr_element x)
{
    for (int part = 0; part < fr__part_count(scan->dtype); part++)
        x.part[part] = fr__ir_team(b, how, scan->op, x.part[part], (uint32_t)members, 1);
    return x;
}

static void add_to_all(fr_ir_builder *b, const scanning *scan, fr_element before,
                       fr_pending_store *stores, int count)
{
    for (int nth = 0; nth < count; nth++)
        stores[nth].value = fr__combine(b, scan->op, scan->dtype, before, stores[nth].value);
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

/* Makes running totals of one run of each item into those of `members` items, after `before`.
 * Returns the total up to their end. */
static fr_element join_items(fr_writer *w, int members, const scanning *scan, fr_element before,
                             fr_pending_store *stores, int count)
{
    fr_ir_builder *b = w->b;
    fr_element own = stores[count - 1].value;
    fr_element earlier = across(b, members, FR_OP_TEAM_SCAN, scan, own);
    add_to_all(b, scan, fr__combine(b, scan->op, scan->dtype, before, earlier), stores, count);
    if (members != (int)w->s->device->capabilities.subgroup_size ||
        fr__dtypes[scan->dtype].size < 4)
        return fr__combine(b, scan->op, scan->dtype, before,
                           across(b, members, FR_OP_TEAM_REDUCE, scan, own));
    fr_element total = stores[count - 1].value;
    for (int part = 0; part < fr__part_count(scan->dtype); part++)
        total.part[part] = fr__ir_binary(b, FR_OP_SHUFFLE, total.part[part],
                                         fr__ir_integer(b, FR_INT32, members - 1));
    return total;
}

/* Makes a strand's running totals into the row's. Its last member speaks for it. */
static void join_strands(fr_tiled_kernel *k, const scanning *scan, fr_element total,
                         fr_pending_store *stores, int count)
{
    fr_ir_builder *b = k->l.w.b;
    int last = k->tiling.strand - 1;
    fr_value is_last =
        fr__ir_with(b, FR_OP_EQ, fr__ir_with(b, FR_OP_AND, k->team.member, last), last);
    total = fr__choose(b, is_last, total, fr__identity(b, scan->op, scan->dtype));
    fr_element tile = across(b, k->team.size, FR_OP_TEAM_REDUCE, scan, total), before = {0};
    fr_element earlier = across(b, k->team.size, FR_OP_TEAM_SCAN, scan, total);
    for (int part = 0; part < fr__part_count(scan->dtype); part++)
        before.part[part] = look_back(k, scan->op, tile.part[part]);
    add_to_all(b, scan, fr__combine(b, scan->op, scan->dtype, before, earlier), stores, count);
}

/* An item alone just carries on from the tile before. Columns past the end come last, so they spoil
 * nothing that is stored. */
static void scan_tile(fr_tiled_kernel *k, const fr_sweep *pass)
{
    fr_ir_builder *b = k->l.w.b;
    const fr_output *output = &k->l.fusion->outputs[0];
    const scanning *scan = &(scanning){output->term->op, output->term->in[0]->dtype};
    int count = fr__columns_an_item(pass), run = (int)fr__lesser(pass->columns.vector, count);
    int members = k->tiling.strand ? k->tiling.strand : k->team.size;
    for (int row = 0; row < k->tiling.rows_an_item; row++) {
        fr_pending_store *stores = fr__room_for_stores(k, count);
        fr_element *state = &pass->states[row], total = *state;
        for (int nth = 0; nth < count; nth++) {
            fr__bind_element(k, pass, row, nth);
            fr_element x = fr__lower_use(&k->l, output->value->in[0]);
            total =
                nth % run > 0 || members == 1 ? fr__combine(b, scan->op, scan->dtype, total, x) : x;
            stores[nth] = fr__prepare_store(k, output, total, 0);
        }
        for (int first = 0; first < count; first += run)
            *state = members == 1 ? total
                                  : join_items(&k->l.w, members, scan, *state, stores + first, run);
        if (fr__is_chained(output->term)) join_strands(k, scan, *state, stores, count);
        for (int nth = 0; nth < count && scan->dtype != output->term->dtype; nth++)
            stores[nth].value =
                fr__apply(b, FR_OP_CAST, scan->dtype, output->term->dtype, &stores[nth].value);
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
        pass.states[row] = fr__identity(k->l.w.b, use->term->op, use->term->in[0]->dtype);
        if (!use->in[1]) continue;
        fr_element earlier = fr__lower_use(&k->l, use->in[1]);
        pass.states[row] =
            fr__choose(k->l.w.b, fr__lower_form(&k->l, use->form).valid, earlier, pass.states[row]);
    }
    fr__run_sweep(k, &pass);
}
