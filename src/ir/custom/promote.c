/* Turns a small private buffer into variables, if every access is to a fixed cell of it. */
#include "ir/custom/passes.h"

enum { MAX_BUFFER_BYTES = 512, MAX_TOTAL_BYTES = 1 << 20 };

/* One byte of a buffer. Cells are aligned to their size, so two that overlap and have one size are
 * the same cell. */
typedef struct {
    uint8_t cell_size; /* 0 until an access touches it. */
    uint8_t type;      /* fr_dtype of the first such access. */
    fr_value variable; /* At a cell's first byte. */
} byte_facts;

/* Notes the cells that an access touches. False if it keeps its buffer in memory. */
static bool claim_cells(const fr_instruction *code, const fr_instruction *at, byte_facts *bytes)
{
    const fr_instruction *offset = &code[at->in[1]];
    if ((at->op != FR_OP_READ && at->op != FR_OP_WRITE) || at->is_volatile ||
        offset->op != FR_OP_CONSTANT || !fr__fits_in(at, offset->bits, code[at->in[0]].bits))
        return false;
    uint8_t size = fr__dtypes[at->type].size;
    for (uint32_t i = 0; i < at->alignment; i++) {
        byte_facts *byte = &bytes[offset->bits + i];
        if (!byte->cell_size) *byte = (byte_facts){size, at->type, 0};
        if (byte->cell_size != size) return false;
    }
    return true;
}

/* By value: the bytes of each buffer that can be promoted. */
static byte_facts **find_cells(fr_arena *arena, const fr_ir *ir)
{
    byte_facts **buffers = FR_NEW(arena, byte_facts *, ir->count);
    uint64_t total = 0;
    for (fr_value value = 1; buffers && value < ir->count; value++) {
        const fr_instruction *at = &ir->code[value];
        if (at->op == FR_OP_PRIVATE_BUFFER && at->bits <= MAX_BUFFER_BYTES &&
            total < MAX_TOTAL_BYTES) {
            buffers[value] = FR_NEW(arena, byte_facts, at->bits);
            total += at->bits;
        }
        byte_facts **named = &buffers[at->in[0]];
        if (*named && !claim_cells(ir->code, at, *named)) *named = NULL;
    }
    return buffers;
}

static void declare_cells(fr_ir_builder *b, byte_facts *bytes, uint64_t count)
{
    for (uint64_t i = 0; i < count; i += bytes[i].cell_size ? bytes[i].cell_size : 1)
        if (bytes[i].cell_size)
            bytes[i].variable = fr__ir_variable(b, fr__ir_constant(b, bytes[i].type, 0));
}

static fr_value read_cells(fr_ir_builder *b, fr_instruction at, const byte_facts *cell)
{
    fr_value lanes[FR_COUNT(at.in)] = {0};
    for (int lane = 0; lane < at.lanes; lane++, cell += cell->cell_size) {
        fr_value x = fr__ir_bitcast(b, at.type, fr__ir_get(b, cell->variable));
        lanes[lane] = fr__ir_select(b, at.in[2], x, fr__ir_constant(b, at.type, 0));
    }
    return at.lanes == 1 ? lanes[0] : fr__ir_pack(b, lanes, at.lanes);
}

static void write_cells(fr_ir_builder *b, fr_instruction at, const byte_facts *cell)
{
    for (int lane = 0; lane < at.lanes; lane++, cell += cell->cell_size) {
        fr_value x = at.lanes == 1 ? at.in[3] : fr__ir_extract(b, at.in[3], lane);
        x = fr__ir_bitcast(b, cell->type, x);
        fr__ir_set(b, cell->variable, fr__ir_select(b, at.in[2], x, fr__ir_get(b, cell->variable)));
    }
}

void fr__promote_buffers(fr_custom_rewrite *rewrite)
{
    const fr_ir *old = rewrite->old;
    fr_ir_builder *b = &rewrite->builder;
    byte_facts **buffers = find_cells(&rewrite->arena, old);
    if (!buffers) return;
    for (fr_value value = 1; value < old->count; value++) {
        const fr_instruction *at = &old->code[value];
        if (buffers[value]) declare_cells(b, buffers[value], at->bits);
        if (!buffers[at->in[0]]) {
            fr__custom_copy(rewrite, value);
            continue;
        }
        const byte_facts *cell = &buffers[at->in[0]][old->code[at->in[1]].bits];
        if (at->op == FR_OP_READ)
            rewrite->renamed[value] = read_cells(b, fr__custom_operands(rewrite, value), cell);
        else
            write_cells(b, fr__custom_operands(rewrite, value), cell);
    }
}
