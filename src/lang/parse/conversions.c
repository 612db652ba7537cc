/* From one type to another: by assignment, by a cast, and between operands. */
#include "lang/parse/check.h"

void fr__check_access(fr_translation *t, const fr_expr *object, const char *verb)
{
    const fr_type *type = object->type;
    if (type->dtype == FR_FLOAT16)
        fr__refuse(t, object->place, "%s a value of type '%s' is not allowed; use %s", verb,
                   fr__spell_value_type(t, type), *verb == 'l' ? "vload_half" : "vstore_half");
    if (type->kind == FR_TYPE_RECORD && !type->record->is_complete)
        fr__refuse(t, object->place, "incomplete type '%s' where a complete type is required",
                   type->record->name);
    if (type->space != FR_SPACE_PRIVATE && fr__holds_pointer(type))
        fr__refuse(t, object->place, "%s a pointer%s in %s memory is not supported", verb,
                   type->record ? fr__format(t, " within '%s'", type->record->name) : "",
                   fr__space_name(type->space));
}

const fr_expr *fr__value_of(fr_translation *t, const fr_expr *expr)
{
    if (expr->type->kind == FR_TYPE_ARRAY)
        return fr__take_address(t, expr, expr->type->target, expr->place);
    if (expr->kind == FR_EXPR_VARIABLE && expr->variable->known)
        return fr__restate_expr(t, expr->variable->known, expr->place);
    fr__check_access(t, expr, "loading");
    return expr;
}

const fr_expr *fr__coerce(fr_translation *t, const fr_expr *value, const fr_type *type)
{
    if (fr__is_same_type(value->type, type)) return value;
    type = fr__unqualified(t, type);
    if (value->kind == FR_EXPR_CONSTANT && type->kind == FR_TYPE_POINTER)
        return fr__new_expr(t, FR_EXPR_CONSTANT, type, value->place);
    if (type->kind == FR_TYPE_VECTOR) value = fr__coerce(t, value, fr__number_type(type->dtype, 1));
    return fr__wrap_expr(t, FR_EXPR_CONVERT, type, value, value->place);
}

bool fr__is_null_constant(const fr_expr *value)
{
    if (value->kind != FR_EXPR_CONSTANT || value->bits != 0) return false;
    const fr_type *target = value->type->target;
    if (!target) return fr__is_integer_type(value->type);
    return target->kind == FR_TYPE_VOID && target->space == FR_SPACE_PRIVATE;
}

static void check_spaces(fr_translation *t, const fr_type *from, const fr_type *to,
                         const char *verb, fr_place place)
{
    for (const fr_type *a = from, *b = to; a->kind == FR_TYPE_POINTER && b->kind == a->kind;) {
        a = a->target;
        b = b->target;
        if (a->space != b->space)
            fr__refuse(t, place, "%s '%s' to '%s' changes address space of pointer from %s to %s",
                       verb, fr__spell_value_type(t, from), fr__spell_value_type(t, to),
                       fr__space_name(a->space), fr__space_name(b->space));
    }
}

/* A vector's truth has every bit set. */
static const fr_expr *spread_truth(fr_translation *t, const fr_expr *value, const fr_type *type)
{
    fr_expr *negated = fr__new_expr(t, FR_EXPR_UNARY, fr__number_type(FR_INT32, 1), value->place);
    negated->op = FR_OP_NEG;
    negated->left = fr__promote_integer(t, value);
    return fr__coerce(t, fr__finish_expr(t, negated), type);
}

const fr_expr *fr__convert_as(fr_translation *t, const fr_expr *expr, const fr_type *type,
                              const char *verb, fr_place place)
{
    const fr_expr *value = fr__value_of(t, expr);
    const fr_type *from = value->type;
    bool is_pointer = from->kind == FR_TYPE_POINTER, wants_pointer = type->kind == FR_TYPE_POINTER;
    const char *reason = "";
    if (fr__is_same_type(from, type)) return value;
    if (type->dtype == FR_FLOAT16) {
        reason = ": half is only for vload_half and vstore_half";
    } else if (from->dtype == FR_BOOL && type->kind == FR_TYPE_VECTOR) {
        return spread_truth(t, value, type);
    } else if ((from->kind == FR_TYPE_SCALAR && fr__is_number_type(type)) ||
               (is_pointer && type->dtype == FR_BOOL) ||
               (wants_pointer && fr__is_null_constant(value))) {
        return fr__coerce(t, value, type);
    } else if (is_pointer && wants_pointer) {
        check_spaces(t, from, type, verb, place);
        return fr__coerce(t, value, type);
    } else if (is_pointer && fr__is_integer_type(type) && value->kind == FR_EXPR_CONSTANT) {
        return fr__integer_constant(t, type->dtype, 0, value->place);
    } else if ((is_pointer && fr__is_integer_type(type)) ||
               (wants_pointer && fr__is_integer_type(from))) {
        reason = ": conversions between pointers and integers are not supported";
    } else if (from->kind == FR_TYPE_VECTOR && from->lanes == type->lanes) {
        reason = fr__format(t, ": use convert_%s", fr__spell_value_type(t, type));
    }
    fr__refuse(t, place, "%s '%s' to incompatible type '%s'%s", verb, fr__spell_value_type(t, from),
               fr__spell_value_type(t, type), reason);
}

const fr_expr *fr__convert_implicitly(fr_translation *t, const fr_expr *value, const fr_type *type)
{
    return fr__convert_as(t, value, type, "passing", value->place);
}

/* What clang only warns of is allowed without a cast, so a cast allows hardly more. */
const fr_expr *fr__cast_expr(fr_translation *t, const fr_expr *expr, const fr_type *type,
                             fr_place place)
{
    if (type->kind == FR_TYPE_VOID)
        return fr__wrap_expr(t, FR_EXPR_CONVERT, fr__void_type(), fr__value_of(t, expr), place);
    const fr_expr *value = fr__convert_as(t, expr, type, "casting", place);
    /* An access keeps its own place, for the reports of those that go astray. */
    return fr__restate_expr(t, value, value == expr ? value->place : place);
}

const fr_expr *fr__condition_of(fr_translation *t, const fr_expr *expr)
{
    const fr_expr *value = fr__value_of(t, expr);
    if (value->type->kind != FR_TYPE_SCALAR && value->type->kind != FR_TYPE_POINTER)
        fr__refuse(t, value->place, "condition requires expression of scalar type ('%s' invalid)",
                   fr__spell_value_type(t, value->type));
    return fr__coerce(t, value, fr__number_type(FR_BOOL, 1));
}

const fr_expr *fr__promote_integer(fr_translation *t, const fr_expr *value)
{
    if (!fr__is_integer_type(value->type) || fr__size_of(value->type) >= 4) return value;
    return fr__coerce(t, value, fr__number_type(FR_INT32, 1));
}

/* Of two scalars, the one with the higher rank gives both its type. */
static int rank_of(fr_dtype dtype)
{
    if (dtype == FR_BOOL) return 0;
    return (fr__is_kind(dtype, FR_KIND_FLOAT) ? 100 : 0) + 2 * fr__dtypes[dtype].size +
           fr__is_kind(dtype, FR_KIND_UNSIGNED);
}

/* Older compilers took more than the standard does, as in `bytes + 1` and `floats * 0.5`. */
static bool suits_lanes(const fr_expr *scalar, fr_dtype dtype)
{
    fr_dtype own = scalar->type->dtype;
    if (fr__is_kind(own, FR_KIND_FLOAT) != fr__is_kind(dtype, FR_KIND_FLOAT))
        return fr__is_kind(dtype, FR_KIND_FLOAT);
    return scalar->kind == FR_EXPR_CONSTANT || fr__dtypes[own].size <= fr__dtypes[dtype].size;
}

bool fr__unify_numbers(fr_translation *t, const fr_expr **a, const fr_expr **b, fr_place place)
{
    const fr_type *x = (*a)->type, *y = (*b)->type, *type;
    if (!fr__is_number_type(x) || !fr__is_number_type(y)) return false;
    if (x->lanes > 1 && y->lanes > 1) {
        if (fr__is_same_type(x, y)) return true;
        fr__refuse(t, place,
                   "implicit conversions between vector types ('%s' and '%s') are not permitted",
                   fr__spell_value_type(t, x), fr__spell_value_type(t, y));
    }
    if (x->lanes == y->lanes) {
        type = rank_of(x->dtype) > rank_of(y->dtype) ? x : y;
    } else {
        type = x->lanes > 1 ? x : y;
        if (!suits_lanes(x->lanes > 1 ? *b : *a, type->dtype))
            fr__refuse(t, place,
                       "scalar operand type has greater rank than the type of the vector element "
                       "('%s' and '%s')",
                       fr__spell_value_type(t, x), fr__spell_value_type(t, y));
    }
    *a = fr__coerce(t, *a, type);
    *b = fr__coerce(t, *b, type);
    return true;
}

bool fr__unify_pointers(fr_translation *t, const fr_expr **a, const fr_expr **b, fr_place place)
{
    const fr_type *x = (*a)->type, *y = (*b)->type, *type;
    if (x->kind == FR_TYPE_POINTER && fr__is_null_constant(*b)) {
        type = x;
    } else if (y->kind == FR_TYPE_POINTER && fr__is_null_constant(*a)) {
        type = y;
    } else if (x->kind == FR_TYPE_POINTER && y->kind == FR_TYPE_POINTER) {
        check_spaces(t, y, x, "converting", place);
        x = x->target;
        y = y->target;
        type = fr__requalify(t, fr__is_same_type(x, y) ? x : fr__void_type(), x->space,
                             x->is_const || y->is_const, x->is_volatile || y->is_volatile);
        type = fr__pointer_to(t, type);
    } else {
        return false;
    }
    *a = fr__coerce(t, *a, type);
    *b = fr__coerce(t, *b, type);
    return true;
}
