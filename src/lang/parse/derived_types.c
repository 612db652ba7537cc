/* Types that are made from others, and the limits on them. */
#include "lang/parse/check.h"

static fr_type *copy_type(fr_translation *t, const fr_type *type)
{
    fr_type *copy = FR_ALLOT(t, fr_type, 1);
    *copy = *type;
    return copy;
}

const fr_type *fr__requalify(fr_translation *t, const fr_type *type, fr_address_space space,
                             bool is_const, bool is_volatile)
{
    if (type->space == space && type->is_const == is_const && type->is_volatile == is_volatile)
        return type;
    fr_type *copy = copy_type(t, type);
    copy->space = space;
    copy->is_const = is_const;
    copy->is_volatile = is_volatile;
    if (type->kind == FR_TYPE_ARRAY)
        copy->target = fr__requalify(t, type->target, space, is_const, is_volatile);
    return copy;
}

const fr_type *fr__unqualified(fr_translation *t, const fr_type *type)
{
    if (fr__is_number_type(type)) return fr__number_type(type->dtype, type->lanes);
    return fr__requalify(t, type, FR_SPACE_PRIVATE, false, false);
}

const fr_type *fr__realign(fr_translation *t, const fr_type *type, int64_t alignment)
{
    if (fr__alignment_of(type) == alignment) return type;
    fr_type *copy = copy_type(t, type);
    copy->alignment = (uint16_t)alignment;
    if (type->kind == FR_TYPE_ARRAY && fr__alignment_of(type->target) > alignment)
        copy->target = fr__realign(t, type->target, alignment);
    return copy;
}

const fr_type *fr__part_type(fr_translation *t, const fr_type *part, const fr_type *whole)
{
    part = fr__realign(t, part, fr__lesser(fr__alignment_of(part), fr__alignment_of(whole)));
    return fr__requalify(t, part, whole->space, part->is_const || whole->is_const,
                         part->is_volatile || whole->is_volatile);
}

void fr__check_type_size(fr_translation *t, const char *what, bool fits, fr_place place)
{
    if (!fits)
        fr__refuse_as(t, FR_ERROR_LIMIT, place, "%s is larger than the limit of %d bytes", what,
                      FR_MAX_TYPE_BYTES);
}

int fr__check_type_depth(fr_translation *t, const fr_type *type, fr_place place)
{
    int depth = 0;
    for (; type->target; type = type->target)
        depth++;
    if (type->record) depth += type->record->depth;
    if (depth >= FR_MAX_NESTING)
        fr__refuse_as(t, FR_ERROR_LIMIT, place, "types are nested past the limit of %d",
                      FR_MAX_NESTING);
    return depth;
}

const fr_type *fr__array_of(fr_translation *t, const fr_type *element, int64_t length,
                            fr_place place)
{
    if (!fr__is_complete(element))
        fr__refuse(t, place, "array has incomplete element type '%s'",
                   fr__spell_value_type(t, element));
    fr__check_type_depth(t, element, place);
    int64_t most = FR_MAX_TYPE_BYTES / fr__greater(fr__size_of(element), 1);
    fr__check_type_size(t, "array", length <= most, place);
    return copy_type(t, &(fr_type){.kind = FR_TYPE_ARRAY,
                                   .target = element,
                                   .length = length,
                                   .space = element->space,
                                   .is_const = element->is_const,
                                   .is_volatile = element->is_volatile});
}

const fr_type *fr__innermost_element(const fr_type *type)
{
    while (type->kind == FR_TYPE_ARRAY)
        type = type->target;
    return type;
}

bool fr__is_complete(const fr_type *type)
{
    if (type->kind == FR_TYPE_RECORD) return type->record->is_complete;
    return type->kind != FR_TYPE_VOID && type->length >= 0;
}

bool fr__holds_pointer(const fr_type *type)
{
    type = fr__innermost_element(type);
    return type->kind == FR_TYPE_POINTER || (type->record && type->record->holds_pointer);
}

const char *fr__spell_value_type(fr_translation *t, const fr_type *type)
{
    return fr__spell_type(t, fr__unqualified(t, type));
}
