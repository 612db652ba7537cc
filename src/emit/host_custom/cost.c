/* Whether gangs are worth having. Where a kernel's inner loops do little but gather and scatter,
 * putting vectors together and taking them apart costs more than they save. */
#include "emit/host_custom/plan.h"

/* Rough numbers of instructions. An item by itself also pays more for an access that would have
 * been contiguous in a gang, since its neighbours come to that cache line much later. */
enum { BY_LANES = 5, STRIDED = 2, CONTIGUOUS = 3, MASKED_OPERATION = 2, CALL = 40, BARRIER = 20 };
enum { TURNS_A_LOOP = 8 };

/* For one item. */
typedef struct {
    double alone, in_gang;
} cost;

static cost of_access(const fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    const fr_gang_facts *offset = &p->values[at->in[1]];
    if (fr__is_shared(p, v)) return (cost){1, 1.0 / p->host.width};
    if (!fr__moves_vectors(p, v) || offset->variation == FR_VARYING)
        return (cost){at->lanes, BY_LANES * at->lanes};
    if (fr__steps(p, at->in[1]) && (!offset->has_known_stride || offset->stride != at->alignment))
        return (cost){at->lanes, STRIDED * at->lanes};
    return (cost){CONTIGUOUS, (double)CONTIGUOUS * at->lanes / p->host.width};
}

static cost of_instruction(const fr_gang_plan *p, fr_value v)
{
    fr_op op = p->code[v].op;
    uint8_t purposes = p->values[v].purposes;
    double width = p->host.width;
    if (op == FR_OP_BARRIER) return (cost){BARRIER, BARRIER / width};
    bool is_for_reports = (purposes & FR_FOR_REPORTS) && !(purposes & FR_FOR_RESULTS);
    if (p->values[v].variation == FR_FIXED) return (cost){0, 0};
    if (is_for_reports) return (cost){0, fr__is_arithmetic(op) ? MASKED_OPERATION / width : 0};
    if (fr__is_byte_access(op)) return of_access(p, v);
    if (!fr__is_arithmetic(op) && op != FR_OP_CALL && op != FR_OP_CAST) return (cost){0, 0};
    if (!fr__gang_scalar_pattern(p, v)) return (cost){CALL, CALL / width};
    double work = (double)fr__greater(fr__ops[op].cost, 1);
    bool is_addressing = op == FR_OP_CAST || (op == FR_OP_MUL && p->values[v].is_in_offset);
    return (cost){is_addressing ? 0 : work, MASKED_OPERATION * work / width};
}

bool fr__are_gangs_quicker(const fr_gang_plan *p)
{
    double turns = 1, saving = 0;
    for (fr_value v = 1; v < p->count; v++) {
        const fr_instruction *at = &p->code[v];
        if (at->op == FR_OP_REPEAT) turns *= TURNS_A_LOOP;
        if (at->op == FR_OP_END && p->code[at->in[0]].op == FR_OP_REPEAT) turns /= TURNS_A_LOOP;
        cost each = of_instruction(p, v);
        saving += turns * (each.alone - each.in_gang);
    }
    return saving >= 0;
}
