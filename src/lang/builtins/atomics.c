/* Atomic functions: those of OpenCL 1.2, which order nothing, and those of OpenCL 2, which do. Both
 * take plain pointers. A row's `op` is how MODIFY combines, or SUB. */
#include "lang/builtins/compose.h"

/* What a function without an operand combines. */
enum { ZERO, ONE };

/* The old value. `expected` is only for EQ. */
static fr_value modify(fr_ir_builder *b, const fr_builtin_call *call, fr_value x, fr_value expected)
{
    fr_op op = call->row->op;
    fr_dtype dtype = call->in[0].type->target->dtype;
    fr_byte_address at = fr__address_of(call->g, FR_OP_MODIFY, call->in[0], 0, call->expr->place);
    if (op == FR_OP_ADD || op == FR_OP_SUB)
        return fr__ir_modify(b, FR_OP_ADD, at, op == FR_OP_SUB ? negated(b, x) : x);
    if (op == FR_OP_EQ)
        return fr__ir_modify(b, op, at, fr__ir_pack(b, (fr_value[]){expected, x}, 2));
    if (!is_float(dtype)) return fr__ir_modify(b, op, at, x);
    return fr__ir_bitcast(b, dtype, fr__ir_modify(b, op, at, fr__bits_of(b, x)));
}

/* It goes on both sides of an access whose order is not known to be memory_order_relaxed, 0. */
static void fence_if_ordered(fr_ir_builder *b, const fr_builtin_call *call)
{
    if (!(call->row->traits & FR_NAMES_ORDER)) return;
    size_t at = strcspn(call->row->signature + 2, "|");
    int64_t order;
    if (!call->expr->builtin->is_explicit ||
        !fr__integer_value(call->expr->arguments[at], &order) || order != 0)
        add_fence(b);
}

static void combine(fr_ir_builder *b, fr_builtin_call *call)
{
    fr_value x = call->in[1].lanes[0];
    if (!strchr(call->row->signature + 2, 'T'))
        x = fr__ir_constant(b, call->in[0].type->target->dtype, call->row->variant == ONE);
    fence_if_ordered(b, call);
    call->result.lanes[0] = modify(b, call, x, 0);
    fence_if_ordered(b, call);
}

static void cmpxchg(fr_ir_builder *b, fr_builtin_call *call)
{
    call->result.lanes[0] = modify(b, call, call->in[2].lanes[0], call->in[1].lanes[0]);
}

static void compare_exchange(fr_ir_builder *b, fr_builtin_call *call)
{
    fr_operand seen = fr__load_through(call->g, call->in[1], call->expr->place);
    fr_value expected = seen.lanes[0];
    fence_if_ordered(b, call);
    seen.lanes[0] = modify(b, call, call->in[2].lanes[0], expected);
    fence_if_ordered(b, call);
    call->result.lanes[0] = is_equal(b, seen.lanes[0], expected);
    fr__ir_open(b, FR_OP_IF, inverted(b, call->result.lanes[0]));
    fr__store_through(call->g, call->in[1], seen, call->expr->place);
    fr__ir_end(b);
}

enum { WORDS = FR_FOR_WORDS, NUMBERS = FR_FOR_WORDS | FR_FOR_FLOATS };

const fr_builtin_row fr__atomic_builtins[] = {
    {"atomic_add", "T:AT", NUMBERS, FR_ALSO_ATOM, FR_OP_ADD, .whole = combine},
    {"atomic_sub", "T:AT", NUMBERS, FR_ALSO_ATOM, FR_OP_SUB, .whole = combine},
    {"atomic_xchg", "T:AT", NUMBERS, FR_ALSO_ATOM, FR_OP_NONE, .whole = combine},
    {"atomic_inc", "T:A", WORDS, FR_ALSO_ATOM, FR_OP_ADD, ONE, .whole = combine},
    {"atomic_dec", "T:A", WORDS, FR_ALSO_ATOM, FR_OP_SUB, ONE, .whole = combine},
    {"atomic_min", "T:AT", WORDS, FR_ALSO_ATOM, FR_OP_MIN, .whole = combine},
    {"atomic_max", "T:AT", WORDS, FR_ALSO_ATOM, FR_OP_MAX, .whole = combine},
    {"atomic_and", "T:AT", WORDS, FR_ALSO_ATOM, FR_OP_AND, .whole = combine},
    {"atomic_or", "T:AT", WORDS, FR_ALSO_ATOM, FR_OP_OR, .whole = combine},
    {"atomic_xor", "T:AT", WORDS, FR_ALSO_ATOM, FR_OP_XOR, .whole = combine},
    {"atomic_cmpxchg", "T:ATT", WORDS, FR_ALSO_ATOM, FR_OP_EQ, .whole = cmpxchg},

    {"atomic_init", "v:AT", NUMBERS, .op = FR_OP_NONE, .whole = combine},
    {"atomic_load", "T:A|ii", NUMBERS, FR_NAMES_ORDER, FR_OP_OR, ZERO, .whole = combine},
    {"atomic_store", "v:AT|ii", NUMBERS, FR_NAMES_ORDER, FR_OP_NONE, .whole = combine},
    {"atomic_exchange", "T:AT|ii", NUMBERS, FR_NAMES_ORDER, FR_OP_NONE, .whole = combine},
    {"atomic_fetch_add", "T:AT|ii", NUMBERS, FR_NAMES_ORDER, FR_OP_ADD, .whole = combine},
    {"atomic_fetch_sub", "T:AT|ii", NUMBERS, FR_NAMES_ORDER, FR_OP_SUB, .whole = combine},
    {"atomic_fetch_min", "T:AT|ii", WORDS, FR_NAMES_ORDER, FR_OP_MIN, .whole = combine},
    {"atomic_fetch_max", "T:AT|ii", WORDS, FR_NAMES_ORDER, FR_OP_MAX, .whole = combine},
    {"atomic_fetch_and", "T:AT|ii", WORDS, FR_NAMES_ORDER, FR_OP_AND, .whole = combine},
    {"atomic_fetch_or", "T:AT|ii", WORDS, FR_NAMES_ORDER, FR_OP_OR, .whole = combine},
    {"atomic_fetch_xor", "T:AT|ii", WORDS, FR_NAMES_ORDER, FR_OP_XOR, .whole = combine},
    {"atomic_compare_exchange_strong", "b:APT|iii", WORDS, FR_NAMES_ORDER, FR_OP_EQ,
     .whole = compare_exchange},
    {"atomic_compare_exchange_weak", "b:APT|iii", WORDS, FR_NAMES_ORDER, FR_OP_EQ,
     .whole = compare_exchange},
    {.name = ""},
};
