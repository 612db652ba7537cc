/* Making expressions. Scalars are folded as they are made, so a constant one is a CONSTANT. */
#include "lang/parse/check.h"

#include "lang/builtin.h"

fr_expr *fr__new_expr(fr_translation *t, fr_expr_kind kind, const fr_type *type, fr_place place)
{
    fr_expr *expr = FR_ALLOT(t, fr_expr, 1);
    expr->kind = kind;
    expr->type = type;
    expr->place = place;
    expr->depth = 1;
    return expr;
}

static void deepen(fr_expr *expr, const fr_expr *operand)
{
    if (operand && operand->depth >= expr->depth) expr->depth = operand->depth + 1;
}

const fr_expr *fr__finish_expr(fr_translation *t, fr_expr *expr)
{
    deepen(expr, expr->left);
    deepen(expr, expr->right);
    deepen(expr, expr->condition);
    for (size_t i = 0; i < expr->argument_count; i++)
        deepen(expr, expr->arguments[i]);
    for (size_t i = 0; expr->kind == FR_EXPR_TEMPORARY && i < expr->initialiser->count; i++)
        deepen(expr, expr->initialiser->parts[i].value);
    if (expr->depth > FR_MAX_TREE_DEPTH)
        fr__refuse_as(t, FR_ERROR_LIMIT, expr->place, "expression is deeper than the limit of %d",
                      FR_MAX_TREE_DEPTH);

    /* Objects must stay objects, and operands are looked at only if that is quick. */
    bool may_fold = false;
    switch (expr->kind) {
    case FR_EXPR_CONVERT:
    case FR_EXPR_UNARY:
    case FR_EXPR_LOGICAL: may_fold = expr->left->kind == FR_EXPR_CONSTANT; break;
    case FR_EXPR_BINARY:
    case FR_EXPR_COMPARE:
        may_fold = expr->left->kind == FR_EXPR_CONSTANT && expr->right->kind == FR_EXPR_CONSTANT;
        break;
    case FR_EXPR_CHOICE:
        may_fold = expr->condition->kind == FR_EXPR_CONSTANT &&
                   (expr->condition->bits ? expr->left : expr->right)->kind == FR_EXPR_CONSTANT;
        break;
    default: break;
    }
    if (may_fold && expr->kind == FR_EXPR_LOGICAL)
        may_fold = expr->right->kind == FR_EXPR_CONSTANT ||
                   (expr->left->bits != 0) == (expr->op == FR_OP_OR);
    uint64_t lanes[FR_MAX_LANES];
    if (may_fold && expr->type->kind == FR_TYPE_SCALAR && fr__fold_lanes(expr, lanes))
        *expr = (fr_expr){.kind = FR_EXPR_CONSTANT,
                          .type = expr->type,
                          .place = expr->place,
                          .depth = 1,
                          .bits = lanes[0]};
    return expr;
}

const fr_expr *fr__wrap_expr(fr_translation *t, fr_expr_kind kind, const fr_type *type,
                             const fr_expr *left, fr_place place)
{
    fr_expr *expr = fr__new_expr(t, kind, type, place);
    expr->left = left;
    return fr__finish_expr(t, expr);
}

const fr_expr *fr__integer_constant(fr_translation *t, fr_dtype dtype, int64_t value,
                                    fr_place place)
{
    fr_expr *expr = fr__new_expr(t, FR_EXPR_CONSTANT, fr__number_type(dtype, 1), place);
    expr->bits = fr__integer_bits(dtype, value);
    return expr;
}

const fr_expr *fr__restate_expr(fr_translation *t, const fr_expr *value, fr_place place)
{
    fr_expr *copy = FR_ALLOT(t, fr_expr, 1);
    *copy = *value;
    copy->place = place;
    copy->is_only_read = true;
    return copy;
}

const fr_expr *fr__call_builtin(fr_translation *t, const fr_builtin *builtin, fr_place place,
                                const fr_expr **arguments, size_t count)
{
    return fr__finish_expr(t, fr__check_builtin(t, builtin, place, arguments, count));
}
