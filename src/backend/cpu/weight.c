#include "backend/cpu/weight.h"

#include "base/memory.h"

/* A loop, or first in the list the group itself. */
typedef struct {
    fr_instruction begin, end, step;
    uint32_t outer;
    fr_group_weight turn; /* Leaving out the loops inside it. */
} region;

struct fr_scales {
    uint32_t count;
    region regions[];
};

fr_scales *fr__make_scales(const fr_program *program, const fr_ir *ir)
{
    size_t loops = 0;
    for (fr_value v = 1; v < ir->count; v++)
        loops += ir->code[v].op == FR_OP_LOOP;
    fr_scales *scales = fr__alloc_zeroed(1, sizeof *scales + (1 + loops) * sizeof(region));
    if (!scales) return NULL;
    scales->regions[scales->count++].turn.work = program->group_cost;
    uint32_t open = 0;
    for (const fr_cpu_step *step = program->body; step != program->end; step++) {
        const fr_instruction *at = &ir->code[step->out], *first = &ir->code[at->in[0]];
        if (at->op == FR_OP_STORE && first->op == FR_OP_BUFFER)
            scales->regions[open].turn.bytes_stored += ir->group_size * fr__dtypes[at->type].size;
        if (at->op == FR_OP_END) open = scales->regions[open].outer;
        if (at->op != FR_OP_LOOP) continue;
        scales->regions[scales->count] = (region){
            *first, ir->code[at->in[1]], ir->code[at->in[2]], open, {.work = step->turn_cost}};
        open = scales->count++;
    }
    return scales;
}

/* `otherwise` unless it is a constant or an argument. */
static double number_of(const fr_instruction *at, const uint64_t *arguments, double otherwise)
{
    if (at->op != FR_OP_CONSTANT && at->op != FR_OP_PARAMETER) return otherwise;
    return (double)fr__index_number(at->op == FR_OP_CONSTANT ? at->bits : arguments[at->bits],
                                    at->type);
}

/* A loop with computed ends is taken to cover one step of the loop around it. */
static double count_turns(const region *loop, const region *outer, const uint64_t *arguments)
{
    double end = number_of(&loop->end, arguments, number_of(&outer->step, arguments, 0));
    double length = end - number_of(&loop->begin, arguments, 0);
    double step = number_of(&loop->step, arguments, 1);
    return step > 0 && length > step ? length / step : 1;
}

fr_group_weight fr__weigh_group(const fr_scales *scales, const uint64_t *arguments)
{
    const region *regions = scales->regions;
    fr_group_weight total = {0};
    for (uint32_t i = 0; i < scales->count; i++) {
        double turns = 1;
        for (uint32_t loop = i; loop; loop = regions[loop].outer)
            turns *= count_turns(&regions[loop], &regions[regions[loop].outer], arguments);
        total.work += turns * regions[i].turn.work;
        total.bytes_stored += turns * regions[i].turn.bytes_stored;
    }
    return total;
}
