/* Subgroups, composed from SHUFFLE. Values combine in an order that is the same on every device. */
#include "lang/builtins/compose.h"

enum { LAST = FR_SUBGROUP_SIZE - 1, FEW_SHUFFLES = 12 };

static fr_value flat_id(const fr_codegen *g)
{
    return fr__ir_flat_local_id(g->b, g->request->group);
}

static fr_value position(const fr_codegen *g)
{
    return fr__ir_with(g->b, FR_OP_AND, flat_id(g), LAST);
}

static bool are_all_full(const fr_codegen *g)
{
    return group_items(g) % FR_SUBGROUP_SIZE == 0;
}

static fr_value own_size(const fr_codegen *g)
{
    fr_ir_builder *b = g->b;
    if (are_all_full(g)) return fr__ir_integer(b, FR_INT32, FR_SUBGROUP_SIZE);
    fr_value first = fr__ir_with(b, FR_OP_AND, flat_id(g), ~LAST);
    fr_value from_here_on = minus(b, fr__ir_integer(b, FR_INT32, group_items(g)), first);
    return fr__ir_with(b, FR_OP_MIN, from_here_on, FR_SUBGROUP_SIZE);
}

typedef enum { SIZE, MAX_SIZE, COUNT, ID, LOCAL_ID } quantity;

static fr_value measure(const fr_codegen *g, quantity which)
{
    switch (which) {
    case SIZE: return own_size(g);
    case MAX_SIZE: return fr__ir_integer(g->b, FR_INT32, FR_SUBGROUP_SIZE);
    case COUNT:
        return fr__ir_integer(g->b, FR_INT32, fr__ceil_div(group_items(g), FR_SUBGROUP_SIZE));
    case ID: return fr__ir_with(g->b, FR_OP_SHR, flat_id(g), __builtin_ctz(FR_SUBGROUP_SIZE));
    default: return position(g);
    }
}

static void query(fr_ir_builder *b, fr_builtin_call *call)
{
    call->result.lanes[0] = fr__ir_cast(b, FR_UINT32, measure(call->g, call->row->variant));
}

/* x as the item at the int32 `source` has it, modulo the size. */
static fr_value fetch(fr_codegen *g, fr_value x, fr_value source)
{
    fr_ir_builder *b = g->b;
    fr_dtype dtype = fr__ir_type(b, x), carrier = width_of(dtype) < 32 ? FR_INT32 : dtype;
    x = fr__ir_cast(b, carrier, x);
    source = fr__ir_with(b, FR_OP_AND, source, LAST);
    g->cooperates = true;
    g->shuffle_count++;
    return fr__ir_cast(b, dtype,
                       fr__ir_add(b, (fr_instruction){FR_OP_SHUFFLE, carrier, .in = {x, source}}));
}

/* The row's `op`, if it has one, finds the source from this item's position. */
static fr_value shuffle(fr_ir_builder *b, fr_lane *in)
{
    fr_op op = in->call->row->op;
    fr_value source = fr__ir_cast(b, FR_INT32, in->y);
    if (op) source = fr__ir_binary(b, op, position(in->call->g), source);
    return fetch(in->call->g, in->x, source);
}

static fr_value combine(fr_ir_builder *b, fr_op op, fr_value x, fr_value y)
{
    return (op == FR_OP_MIN || op == FR_OP_MAX ? fr__extreme : fr__ir_binary)(b, op, x, y);
}

typedef fr_value combining_step(fr_codegen *g, fr_op op, fr_value x, fr_value distance);

/* Applies `step` for the distances 1, 2, 4 and so on. Emulated shuffles are barriers, and drivers
 * are very slow to compile many of those. So past the first few it is a loop, which runs slower. */
static fr_value in_doublings(fr_ir_builder *b, const fr_lane *in, combining_step *step)
{
    fr_codegen *g = in->call->g;
    fr_op op = in->call->row->op;
    int64_t size = fr__lesser(group_items(g), FR_SUBGROUP_SIZE);
    g->cooperates = true;
    if (g->request->has_shuffles || g->shuffle_count < FEW_SHUFFLES || size == 1) {
        fr_value x = in->x;
        for (int distance = 1; distance < size; distance *= 2)
            x = step(g, op, x, fr__ir_integer(b, FR_INT32, distance));
        return x;
    }
    fr_value x = fr__ir_variable(b, in->x);
    fr_value next = fr__ir_variable(b, fr__ir_integer(b, FR_INT32, 1));
    fr_value loop = fr__ir_repeat(b, 1), distance = fr__ir_get(b, next);
    fr__ir_set(b, x, step(g, op, fr__ir_get(b, x), distance));
    distance = plus(b, distance, distance);
    fr__ir_set(b, next, distance);
    fr__ir_leave_if(b, is_at_most(b, fr__ir_integer(b, FR_INT32, size), distance), loop);
    fr__ir_end(b);
    return fr__ir_get(b, x);
}

/* Neighbouring blocks combine. All of a block hold the same value, and if it has any item it has
 * its first. */
static fr_value join_blocks(fr_codegen *g, fr_op op, fr_value x, fr_value block)
{
    fr_ir_builder *b = g->b;
    fr_value partner = differing(b, position(g), block), exists = 0;
    if (!are_all_full(g)) {
        partner = both(b, partner, negated(b, block));
        exists = is_less(b, partner, own_size(g));
    }
    return fr__ir_select(b, exists, combine(b, op, x, fetch(g, x, partner)), x);
}

static fr_value reduce(fr_ir_builder *b, fr_lane *in)
{
    return in_doublings(b, in, join_blocks);
}

static fr_value vote(fr_ir_builder *b, fr_lane *in)
{
    in->x = fr__ir_cast(b, FR_INT32, fr__ir_cast(b, FR_BOOL, in->x));
    return reduce(b, in);
}

static fr_value take_in_earlier(fr_codegen *g, fr_op op, fr_value x, fr_value distance)
{
    fr_ir_builder *b = g->b;
    fr_value combined = combine(b, op, fetch(g, x, minus(b, position(g), distance)), x);
    return fr__ir_select(b, is_less(b, position(g), distance), x, combined);
}

static fr_value scan_inclusive(fr_ir_builder *b, fr_lane *in)
{
    return in_doublings(b, in, take_in_earlier);
}

static fr_value scan_exclusive(fr_ir_builder *b, fr_lane *in)
{
    fr_codegen *g = in->call->g;
    fr_op op = in->call->row->op;
    fr_value inclusive = scan_inclusive(b, in);
    fr_value earlier = fetch(g, inclusive, fr__ir_with(b, FR_OP_SUB, position(g), 1));
    uint64_t bits = op == FR_OP_ADD ? 0 : fr__identity_bits(op, in->dtype);
    fr_value identity = fr__ir_constant(b, in->dtype, bits);
    return fr__ir_select(b, fr__ir_with(b, FR_OP_EQ, position(g), 0), identity, earlier);
}

/* A shuffle waits for the subgroup. The second fence always runs, but needs the shuffle's value, so
 * that the shuffle is not dropped. */
static void barrier(fr_ir_builder *b, fr_builtin_call *call)
{
    add_fence(b);
    fr_value zero = fr__ir_integer(b, FR_INT32, 0);
    fr__ir_open(b, FR_OP_IF, is_equal(b, fetch(call->g, position(call->g), zero), zero));
    add_fence(b);
    fr__ir_end(b);
}

#define FR_COLLECTIVE(name, combine, function)                                      \
    {                                                                               \
        name, "T:T", FR_FOR_NUMBERS, FR_ONE_LANE, FR_OP_##combine, .lane = function \
    }

const fr_builtin_row fr__subgroup_builtins[] = {
    {"get_sub_group_size", "u:", .variant = SIZE, .whole = query},
    {"get_max_sub_group_size", "u:", .variant = MAX_SIZE, .whole = query},
    {"get_num_sub_groups", "u:", .variant = COUNT, .whole = query},
    {"get_enqueued_num_sub_groups", "u:", .variant = COUNT, .whole = query},
    {"get_sub_group_id", "u:", .variant = ID, .whole = query},
    {"get_sub_group_local_id", "u:", .variant = LOCAL_ID, .whole = query},
    {"sub_group_broadcast", "T:Tu", FR_FOR_NUMBERS, .lane = shuffle},
    {"sub_group_shuffle", "T:Tu", FR_FOR_NUMBERS, FR_ALSO_INTEL, .lane = shuffle},
    {"sub_group_shuffle_xor", "T:Tu", FR_FOR_NUMBERS, FR_ALSO_INTEL, FR_OP_XOR, .lane = shuffle},
    {"sub_group_shuffle_up", "T:Tu", FR_FOR_NUMBERS, .op = FR_OP_SUB, .lane = shuffle},
    {"sub_group_shuffle_down", "T:Tu", FR_FOR_NUMBERS, .op = FR_OP_ADD, .lane = shuffle},
    {"sub_group_any", "i:i", .op = FR_OP_OR, .lane = vote},
    {"sub_group_all", "i:i", .op = FR_OP_AND, .lane = vote},
    {"sub_group_barrier", "v:u|i", .whole = barrier},
    FR_COLLECTIVE("sub_group_reduce_add", ADD, reduce),
    FR_COLLECTIVE("sub_group_reduce_min", MIN, reduce),
    FR_COLLECTIVE("sub_group_reduce_max", MAX, reduce),
    FR_COLLECTIVE("sub_group_scan_inclusive_add", ADD, scan_inclusive),
    FR_COLLECTIVE("sub_group_scan_inclusive_min", MIN, scan_inclusive),
    FR_COLLECTIVE("sub_group_scan_inclusive_max", MAX, scan_inclusive),
    FR_COLLECTIVE("sub_group_scan_exclusive_add", ADD, scan_exclusive),
    FR_COLLECTIVE("sub_group_scan_exclusive_min", MIN, scan_exclusive),
    FR_COLLECTIVE("sub_group_scan_exclusive_max", MAX, scan_exclusive),
    {.name = ""},
};
