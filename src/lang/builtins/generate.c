/* Evaluates a call's arguments, and hands them to its row: all at once, or a lane at a time. */
#include "lang/builtins/compose.h"

static fr_value lane_of(const fr_operand *operand, int lane)
{
    if (!operand->type || !fr__is_number_type(operand->type)) return 0;
    return operand->lanes[operand->type->lanes > 1 ? lane : 0];
}

static fr_value compute_lane(fr_ir_builder *b, const fr_builtin_row *row, fr_lane *in)
{
    if (row->lane) return row->lane(b, in);
    if (row->op == FR_OP_CALL) return fr__ir_call(b, row->variant, in->x, in->y);
    if (row->op == FR_OP_FMA)
        return fr__ir_add(b, (fr_instruction){FR_OP_FMA, in->dtype, .in = {in->x, in->y, in->z}});
    return fr__ir_binary(b, row->op, in->x, in->y);
}

static void compute_lanes(fr_ir_builder *b, fr_builtin_call *call)
{
    const fr_type *type = call->result.type;
    bool true_is_ones = call->row->signature[0] == 'B' && type->lanes > 1;
    fr_operand second = {0};
    for (int lane = 0; lane < type->lanes; lane++) {
        fr_lane in = {call, call->in[0].type->dtype, .x = lane_of(&call->in[0], lane),
                      .y = lane_of(&call->in[1], lane), .z = lane_of(&call->in[2], lane)};
        fr_value value = fr__ir_cast(b, type->dtype, compute_lane(b, call->row, &in));
        call->result.lanes[lane] = true_is_ones ? negated(b, value) : value;
        second.lanes[lane] = in.second;
    }
    fr_operand last = call->in[call->expr->argument_count - 1];
    if (last.type->kind != FR_TYPE_POINTER) return;
    second.type = fr__number_type(last.type->target->dtype, type->lanes);
    fr__store_through(call->g, last, second, call->expr->place);
}

fr_operand fr__generate_builtin(fr_codegen *g, const fr_expr *expr)
{
    const fr_builtin_row *row = expr->builtin->row;
    if (row == fr__printf_builtins) return fr__generate_printf(g, expr);
    fr_builtin_call call = {g, expr, row, .result.type = expr->type};
    for (size_t i = 0; i < expr->argument_count; i++)
        call.in[i] = fr__generate_value(g, expr->arguments[i]);
    (row->whole ? row->whole : compute_lanes)(g->b, &call);
    return call.result;
}
