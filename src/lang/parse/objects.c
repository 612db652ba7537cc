/* Expressions that name objects: their parts, their addresses, and whether they can be written. */
#include "lang/parse/check.h"

static bool is_in_vector(const fr_expr *expr)
{
    return expr->kind == FR_EXPR_SWIZZLE || expr->kind == FR_EXPR_LANE;
}

/* What `expr` is a part of, or else itself. */
static const fr_expr *whole_of(const fr_expr *expr)
{
    while (!expr->is_only_read && (expr->kind == FR_EXPR_MEMBER || is_in_vector(expr)))
        expr = expr->left;
    return expr;
}

static bool is_object(const fr_expr *expr)
{
    expr = whole_of(expr);
    return !expr->is_only_read && (expr->variable || expr->kind == FR_EXPR_DEREFERENCE);
}

const fr_expr *fr__take_address(fr_translation *t, const fr_expr *object, const fr_type *target,
                                fr_place place)
{
    const fr_expr *whole = object;
    while (whole->kind == FR_EXPR_MEMBER)
        whole = whole->left;
    if (whole->variable) whole->variable->is_addressed = true;
    return fr__wrap_expr(t, FR_EXPR_ADDRESS, fr__pointer_to(t, target), object, place);
}

const fr_expr *fr__check_address(fr_translation *t, const fr_expr *object, fr_place place)
{
    if (!is_object(object))
        fr__refuse(t, place, "cannot take the address of an rvalue of type '%s'",
                   fr__spell_value_type(t, object->type));
    if (is_in_vector(object)) fr__refuse(t, place, "address of vector element requested");
    fr__check_type_depth(t, object->type, place);
    return fr__take_address(t, object, object->type, place);
}

const fr_expr *fr__check_dereference(fr_translation *t, const fr_expr *pointer, fr_place place)
{
    const fr_expr *value = fr__value_of(t, pointer);
    if (value->type->kind != FR_TYPE_POINTER || value->type->target->kind == FR_TYPE_VOID)
        fr__refuse(t, place, "indirection requires a pointer to an object ('%s' invalid)",
                   fr__spell_value_type(t, value->type));
    return fr__wrap_expr(t, FR_EXPR_DEREFERENCE, value->type->target, value, place);
}

const fr_expr *fr__check_subscript(fr_translation *t, const fr_expr *base, const fr_expr *index,
                                   fr_place place)
{
    bool is_reversed = !base->type->target && index->type->target; /* As in 2[array]. */
    if (!is_reversed && !base->type->target && base->type->kind != FR_TYPE_VECTOR)
        fr__refuse(t, place, "subscripted value is not an array, pointer, or vector");
    if (!fr__is_integer_type((is_reversed ? base : index)->type))
        fr__refuse(t, place, "array subscript is not an integer");
    if (base->type->kind == FR_TYPE_VECTOR) return fr__check_lane(t, base, index, place);
    fr_operator add = {FR_EXPR_BINARY, FR_OP_ADD, .place = place};
    return fr__check_dereference(t, fr__check_binary(t, add, base, index), base->place);
}

const fr_field *fr__find_field(fr_translation *t, const fr_record *record, const fr_name *name)
{
    int number = *fr__note_about(t, record, (uintptr_t)name);
    return number ? &record->fields[number - 1] : NULL;
}

const fr_expr *fr__check_member(fr_translation *t, const fr_expr *whole, const fr_token *name)
{
    const fr_type *type = whole->type;
    if (type->kind == FR_TYPE_VECTOR) return fr__check_swizzle(t, whole, name);
    if (type->kind == FR_TYPE_POINTER)
        fr__refuse(t, name->place, "member reference type '%s' is a pointer; did you mean '->'?",
                   fr__spell_value_type(t, type));
    if (type->kind != FR_TYPE_RECORD)
        fr__refuse(t, name->place, "member reference base type '%s' is not a structure or union",
                   fr__spell_value_type(t, type));
    if (!type->record->is_complete)
        fr__refuse(t, name->place, "incomplete definition of type '%s'", type->record->name);
    fr_expr *member = fr__new_expr(t, FR_EXPR_MEMBER, type, name->place);
    member->left = whole;
    const fr_field *field;
    do {
        field = fr__find_field(t, member->type->record, name->name);
        if (!field)
            fr__refuse(t, name->place, "no member named '%s' in '%s'", name->name->text,
                       type->record->name);
        member->offset += field->offset;
        member->type = fr__part_type(t, field->type, member->type);
    } while (!field->name);
    return fr__finish_expr(t, member);
}

static bool repeats_a_lane(const fr_expr *swizzle)
{
    unsigned seen = 0;
    for (int i = 0; i < swizzle->type->lanes; i++)
        seen |= 1u << swizzle->picks[i];
    return __builtin_popcount(seen) != swizzle->type->lanes;
}

void fr__check_writable(fr_translation *t, const fr_expr *object, fr_place place)
{
    const fr_type *type = object->type;
    if (!is_object(object)) fr__refuse(t, place, "expression is not assignable");
    if (type->kind == FR_TYPE_ARRAY)
        fr__refuse(t, place, "array type '%s' is not assignable", fr__spell_type(t, type));
    if (type->is_const || type->space == FR_SPACE_CONSTANT) {
        if (object->kind == FR_EXPR_VARIABLE)
            fr__refuse(t, place, "cannot assign to variable '%s' with read-only type '%s'",
                       object->variable->name, fr__spell_type(t, type));
        fr__refuse(t, place, "cannot assign to a location with read-only type '%s'",
                   fr__spell_type(t, type));
    }
    if (type->record && type->record->holds_const)
        fr__refuse(t, place, "cannot assign to '%s', which has a const-qualified member",
                   type->record->name);
    for (const fr_expr *part = object; is_in_vector(part); part = part->left)
        if (part->kind == FR_EXPR_SWIZZLE && repeats_a_lane(part))
            fr__refuse(t, place, "vector is not assignable (contains duplicate components)");
    fr__check_access(t, object, "storing");
}
