/* Loading, storing and shuffling vectors. */
#include "lang/builtins/compose.h"

enum { UNALIGNED, ALIGNED };

/* Where a vector lies in memory, and how many lanes one access may take. */
typedef struct {
    fr_byte_address first;
    int lane_bytes, lanes_at_once;
} layout;

/* The last two arguments are an index, which counts vectors, and a pointer to scalars. */
static layout lay_out(fr_ir_builder *b, const fr_builtin_call *call, fr_op op, fr_dtype dtype)
{
    const fr_operand *index = &call->in[call->expr->argument_count - 2];
    int lanes = call->expr->builtin->lanes, lane_bytes = fr__dtypes[dtype].size;
    bool is_aligned = call->row->variant == ALIGNED;
    int stride = (is_aligned && lanes == 3 ? 4 : lanes) * lane_bytes;

    fr_operand pointer = index[1];
    fr_value distance =
        fr__ir_with(b, FR_OP_MUL, fr__ir_cast(b, FR_INT64, index->lanes[0]), stride);
    pointer.offset = plus(b, pointer.offset, distance);
    return (layout){fr__address_of(call->g, op, pointer, 0, call->expr->place), lane_bytes,
                    is_aligned ? (int)fr__pow2_factor(lanes, 4) : 1};
}

static fr_byte_address address_of_lane(fr_ir_builder *b, layout where, int lane)
{
    where.first.offset = fr__ir_with(b, FR_OP_ADD, where.first.offset, lane * where.lane_bytes);
    return where.first;
}

static void read_lanes(fr_ir_builder *b, fr_builtin_call *call, fr_dtype dtype)
{
    layout where = lay_out(b, call, FR_OP_READ, dtype);
    int count = where.lanes_at_once;
    for (int lane = 0; lane < call->result.type->lanes; lane += count) {
        fr_value piece = fr__ir_read(b, address_of_lane(b, where, lane), dtype, count);
        for (int i = 0; i < count; i++)
            call->result.lanes[lane + i] = count > 1 ? fr__ir_extract(b, piece, i) : piece;
    }
}

static void write_lanes(fr_ir_builder *b, const fr_builtin_call *call, fr_dtype dtype)
{
    layout where = lay_out(b, call, FR_OP_WRITE, dtype);
    int count = where.lanes_at_once;
    for (int lane = 0; lane < call->in[0].type->lanes; lane += count) {
        const fr_value *values = &call->in[0].lanes[lane];
        fr_value piece = count > 1 ? fr__ir_pack(b, values, count) : *values;
        fr__ir_write(b, address_of_lane(b, where, lane), piece);
    }
}

static void load(fr_ir_builder *b, fr_builtin_call *call)
{
    read_lanes(b, call, call->result.type->dtype);
}

static void store(fr_ir_builder *b, fr_builtin_call *call)
{
    write_lanes(b, call, call->in[0].type->dtype);
}

static void load_halves(fr_ir_builder *b, fr_builtin_call *call)
{
    read_lanes(b, call, FR_UINT16);
    for (int lane = 0; lane < call->result.type->lanes; lane++)
        call->result.lanes[lane] = fr__ir_unary(b, FR_OP_FROM_HALF, call->result.lanes[lane]);
}

static void store_halves(fr_ir_builder *b, fr_builtin_call *call)
{
    fr_operand *data = &call->in[0];
    for (int lane = 0; lane < data->type->lanes; lane++)
        data->lanes[lane] =
            fr__rounded_to_half(b, data->lanes[lane], call->expr->builtin->rounding);
    write_lanes(b, call, FR_UINT16);
}

/* One of a power of two of `choices`, by the low bits of `index`. */
static fr_value pick(fr_ir_builder *b, const fr_value *choices, int count, fr_value index)
{
    if (count == 1) return choices[0];
    int half = count / 2;
    fr_value lower = pick(b, choices, half, index), upper = pick(b, choices + half, half, index);
    fr_value is_upper = fr__ir_with(b, FR_OP_NE, fr__ir_with(b, FR_OP_AND, index, half), 0);
    return fr__ir_select(b, is_upper, upper, lower);
}

static void shuffle(fr_ir_builder *b, fr_builtin_call *call)
{
    fr_value choices[2 * FR_MAX_LANES] = {0};
    int sources = (int)call->expr->argument_count - 1, lanes = call->in[0].type->lanes;
    for (int i = 0; i < sources * lanes; i++)
        choices[i] = call->in[i / lanes].lanes[i % lanes];
    for (int lane = 0; lane < call->result.type->lanes; lane++)
        call->result.lanes[lane] = pick(b, choices, sources * lanes, call->in[sources].lanes[lane]);
}

enum { VECTOR = FR_NAMES_LANES | FR_SEVERAL_LANES, ROUNDED = FR_NAMES_LANES | FR_NAMES_ROUNDING };

const fr_builtin_row fr__vector_builtins[] = {
    {"vload", "T:zR", FR_FOR_NUMBERS, VECTOR, .whole = load},
    {"vstore", "v:TzO", FR_FOR_NUMBERS, VECTOR, .whole = store},
    {"vload_half", "T:zh", FR_FOR_FLOAT, FR_NAMES_LANES, .whole = load_halves},
    {"vloada_half", "T:zh", FR_FOR_FLOAT, FR_NAMES_LANES, .variant = ALIGNED, .whole = load_halves},
    {"vstore_half", "v:TzH", FR_FOR_FLOATS, ROUNDED, .whole = store_halves},
    {"vstorea_half", "v:TzH", FR_FOR_FLOATS, ROUNDED, .variant = ALIGNED, .whole = store_halves},
    {"shuffle", "Y:TK", FR_FOR_NUMBERS, FR_EVEN_LANES, .whole = shuffle},
    {"shuffle2", "Y:TTK", FR_FOR_NUMBERS, FR_EVEN_LANES, .whole = shuffle},
    {.name = ""},
};
