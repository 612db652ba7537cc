/* What each operator takes, and what it gives. */
#include "lang/parse/check.h"

#include "lang/builtin.h"

static bool has_integer_lanes(const fr_type *type)
{
    return fr__is_number_type(type) && fr__is_kind(type->dtype, FR_ON_BITS);
}

static bool is_pointer(const fr_expr *value)
{
    return value->type->kind == FR_TYPE_POINTER;
}

static bool is_vector(const fr_expr *value)
{
    return value->type->kind == FR_TYPE_VECTOR;
}

static const fr_type *truth_type(const fr_type *operand)
{
    static const fr_dtype of_size[] = {FR_INT8, FR_INT16, FR_INT32, FR_INT64};
    if (operand->kind != FR_TYPE_VECTOR) return fr__number_type(FR_INT32, 1);
    return fr__number_type(of_size[__builtin_ctz(fr__dtypes[operand->dtype].size)], operand->lanes);
}

static const fr_expr *combine(fr_translation *t, fr_operator how, const fr_type *type,
                              const fr_expr *left, const fr_expr *right)
{
    fr_expr *expr = fr__new_expr(t, how.kind, fr__unqualified(t, type), how.place);
    expr->op = how.op;
    expr->is_swapped = how.is_swapped;
    expr->contracts = how.contracts && (how.op == FR_OP_ADD || how.op == FR_OP_SUB) &&
                      fr__is_kind(type->dtype, FR_KIND_FLOAT);
    expr->left = left;
    expr->right = right;
    return fr__finish_expr(t, expr);
}

static const fr_expr *compare_with_zero(fr_translation *t, fr_op op, const fr_expr *value,
                                        fr_place place)
{
    return fr__check_binary(t, (fr_operator){FR_EXPR_COMPARE, op, .place = place}, value,
                            fr__integer_constant(t, FR_INT32, 0, place));
}

const fr_expr *fr__check_unary(fr_translation *t, int symbol, const fr_expr *operand,
                               fr_place place)
{
    const fr_expr *value = fr__promote_integer(t, fr__value_of(t, operand));
    bool is_valid = symbol == '~'
                        ? has_integer_lanes(value->type)
                        : fr__is_number_type(value->type) || (symbol == '!' && is_pointer(value));
    if (!is_valid)
        fr__refuse(t, place, "invalid argument type '%s' to unary expression",
                   fr__spell_value_type(t, value->type));
    if (symbol == '+') return fr__restate_expr(t, value, value->place);
    if (symbol == '!') return compare_with_zero(t, FR_OP_EQ, value, place);
    fr_operator how = {FR_EXPR_UNARY, symbol == '-' ? FR_OP_NEG : FR_OP_NOT, .place = place};
    return combine(t, how, value->type, value, NULL);
}

/* The rules for binary operators take values, and give NULL if those do not suit them. */

static const fr_expr *check_logical(fr_translation *t, fr_operator how, const fr_expr *a,
                                    const fr_expr *b)
{
    if (is_vector(a) || is_vector(b)) {
        if (!fr__unify_numbers(t, &a, &b, how.place)) return NULL;
        a = compare_with_zero(t, FR_OP_NE, a, how.place);
        return combine(t, how, a->type, a, compare_with_zero(t, FR_OP_NE, b, how.place));
    }
    if ((!a->type->lanes && !is_pointer(a)) || (!b->type->lanes && !is_pointer(b))) return NULL;
    return combine(t, how, truth_type(a->type), fr__condition_of(t, a), fr__condition_of(t, b));
}

static const fr_expr *check_shift(fr_translation *t, fr_operator how, const fr_expr *a,
                                  const fr_expr *b)
{
    if (!has_integer_lanes(a->type) || !has_integer_lanes(b->type)) return NULL;
    if (is_vector(b) && b->type->lanes != a->type->lanes) return NULL;
    a = fr__promote_integer(t, a);
    if (is_vector(b) && !fr__is_same_type(a->type, b->type)) {
        const char *name = fr__format(t, "convert_%s", fr__spell_value_type(t, a->type));
        const fr_expr **arguments = FR_ALLOT(t, const fr_expr *, 1);
        arguments[0] = b;
        b = fr__call_builtin(t, fr__find_builtin(t, fr__name(t, name)), b->place, arguments, 1);
    }
    return combine(t, how, a->type, a, fr__coerce(t, b, a->type));
}

static const fr_expr *check_pointer_arithmetic(fr_translation *t, fr_operator how, const fr_expr *a,
                                               const fr_expr *b)
{
    if (how.op == FR_OP_ADD && !is_pointer(a)) return check_pointer_arithmetic(t, how, b, a);
    if ((how.op != FR_OP_ADD && how.op != FR_OP_SUB) || !is_pointer(a)) return NULL;
    const fr_type *target = a->type->target, *steps = fr__number_type(FR_INT64, 1);
    if (target->kind != FR_TYPE_VOID && !fr__is_complete(target))
        fr__refuse(t, how.place, "arithmetic on a pointer to an incomplete type '%s'",
                   fr__spell_value_type(t, target));
    if (how.op == FR_OP_SUB && is_pointer(b)) {
        if (!fr__is_same_type(target, b->type->target) || fr__size_of(target) == 0) return NULL;
        fr__unify_pointers(t, &a, &b, how.place);
        return combine(t, (fr_operator){FR_EXPR_DISTANCE, .place = how.place}, steps, a, b);
    }
    if (!fr__is_integer_type(b->type)) return NULL;
    b = fr__coerce(t, b, steps);
    if (how.op == FR_OP_SUB) b = fr__check_unary(t, '-', b, how.place);
    return combine(t, (fr_operator){FR_EXPR_ADVANCE, .place = how.place}, a->type, a, b);
}

static const fr_expr *check_operands(fr_translation *t, fr_operator how, const fr_expr *a,
                                     const fr_expr *b)
{
    if (how.kind == FR_EXPR_LOGICAL) return check_logical(t, how, a, b);
    if (how.op == FR_OP_SHL || how.op == FR_OP_SHR) return check_shift(t, how, a, b);
    bool compares = how.kind == FR_EXPR_COMPARE;
    if (is_pointer(a) || is_pointer(b)) {
        if (!compares) return check_pointer_arithmetic(t, how, a, b);
        if (!fr__unify_pointers(t, &a, &b, how.place)) return NULL;
        return combine(t, how, truth_type(a->type), a, b);
    }
    bool takes_floats = how.op != FR_OP_REM && (fr__ops[how.op].kinds & FR_KIND_FLOAT);
    if (!takes_floats && (!has_integer_lanes(a->type) || !has_integer_lanes(b->type))) return NULL;
    if (!is_vector(a) && !is_vector(b)) {
        a = fr__promote_integer(t, a);
        b = fr__promote_integer(t, b);
    }
    if (!fr__unify_numbers(t, &a, &b, how.place)) return NULL;
    return combine(t, how, compares ? truth_type(a->type) : a->type, a, b);
}

const fr_expr *fr__check_binary(fr_translation *t, fr_operator how, const fr_expr *left,
                                const fr_expr *right)
{
    left = fr__value_of(t, left);
    right = fr__value_of(t, right);
    const fr_expr *result = check_operands(t, how, left, right);
    if (!result)
        fr__refuse(t, how.place, "invalid operands to binary expression ('%s' and '%s')",
                   fr__spell_value_type(t, left->type), fr__spell_value_type(t, right->type));
    return result;
}

/* Gives the operands of ?: the lanes of a vector `condition`. */
static void spread_choices(fr_translation *t, const fr_type *condition, const fr_expr **a,
                           const fr_expr **b, fr_place place)
{
    const fr_type *type = (*a)->type;
    if (type->kind == FR_TYPE_SCALAR && type->dtype != FR_BOOL)
        type = fr__number_type(type->dtype, condition->lanes);
    if (!has_integer_lanes(condition) || type->lanes != condition->lanes ||
        fr__size_of(type) != fr__size_of(condition))
        fr__refuse(t, place, "vector condition of type '%s' cannot choose the elements of '%s'",
                   fr__spell_value_type(t, condition), fr__spell_value_type(t, type));
    *a = fr__coerce(t, *a, type);
    *b = fr__coerce(t, *b, type);
}

const fr_expr *fr__check_choice(fr_translation *t, const fr_expr *condition, const fr_expr *left,
                                const fr_expr *right, fr_place place)
{
    condition = fr__value_of(t, condition);
    const fr_expr *a = fr__value_of(t, left), *b = fr__value_of(t, right);
    if (!is_vector(condition)) condition = fr__condition_of(t, condition);
    if (!is_vector(condition) && !is_vector(a) && !is_vector(b)) {
        a = fr__promote_integer(t, a);
        b = fr__promote_integer(t, b);
    }
    if (a->type->kind == FR_TYPE_VOID || b->type->kind == FR_TYPE_VOID) {
        a = fr__coerce(t, a, fr__void_type());
        b = fr__coerce(t, b, fr__void_type());
    } else if (!fr__unify_numbers(t, &a, &b, place) && !fr__unify_pointers(t, &a, &b, place) &&
               !fr__is_same_type(a->type, b->type)) {
        fr__refuse(t, place, "incompatible operand types ('%s' and '%s')",
                   fr__spell_value_type(t, a->type), fr__spell_value_type(t, b->type));
    }
    if (is_vector(condition)) spread_choices(t, condition->type, &a, &b, place);
    fr_expr *expr = fr__new_expr(t, FR_EXPR_CHOICE, fr__unqualified(t, a->type), place);
    expr->condition = condition;
    expr->left = a;
    expr->right = b;
    return fr__finish_expr(t, expr);
}

const fr_expr *fr__check_assignment(fr_translation *t, fr_operator how, const fr_expr *left,
                                    const fr_expr *right, bool gives_old)
{
    fr__check_writable(t, left, how.place);
    fr_expr *expr = fr__new_expr(t, FR_EXPR_ASSIGN, fr__unqualified(t, left->type), how.place);
    expr->reads_old = how.op != FR_OP_NONE;
    expr->gives_old = gives_old;
    if (expr->reads_old)
        right =
            fr__check_binary(t, how, fr__new_expr(t, FR_EXPR_OLD, expr->type, how.place), right);
    expr->left = left;
    expr->right = fr__convert_as(t, right, expr->type, "assigning", how.place);
    return fr__finish_expr(t, expr);
}
