/* Objects: finding the one that an expression names, and loading and storing it. */
#include "lang/codegen/state.h"

fr_object fr__object_at(const fr_type *type, fr_location location)
{
    /* A vector of 3 is moved with its padding, so as to take one access. */
    fr_object object = {type, FR_IN_MEMORY, .part_count = type->lanes == 3 ? 4 : type->lanes,
                        .location = location};
    for (int i = 0; i < object.part_count; i++)
        object.parts[i] = (fr_value)i + 1;
    return object;
}

fr_object fr__object_of_values(const fr_operand *value)
{
    fr_object object = {value->type, FR_IN_VALUES, .part_count = fr__part_count_of(value->type)};
    memcpy(object.parts, value->lanes, (size_t)object.part_count * sizeof(fr_value));
    return object;
}

fr_object fr__object_within(fr_codegen *g, const fr_object *whole, const fr_type *type,
                            int64_t offset)
{
    fr_location location = whole->location;
    location.offset = fr__ir_with(g->b, FR_OP_ADD, location.offset, offset);
    location.alignment = fr__pow2_factor(offset, location.alignment);
    location.is_volatile |= type->is_volatile;
    return fr__object_at(type, location);
}

static fr_object object_through(const fr_operand *pointer, const fr_type *target)
{
    return fr__object_at(target, fr__location_of(pointer, target));
}

static void pick_lanes(fr_object *object, const fr_type *type, const uint8_t *picks)
{
    fr_value parts[FR_MAX_LANES] = {0};
    for (int i = 0; i < type->lanes; i++)
        parts[i] = object->parts[picks[i]];
    memcpy(object->parts, parts, sizeof parts);
    object->part_count = type->lanes;
    object->type = type;
}

/* values[lane], or the first if there is none such. */
static fr_value value_at_lane(fr_ir_builder *b, const fr_value *values, int count, fr_value lane)
{
    fr_value chosen = values[0];
    for (int i = 1; i < count; i++)
        chosen = fr__ir_select(b, fr__ir_with(b, FR_OP_EQ, lane, i), values[i], chosen);
    return chosen;
}

static void choose_lane(fr_codegen *g, fr_object *object, const fr_type *type, fr_value lane)
{
    if (object->residence != FR_IN_MEMORY) {
        object->type = type;
        object->chosen_lane = lane;
        return;
    }
    fr_location location = object->location;
    int64_t size = fr__size_of(type);
    fr_value offsets[FR_MAX_LANES] = {0};
    for (int i = 0; i < object->type->lanes; i++)
        offsets[i] = fr__ir_integer(g->b, FR_INT64, (fr__greater(object->parts[i], 1) - 1) * size);
    fr_value offset = value_at_lane(g->b, offsets, object->type->lanes, lane);
    location.offset = fr__ir_binary(g->b, FR_OP_ADD, location.offset, offset);
    location.alignment = fr__lesser(location.alignment, size);
    *object = fr__object_at(type, location);
}

static fr_object copy_to_temporary(fr_codegen *g, const fr_object *record, fr_place place)
{
    fr_object copy = fr__temporary_object(g, record->type, false);
    fr__copy_memory(g, &copy.location, &record->location, record->type, place);
    return copy;
}

static FR_OWN_FRAME fr_object object_of_value(fr_codegen *g, const fr_expr *expr)
{
    fr_operand value = fr__generate_value(g, expr);
    if (value.type->kind != FR_TYPE_RECORD) return fr__object_of_values(&value);
    /* The types of a value's members say that they are private. */
    fr_object record = object_through(&value, value.type);
    if (record.location.space == FR_SPACE_PRIVATE) return record;
    return copy_to_temporary(g, &record, expr->place);
}

static FR_OWN_FRAME fr_object dereference(fr_codegen *g, const fr_expr *expr)
{
    fr_operand pointer = fr__generate_value(g, expr->left);
    return object_through(&pointer, expr->type);
}

static FR_OWN_FRAME fr_object part_of_object(fr_codegen *g, const fr_expr *expr)
{
    fr_object object = fr__generate_object(g, expr->left);
    if (expr->kind == FR_EXPR_MEMBER)
        return fr__object_within(g, &object, expr->type, expr->offset);
    if (expr->kind == FR_EXPR_SWIZZLE)
        pick_lanes(&object, expr->type, expr->picks);
    else
        choose_lane(g, &object, expr->type, fr__generate_value(g, expr->right).lanes[0]);
    return object;
}

fr_object fr__generate_object(fr_codegen *g, const fr_expr *expr)
{
    fr__take_step(g, expr->place);
    switch (expr->kind) {
    case FR_EXPR_TEMPORARY:
        fr__declare_variable(g, expr->variable, expr->initialiser);
        return fr__variable_object(g, expr->variable);
    case FR_EXPR_VARIABLE: return fr__variable_object(g, expr->variable);
    case FR_EXPR_DEREFERENCE: return dereference(g, expr);
    case FR_EXPR_MEMBER:
    case FR_EXPR_SWIZZLE:
    case FR_EXPR_LANE: return part_of_object(g, expr);
    default: return object_of_value(g, expr);
    }
}

/* ---- Pointers in memory. */

static void require_private_pointers(fr_codegen *g, const fr_object *object, fr_place place)
{
    const fr_type *type = object->type;
    bool holds_pointer = type->kind == FR_TYPE_POINTER ||
                         (type->kind == FR_TYPE_RECORD && type->record->holds_pointer);
    if (holds_pointer && object->location.space != FR_SPACE_PRIVATE)
        fr__refuse(g->t, place, "a pointer cannot be kept in %s memory, only in private memory",
                   fr__space_name(object->location.space));
}

/* An offset that does not fit becomes the nearest that does, which is still outside any buffer. */
static fr_value pack_pointer(fr_ir_builder *b, const fr_operand *pointer)
{
    int64_t most = INT64_MAX >> FR_REFERENCE_BITS;
    fr_value offset = fr__ir_with(b, FR_OP_MIN, pointer->offset, most);
    offset = fr__ir_with(b, FR_OP_MAX, offset, -most - 1);
    offset = fr__ir_with(b, FR_OP_SHL, offset, FR_REFERENCE_BITS);
    return fr__ir_binary(b, FR_OP_OR, offset, fr__ir_cast(b, FR_INT64, pointer->reference));
}

static void unpack_pointer(fr_ir_builder *b, fr_value packed, fr_operand *pointer)
{
    fr_value low = fr__ir_cast(b, FR_INT32, packed);
    pointer->reference = fr__ir_with(b, FR_OP_AND, low, (1 << FR_REFERENCE_BITS) - 1);
    pointer->offset = fr__ir_with(b, FR_OP_SHR, packed, FR_REFERENCE_BITS);
}

/* ---- Loads and stores. */

static unsigned lanes_in_memory(const fr_object *object)
{
    unsigned mask = 0;
    for (int i = 0; i < object->part_count; i++)
        mask |= 1u << object->parts[i] >> 1;
    return mask;
}

static fr_operand load_from_memory(fr_codegen *g, const fr_object *object, fr_place place)
{
    const fr_type *type = object->type;
    fr_operand value = {.type = type};
    fr_value lanes[FR_MAX_LANES] = {0};
    require_private_pointers(g, object, place);
    if (type->kind == FR_TYPE_RECORD) {
        bool is_aligned =
            object->location.alignment >= fr__lesser(fr__alignment_of(type), FR_MAX_ACCESS_BYTES);
        fr_object record = is_aligned ? *object : copy_to_temporary(g, object, place);
        return (fr_operand){record.type, .reference = record.location.reference,
                            .offset = record.location.offset};
    }
    if (type->kind == FR_TYPE_POINTER) {
        fr__read_numbers(g, &object->location, FR_INT64, 1, lanes, place);
        unpack_pointer(g->b, lanes[0], &value);
    } else if (fr__is_number_type(type)) {
        fr__read_numbers(g, &object->location, type->dtype, lanes_in_memory(object), lanes, place);
        for (int i = 0; i < type->lanes; i++) {
            fr_value part = object->parts[i];
            value.lanes[i] = part ? lanes[part - 1] : fr__ir_constant(g->b, type->dtype, 0);
        }
    }
    return value;
}

static void store_in_memory(fr_codegen *g, const fr_object *object, const fr_operand *value,
                            fr_place place)
{
    const fr_type *type = object->type;
    fr_value lanes[FR_MAX_LANES] = {0};
    require_private_pointers(g, object, place);
    if (type->kind == FR_TYPE_RECORD) {
        fr_location from = fr__location_of(value, value->type);
        fr__copy_memory(g, &object->location, &from, type, place);
    } else if (type->kind == FR_TYPE_POINTER) {
        lanes[0] = pack_pointer(g->b, value);
        fr__write_numbers(g, &object->location, FR_INT64, 1, lanes, place);
    } else {
        for (int i = 0; i < object->part_count; i++) {
            if (!object->parts[i]) continue;
            lanes[object->parts[i] - 1] =
                i < type->lanes ? value->lanes[i] : fr__ir_constant(g->b, type->dtype, 0);
        }
        fr__write_numbers(g, &object->location, type->dtype, lanes_in_memory(object), lanes, place);
    }
}

FR_OWN_FRAME fr_operand fr__load_object(fr_codegen *g, const fr_object *object, fr_place place)
{
    if (object->residence == FR_IN_MEMORY) return load_from_memory(g, object, place);
    fr_operand value = {.type = object->type};
    for (int i = 0; i < object->part_count; i++) {
        fr_value part = object->parts[i];
        if (!part)
            value.lanes[i] = fr__ir_constant(g->b, object->type->dtype, 0);
        else
            value.lanes[i] = object->residence == FR_IN_CELLS ? fr__ir_get(g->b, part) : part;
    }
    if (object->chosen_lane)
        value.lanes[0] = value_at_lane(g->b, value.lanes, object->part_count, object->chosen_lane);
    return value;
}

FR_OWN_FRAME void fr__store_object(fr_codegen *g, fr_object *object, const fr_operand *value,
                                   fr_place place)
{
    fr_ir_builder *b = g->b;
    if (object->residence == FR_IN_MEMORY) {
        store_in_memory(g, object, value, place);
        return;
    }
    for (int i = 0; i < object->part_count; i++) {
        fr_value part = object->parts[i];
        if (object->residence == FR_IN_VALUES) {
            object->parts[i] = value->lanes[i];
        } else if (part && object->chosen_lane) {
            fr_value is_chosen = fr__ir_with(b, FR_OP_EQ, object->chosen_lane, i);
            fr__ir_set(b, part, fr__ir_select(b, is_chosen, value->lanes[0], fr__ir_get(b, part)));
        } else if (part) {
            fr__ir_set(b, part, value->lanes[i]);
        }
    }
}

fr_operand fr__load_through(fr_codegen *g, fr_operand pointer, fr_place place)
{
    fr_object object = object_through(&pointer, pointer.type->target);
    return fr__load_object(g, &object, place);
}

void fr__store_through(fr_codegen *g, fr_operand pointer, fr_operand value, fr_place place)
{
    fr_object object = object_through(&pointer, pointer.type->target);
    fr__store_object(g, &object, &value, place);
}
