/* Arithmetic steps, and the rules that keep indices and predicates out of registers. */
#include "backend/cpu/machine.h"

static void fill(const fr_machine *m, char *out, uint64_t bits, size_t size, fr_lane_range part)
{
    static const uint64_t repeat[] = {
        [1] = 0x0101010101010101, [2] = 0x0001000100010001, [4] = 0x0000000100000001, [8] = 1};
    if (part.from < part.to)
        m->loops->fill(out + part.from * size, bits * repeat[size], (part.to - part.from) * size);
}

void fr__write_lanes(const fr_machine *m, const fr_cell *cell, fr_dtype type, fr_lane_range part,
                     void *out)
{
    if (part.from >= part.to) return;
    size_t size = fr__lane_size(type), offset = part.from * size, count = part.to - part.from;
    switch (cell->form) {
    case FR_UNIFORM: fill(m, out, cell->bits, size, part); break;
    case FR_AFFINE: {
        uint64_t stride = (uint64_t)cell->stride, first = cell->bits + part.from * stride;
        size_t blocks = (count + FR_BLOCK - 1) / FR_BLOCK;
        (size == 4 ? m->loops->ramp32 : m->loops->ramp64)((char *)out + offset, first, stride,
                                                          blocks);
        break;
    }
    case FR_RANGE: {
        uint32_t from = (uint32_t)fr__lesser(fr__greater(cell->range.from, part.from), part.to);
        uint32_t to = (uint32_t)fr__lesser(fr__greater(cell->range.to, from), part.to);
        fill(m, out, 0, size, (fr_lane_range){part.from, from});
        fill(m, out, FR_TRUE, size, (fr_lane_range){from, to});
        fill(m, out, 0, size, (fr_lane_range){to, part.to});
        break;
    }
    default: memcpy((char *)out + offset, (const char *)cell->lanes + offset, count * size);
    }
}

const fr_cpu_step *fr__step_lanes(fr_machine *m, const fr_cpu_step *step)
{
    /* Absent operands are cell 0, which is uniform. */
    const fr_cell *x = &m->cells[step->in[0]], *y = &m->cells[step->in[1]];
    const fr_cell *z = &m->cells[step->in[2]];
    if ((x->form | y->form | z->form) == FR_UNIFORM) return step->scalar(m, step);

    fr_dtype type = step->operand_type;
    fr_loop *loop = step->loops->lanes;
    const void *xs = &x->bits, *ys = &y->bits, *zs = NULL;
    if (x->form == FR_UNIFORM && step->loops->scalar_x)
        loop = step->loops->scalar_x;
    else
        xs = fr__lanes_of(m, x, step->op == FR_OP_SELECT ? FR_BOOL : type, 0);
    if (y->form == FR_UNIFORM && step->loops->scalar_y)
        loop = step->loops->scalar_y;
    else if (step->in[1])
        ys = fr__lanes_of(m, y, type, 1);
    if (step->in[2]) zs = fr__lanes_of(m, z, type, 2);
    fr__fetch_ahead(&m->lookahead);
    loop(fr__new_lanes(m, &m->cells[step->out]), xs, ys, zs, fr__needed_blocks(m, step));
    return step + 1;
}

/* For operations with scalar forms, whose operands are mostly in lanes or uniform. */
const fr_cpu_step *fr__step_cheap(fr_machine *m, const fr_cpu_step *step)
{
    const fr_cell *x = &m->cells[step->in[0]], *y = &m->cells[step->in[1]];
    fr_loop *loop = step->loops->lanes;
    const void *xs = x->lanes, *ys = y->lanes;
    if (x->form == FR_LANES && y->form == FR_UNIFORM) {
        loop = step->loops->scalar_y;
        ys = &y->bits;
    } else if (x->form == FR_UNIFORM && y->form == FR_LANES) {
        loop = step->loops->scalar_x;
        xs = &x->bits;
    } else if (x->form != FR_LANES || y->form != FR_LANES) {
        return fr__step_lanes(m, step);
    }
    fr__fetch_ahead(&m->lookahead);
    loop(fr__new_lanes(m, &m->cells[step->out]), xs, ys, NULL, fr__needed_blocks(m, step));
    return step + 1;
}

/* For costly functions of one float, during which there is time to fetch several times. */
const fr_cpu_step *fr__step_function(fr_machine *m, const fr_cpu_step *step)
{
    enum { PIECE_BLOCKS = 8 };
    const fr_cell *x = &m->cells[step->in[0]];
    if (!m->is_long || x->form != FR_LANES) return fr__step_lanes(m, step);
    size_t block_bytes = FR_BLOCK * fr__lane_size(step->type);
    char *out = fr__new_lanes(m, &m->cells[step->out]);
    for (uint32_t done = 0, blocks = fr__needed_blocks(m, step); done < blocks;
         done += PIECE_BLOCKS) {
        fr__fetch_ahead(&m->lookahead);
        step->loops->lanes(out + done * block_bytes, (const char *)x->lanes + done * block_bytes,
                           NULL, NULL, (size_t)fr__lesser(blocks - done, PIECE_BLOCKS));
    }
    return step + 1;
}

/* A uniform or affine value, as numbers. */
typedef struct {
    int64_t first, stride;
} line;

static line line_of(const fr_cell *cell, fr_dtype type)
{
    return (line){fr__index_number(cell->bits, type), fr__stride_of(cell)};
}

static bool find_last(const fr_machine *m, line l, int64_t *last)
{
    return !__builtin_mul_overflow(l.stride, (int64_t)m->lane_count - 1, last) &&
           !__builtin_add_overflow(*last, l.first, last);
}

static bool subtract(line x, line y, line *difference)
{
    return !__builtin_sub_overflow(x.first, y.first, &difference->first) &&
           !__builtin_sub_overflow(x.stride, y.stride, &difference->stride);
}

static bool scale(line x, int64_t factor, line *product)
{
    return !__builtin_mul_overflow(x.first, factor, &product->first) &&
           !__builtin_mul_overflow(x.stride, factor, &product->stride);
}

/* Works where all lanes have one quotient, as when a group lies within a row, or where the divisor
 * divides the stride. */
static bool divide(const fr_machine *m, line x, int64_t divisor, bool wants_remainder, line *result)
{
    int64_t last;
    if (divisor <= 0 || x.first < 0 || !find_last(m, x, &last) || last < 0) return false;
    int64_t quotient = x.first / divisor, remainder = x.first % divisor;
    int64_t row = x.first - remainder;
    if (last >= row && last - row < divisor)
        *result = wants_remainder ? (line){remainder, x.stride} : (line){quotient, 0};
    else if (x.stride % divisor == 0)
        *result = wants_remainder ? (line){remainder, 0} : (line){quotient, x.stride / divisor};
    else
        return false;
    return true;
}

/* The operation on unbounded integers, if its result is a line. */
static bool combine_lines(const fr_machine *m, fr_op op, line x, line y, line *result)
{
    bool is_shift = !y.stride && y.first >= 0 && y.first < 32;
    bool is_low_mask =
        !y.stride && y.first >= 0 && y.first < INT32_MAX && !(y.first & (y.first + 1));
    switch (op) {
    case FR_OP_ADD:
        return !__builtin_add_overflow(x.first, y.first, &result->first) &&
               !__builtin_add_overflow(x.stride, y.stride, &result->stride);
    case FR_OP_SUB: return subtract(x, y, result);
    case FR_OP_MUL:
        return y.stride ? !x.stride && scale(y, x.first, result) : scale(x, y.first, result);
    case FR_OP_NEG: return scale(x, -1, result);
    case FR_OP_CAST:
    case FR_OP_BITCAST: *result = x; return true;
    case FR_OP_SHL: return is_shift && scale(x, (int64_t)1 << y.first, result);
    case FR_OP_SHR: return is_shift && divide(m, x, (int64_t)1 << y.first, false, result);
    case FR_OP_AND: return is_low_mask && divide(m, x, y.first + 1, true, result);
    case FR_OP_DIV:
    case FR_OP_REM: return !y.stride && divide(m, x, y.first, op == FR_OP_REM, result);
    default: return false;
    }
}

static bool fits(int64_t value, fr_dtype type)
{
    return type == FR_INT64 ||
           value == (type == FR_INT32 ? (int64_t)(int32_t)value : (uint32_t)value);
}

/* For operations from and to index types. */
const fr_cpu_step *fr__step_index(fr_machine *m, const fr_cpu_step *step)
{
    const fr_cell *x = &m->cells[step->in[0]], *y = &m->cells[step->in[1]];
    if ((x->form | y->form) != FR_AFFINE) return fr__step_lanes(m, step);
    line result;
    int64_t last;
    if (!combine_lines(m, step->op, line_of(x, step->operand_type), line_of(y, step->operand_type),
                       &result) ||
        !find_last(m, result, &last) || !fits(result.first, step->type) || !fits(last, step->type))
        return fr__step_lanes(m, step);
    m->cells[step->out] = (fr_cell){
        .bits = step->type == FR_INT64 ? (uint64_t)result.first : (uint32_t)result.first,
        .stride = result.stride,
        .form = result.stride ? FR_AFFINE : FR_UNIFORM,
    };
    return step + 1;
}

/* The commonest of those, for int32, whose lines cannot overflow int64. */
const fr_cpu_step *fr__step_add_indices(fr_machine *m, const fr_cpu_step *step)
{
    const fr_cell *x = &m->cells[step->in[0]], *y = &m->cells[step->in[1]];
    if ((x->form | y->form) != FR_AFFINE) return fr__step_lanes(m, step);
    int64_t first = (int64_t)(int32_t)x->bits + (int32_t)y->bits;
    int64_t stride = fr__stride_of(x) + fr__stride_of(y);
    if (!stride || !fits(first, FR_INT32) || !fits(first + stride * (m->lane_count - 1), FR_INT32))
        return fr__step_index(m, step);
    m->cells[step->out] = (fr_cell){.bits = (uint32_t)first, .stride = stride, .form = FR_AFFINE};
    return step + 1;
}

static const fr_cpu_step *set_range(fr_machine *m, const fr_cpu_step *step, fr_lane_range range)
{
    fr_cell *out = &m->cells[step->out];
    if (range.from >= range.to)
        fr__set_uniform(out, 0);
    else if (range.to - range.from == m->lane_count)
        fr__set_uniform(out, FR_TRUE);
    else
        *out = (fr_cell){.range = range, .form = FR_RANGE};
    return step + 1;
}

static fr_lane_range intersect(fr_lane_range a, fr_lane_range b)
{
    return (fr_lane_range){a.from > b.from ? a.from : b.from, a.to < b.to ? a.to : b.to};
}

/* The lanes where `l`, which ends at `last`, is below `bound`. Distances are unsigned, where they
 * cannot overflow. */
static fr_lane_range lanes_below(const fr_machine *m, line l, int64_t last, int64_t bound)
{
    uint32_t count = m->lane_count;
    if ((l.first < bound) == (last < bound)) return (fr_lane_range){0, last < bound ? count : 0};
    uint64_t gap = (uint64_t)bound - (uint64_t)l.first, stride = (uint64_t)l.stride;
    if (l.stride > 0) return (fr_lane_range){0, (uint32_t)((gap - 1) / stride + 1)};
    return (fr_lane_range){(uint32_t)((0 - gap) / (0 - stride) + 1), count};
}

/* For LT, LE and EQ on index types. */
const fr_cpu_step *fr__step_compare(fr_machine *m, const fr_cpu_step *step)
{
    const fr_cell *x = &m->cells[step->in[0]], *y = &m->cells[step->in[1]];
    line gap;
    int64_t last;
    if ((x->form | y->form) != FR_AFFINE ||
        !subtract(line_of(x, step->operand_type), line_of(y, step->operand_type), &gap) ||
        !find_last(m, gap, &last))
        return fr__step_lanes(m, step);
    fr_lane_range holds = lanes_below(m, gap, last, step->op == FR_OP_LT ? 0 : 1);
    if (step->op == FR_OP_EQ) {
        fr_lane_range less = lanes_below(m, gap, last, 0);
        holds = intersect(holds, less.from ? (fr_lane_range){0, less.from}
                                           : (fr_lane_range){less.to, m->lane_count});
    }
    return set_range(m, step, holds);
}

static const fr_cpu_step *pass_on(fr_machine *m, const fr_cpu_step *step, const fr_cell *cell)
{
    fr__share_cell(m, &m->cells[step->out], cell);
    return step + 1;
}

/* For NOT, AND and OR on bools. */
const fr_cpu_step *fr__step_logic(fr_machine *m, const fr_cpu_step *step)
{
    const fr_cell *x = &m->cells[step->in[0]], *y = &m->cells[step->in[1]];
    if (step->op == FR_OP_NOT) {
        if (x->form == FR_RANGE && x->range.from == 0)
            return set_range(m, step, (fr_lane_range){x->range.to, m->lane_count});
        if (x->form == FR_RANGE && x->range.to == m->lane_count)
            return set_range(m, step, (fr_lane_range){0, x->range.from});
        return fr__step_lanes(m, step);
    }
    bool is_and = step->op == FR_OP_AND;
    if (x->form == FR_UNIFORM) return pass_on(m, step, (x->bits != 0) == is_and ? y : x);
    if (y->form == FR_UNIFORM) return pass_on(m, step, (y->bits != 0) == is_and ? x : y);
    if (is_and && x->form == FR_RANGE && y->form == FR_RANGE)
        return set_range(m, step, intersect(x->range, y->range));
    return fr__step_lanes(m, step);
}

const fr_cpu_step *fr__step_select(fr_machine *m, const fr_cpu_step *step)
{
    const fr_cell *predicate = &m->cells[step->in[0]];
    const fr_cell *x = &m->cells[step->in[1]], *y = &m->cells[step->in[2]];
    if (predicate->form == FR_UNIFORM) return pass_on(m, step, predicate->bits ? x : y);
    if (predicate->form != FR_RANGE) return fr__step_lanes(m, step);
    fr_lane_range chosen = predicate->range;
    void *out = fr__new_lanes(m, &m->cells[step->out]);
    fr__write_lanes(m, y, step->type, (fr_lane_range){0, chosen.from}, out);
    fr__write_lanes(m, x, step->type, chosen, out);
    fr__write_lanes(m, y, step->type, (fr_lane_range){chosen.to, fr__all_blocks(m).to}, out);
    return step + 1;
}

const fr_cpu_step *fr__step_bitcast(fr_machine *m, const fr_cpu_step *step)
{
    const fr_cell *x = &m->cells[step->in[0]];
    if (x->form != FR_AFFINE) return pass_on(m, step, x);
    if (fr__is_index_type(step->type)) return fr__step_index(m, step);
    fr__write_lanes(m, x, step->type, fr__all_blocks(m), fr__new_lanes(m, &m->cells[step->out]));
    return step + 1;
}
