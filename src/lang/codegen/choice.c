/* &&, || and ?:, which evaluate only some of their operands. Where it costs less than a branch, and
 * nobody can tell, all are evaluated. */
#include "lang/codegen/state.h"

enum { MOST_SPECULATED_LANES = 32 };

/* Whether it has no effect, cannot stray, and fits the budget, which it draws on. */
static bool fits_speculation(const fr_expr *expr, int *budget)
{
    if (!expr) return true;
    *budget -= (int)fr__greater(expr->type->lanes, 1);
    if (*budget < 0 || expr->type->is_volatile) return false;
    switch (expr->kind) {
    case FR_EXPR_VARIABLE: return expr->type->space == FR_SPACE_PRIVATE;
    case FR_EXPR_ADDRESS:
        if (expr->left->kind == FR_EXPR_VARIABLE) return true;
        if (expr->left->kind == FR_EXPR_DEREFERENCE) expr = expr->left;
        break;
    case FR_EXPR_BINARY:
        if (expr->op != FR_OP_DIV && expr->op != FR_OP_REM) break;
        if (expr->right->kind == FR_EXPR_CONSTANT &&
            fr__is_kind(expr->type->dtype, FR_KIND_INTEGER))
            break;
        return false;
    case FR_EXPR_CONSTANT:
    case FR_EXPR_MEMBER:
    case FR_EXPR_SWIZZLE:
    case FR_EXPR_CONVERT:
    case FR_EXPR_VECTOR:
    case FR_EXPR_UNARY:
    case FR_EXPR_COMPARE:
    case FR_EXPR_LOGICAL:
    case FR_EXPR_CHOICE:
    case FR_EXPR_ADVANCE: break;
    default: return false;
    }
    for (size_t i = 0; i < expr->argument_count; i++)
        if (!fits_speculation(expr->arguments[i], budget)) return false;
    return fits_speculation(expr->condition, budget) && fits_speculation(expr->left, budget) &&
           fits_speculation(expr->right, budget);
}

static bool is_cheap(const fr_expr *expr)
{
    int budget = MOST_SPECULATED_LANES;
    return expr->type->kind != FR_TYPE_RECORD && fits_speculation(expr, &budget);
}

/* Even after a branch both operands are combined, so that what follows can see what `left` says. */
fr_operand fr__generate_logical(fr_codegen *g, const fr_expr *expr)
{
    fr_ir_builder *b = g->b;
    fr_value left = fr__generate_condition(g, expr->left), right;
    if (is_cheap(expr->right)) {
        right = fr__generate_condition(g, expr->right);
    } else {
        fr_value cell = fr__ir_variable(b, fr__ir_integer(b, FR_BOOL, false));
        fr__open_region(g, FR_OP_IF, expr->op == FR_OP_AND ? left : fr__opposite(b, left));
        fr__ir_set(b, cell, fr__generate_condition(g, expr->right));
        fr__end_region(g);
        right = fr__ir_get(b, cell);
    }
    fr_value holds = fr__ir_binary(b, expr->op, left, right);
    return (fr_operand){expr->type, .lanes = {fr__ir_cast(b, expr->type->dtype, holds)}};
}

static fr_value top_bit_of(fr_ir_builder *b, fr_value x)
{
    fr_dtype dtype = fr__ir_type(b, x);
    if (fr__is_kind(dtype, FR_KIND_SIGNED)) return fr__ir_with(b, FR_OP_LT, x, 0);
    fr_value top = fr__ir_with(b, FR_OP_SHR, x, 8 * fr__dtypes[dtype].size - 1);
    return fr__ir_with(b, FR_OP_NE, top, 0);
}

static FR_OWN_FRAME fr_operand choose_by_selecting(fr_codegen *g, const fr_expr *expr)
{
    fr_operand condition = fr__generate_value(g, expr->condition);
    fr_operand left = fr__generate_value(g, expr->left), right = fr__generate_value(g, expr->right);
    bool is_by_lane = condition.type->kind == FR_TYPE_VECTOR;
    for (int i = 0; i < fr__part_count_of(expr->type); i++) {
        fr_value is_left = is_by_lane ? top_bit_of(g->b, condition.lanes[i]) : condition.lanes[0];
        left.lanes[i] = fr__ir_select(g->b, is_left, left.lanes[i], right.lanes[i]);
    }
    left.type = expr->type;
    return left;
}

static bool needs_branch(const fr_expr *expr)
{
    return expr->kind == FR_EXPR_CHOICE && expr->condition->type->kind == FR_TYPE_SCALAR &&
           !(is_cheap(expr->left) && is_cheap(expr->right));
}

static void generate_into(fr_codegen *g, fr_object *result, const fr_expr *expr)
{
    fr_operand value = fr__generate_value(g, expr);
    fr__store_object(g, result, &value, expr->place);
}

/* A chain, a ? b : c ? d : e, shares one block. */
static FR_OWN_FRAME fr_operand choose_by_branching(fr_codegen *g, const fr_expr *expr)
{
    fr_object result = fr__temporary_object(g, expr->type, true);
    fr_value block = fr__open_region(g, FR_OP_BLOCK, 0);
    for (; needs_branch(expr); expr = expr->right) {
        fr__open_region(g, FR_OP_IF, fr__generate_condition(g, expr->condition));
        generate_into(g, &result, expr->left);
        fr__ir_leave(g->b, block);
        fr__end_region(g);
    }
    generate_into(g, &result, expr);
    fr__end_region(g);
    return fr__load_object(g, &result, expr->place);
}

fr_operand fr__generate_choice(fr_codegen *g, const fr_expr *expr)
{
    return needs_branch(expr) ? choose_by_branching(g, expr) : choose_by_selecting(g, expr);
}
