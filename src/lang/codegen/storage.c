/* Where variables and temporaries live. No function calls itself, so one home serves a variable in
 * every inlining of its function. */
#include "lang/codegen/state.h"

#include <inttypes.h>

typedef struct fr_home {
    fr_value buffer;
    fr_value cells[FR_MAX_LANES];
    bool is_declared_ahead;
} home;

typedef struct fr_temporary {
    struct fr_temporary *next;
    fr_value buffer;
    int64_t bytes;
} temporary;

fr_value fr__add_buffer(fr_codegen *g, fr_instruction buffer, fr_label label)
{
    buffer.type = FR_UINT8;
    buffer.label = g->variant->label_count;
    FR_PUSH(g->t, g->variant->labels, g->variant->label_count, label);
    return fr__ir_add(g->b, buffer);
}

fr_value fr__reference_to(fr_codegen *g, fr_value buffer)
{
    return fr__ir_add(g->b, (fr_instruction){FR_OP_REFERENCE, FR_INT32, .in = {buffer}});
}

static int64_t padded(int64_t bytes)
{
    return fr__ceil_div(bytes, FR_BUFFER_ALIGNMENT) * FR_BUFFER_ALIGNMENT;
}

static void reserve_private(fr_codegen *g, int64_t bytes, fr_place place)
{
    if (bytes > FR_MAX_PRIVATE_BYTES - g->state->private_bytes)
        fr__refuse_as(g->t, FR_ERROR_LIMIT, place,
                      "a work-item's arrays and structs take more than %d bytes of private memory",
                      FR_MAX_PRIVATE_BYTES);
    g->state->private_bytes += padded(bytes);
}

static fr_value add_private_buffer(fr_codegen *g, const char *name, int64_t bytes, fr_place place)
{
    reserve_private(g, bytes, place);
    return fr__add_buffer(g, (fr_instruction){FR_OP_PRIVATE_BUFFER, .bits = (uint64_t)bytes},
                          (fr_label){name, -1, bytes, .space = FR_SPACE_PRIVATE});
}

/* Its bytes are zeros, at `*contents` until the next table is added. */
static fr_value add_table(fr_codegen *g, const fr_variable *variable, char **contents)
{
    fr_text *tables = g->state->tables;
    int64_t bytes = fr__size_of(variable->type);
    fr_instruction table = {FR_OP_TABLE, .table_bytes = (uint32_t)bytes,
                            .table_start = (uint32_t)tables->length};
    *contents = fr__text_extend(tables, (size_t)padded(bytes));
    if (!*contents) fr__abandon(g->t, fr__no_memory());
    memset(*contents, 0, (size_t)padded(bytes));
    return fr__add_buffer(g, table,
                          (fr_label){variable->name, -1, bytes, (int)variable->type->space, true});
}

fr_value fr__add_local_buffer(fr_codegen *g, const fr_variable *variable, uint64_t bytes)
{
    if (bytes > INT32_MAX)
        fr__refuse_as(g->t, FR_ERROR_LIMIT, variable->place,
                      "'%s' takes %" PRIu64 " bytes of local memory, more than any device has",
                      variable->name, bytes);
    return fr__add_buffer(g, (fr_instruction){FR_OP_LOCAL_BUFFER, .bits = bytes},
                          (fr_label){variable->name, -1, (int64_t)bytes, .space = FR_SPACE_LOCAL});
}

static fr_value add_buffer_of(fr_codegen *g, const fr_variable *variable)
{
    int64_t bytes = fr__size_of(variable->type);
    if (variable->type->space == FR_SPACE_PRIVATE)
        return add_private_buffer(g, variable->name, bytes, variable->place);
    if (variable->type->space == FR_SPACE_LOCAL)
        return fr__add_local_buffer(g, variable, (uint64_t)bytes);
    char *contents;
    fr_value table = add_table(g, variable, &contents);
    memcpy(contents, variable->bytes, (size_t)bytes);
    return table;
}

static fr_object object_in(fr_codegen *g, fr_value buffer, const fr_type *type)
{
    fr_operand start = {.reference = fr__reference_to(g, buffer),
                        .offset = fr__ir_integer(g->b, FR_INT64, 0)};
    fr_location location = fr__location_of(&start, type);
    location.alignment = FR_BUFFER_ALIGNMENT;
    return fr__object_at(type, location);
}

static bool lives_in_cells(const fr_variable *variable)
{
    return variable->type->space == FR_SPACE_PRIVATE && !fr__is_aggregate(variable->type) &&
           !variable->is_addressed;
}

static home *home_of(fr_codegen *g, const fr_variable *variable)
{
    home **slot = &g->state->homes[variable->number];
    if (!*slot) *slot = FR_ALLOT(g->t, home, 1);
    return *slot;
}

static fr_operand zero_of(fr_codegen *g, const fr_type *type)
{
    fr_operand zero = {.type = type};
    if (type->kind == FR_TYPE_POINTER) {
        zero.reference = fr__ir_integer(g->b, FR_INT32, 0);
        zero.offset = fr__ir_integer(g->b, FR_INT64, 0);
    }
    for (int lane = 0; lane < type->lanes; lane++)
        zero.lanes[lane] = fr__ir_constant(g->b, type->dtype, 0);
    return zero;
}

static fr_object new_cells(fr_codegen *g, const fr_operand *initial)
{
    fr_object object = fr__object_of_values(initial);
    object.residence = FR_IN_CELLS;
    for (int i = 0; i < object.part_count; i++)
        object.parts[i] = fr__ir_variable(g->b, object.parts[i]);
    return object;
}

fr_object fr__variable_object(fr_codegen *g, const fr_variable *variable)
{
    home *at = home_of(g, variable);
    if (lives_in_cells(variable)) {
        fr_object object = fr__object_of_values(&(fr_operand){.type = variable->type});
        object.residence = FR_IN_CELLS;
        memcpy(object.parts, at->cells, sizeof at->cells);
        return object;
    }
    if (!at->buffer) at->buffer = add_buffer_of(g, variable);
    return object_in(g, at->buffer, variable->type);
}

FR_OWN_FRAME void fr__bind_variable(fr_codegen *g, const fr_variable *variable,
                                    const fr_operand *value)
{
    home *at = home_of(g, variable);
    if (lives_in_cells(variable) && !at->is_declared_ahead) {
        fr_object object = new_cells(g, value);
        memcpy(at->cells, object.parts, sizeof at->cells);
        return;
    }
    fr_object object = fr__variable_object(g, variable);
    fr__store_object(g, &object, value, variable->place);
}

void fr__declare_ahead(fr_codegen *g, const fr_variable *variable)
{
    if (!lives_in_cells(variable)) return;
    home *at = home_of(g, variable);
    at->is_declared_ahead = false;
    fr__declare_variable(g, variable, NULL);
    at->is_declared_ahead = true;
}

static bool leaves_gaps(const fr_initialiser *initialiser, int64_t bytes)
{
    int64_t end = 0;
    for (size_t i = 0; i < initialiser->count && initialiser->parts[i].offset == end; i++)
        end += fr__size_of(initialiser->parts[i].value->type);
    return end < bytes;
}

static bool is_fixed_array(fr_codegen *g, const fr_variable *variable,
                           const fr_initialiser *initialiser)
{
    const fr_type *element = variable->type;
    while (element->kind == FR_TYPE_ARRAY)
        element = element->target;
    if (element->kind != FR_TYPE_SCALAR || !element->is_const) return false;
    for (size_t i = 0; i < initialiser->count; i++) {
        fr__take_step(g, variable->place);
        if (initialiser->parts[i].value->kind != FR_EXPR_CONSTANT) return false;
    }
    return true;
}

/* All items share one copy of a const array of constants, instead of each filling its own. */
static void share_fixed_array(fr_codegen *g, const fr_variable *variable,
                              const fr_initialiser *initialiser)
{
    home *at = home_of(g, variable);
    if (at->buffer) return;
    reserve_private(g, fr__size_of(variable->type), variable->place);
    char *contents;
    at->buffer = add_table(g, variable, &contents);
    for (size_t i = 0; i < initialiser->count; i++) {
        const struct fr_initial_part *part = &initialiser->parts[i];
        memcpy(contents + part->offset, &part->value->bits, (size_t)fr__size_of(part->value->type));
    }
}

static void initialise_aggregate(fr_codegen *g, const fr_variable *variable,
                                 const fr_initialiser *initialiser)
{
    fr_object whole = fr__variable_object(g, variable);
    if (leaves_gaps(initialiser, fr__size_of(variable->type)))
        fr__copy_memory(g, &whole.location, NULL, variable->type, variable->place);
    for (size_t i = 0; i < initialiser->count; i++) {
        const struct fr_initial_part *part = &initialiser->parts[i];
        fr_operand value = fr__generate_value(g, part->value);
        fr_object target = fr__object_within(g, &whole, value.type, part->offset);
        fr__store_object(g, &target, &value, part->value->place);
    }
}

void fr__declare_variable(fr_codegen *g, const fr_variable *variable,
                          const fr_initialiser *initialiser)
{
    if (fr__is_aggregate(variable->type)) {
        if (initialiser && is_fixed_array(g, variable, initialiser))
            share_fixed_array(g, variable, initialiser);
        else if (initialiser)
            initialise_aggregate(g, variable, initialiser);
        return;
    }
    /* Even with an initialiser, since that may name the variable. */
    fr_operand value = zero_of(g, variable->type);
    fr__bind_variable(g, variable, &value);
    if (!initialiser || !initialiser->count) return;
    value = fr__generate_value(g, initialiser->parts[0].value);
    fr__bind_variable(g, variable, &value);
}

static fr_value take_temporary_buffer(fr_codegen *g, int64_t bytes)
{
    struct fr_codegen_state *state = g->state;
    temporary **link = &state->spare;
    for (; *link && (*link)->bytes != bytes; link = &(*link)->next)
        fr__take_step(g, state->place);
    temporary *found = *link;
    if (found) {
        *link = found->next;
    } else {
        found = FR_ALLOT(g->t, temporary, 1);
        found->buffer = add_private_buffer(g, "a temporary", bytes, state->place);
        found->bytes = bytes;
    }
    found->next = state->taken;
    state->taken = found;
    return found->buffer;
}

fr_object fr__temporary_object(fr_codegen *g, const fr_type *type, bool is_set_within)
{
    if (type->kind == FR_TYPE_RECORD) {
        fr_type *plain = FR_ALLOT(g->t, fr_type, 1);
        *plain = (fr_type){FR_TYPE_RECORD, .record = type->record};
        return object_in(g, take_temporary_buffer(g, fr__size_of(type)), plain);
    }
    fr_operand initial = zero_of(g, type);
    if (!is_set_within) return fr__object_of_values(&initial);
    /* Null would count as one of the things that it can point to. */
    if (type->kind == FR_TYPE_POINTER)
        initial.reference = fr__ir_integer(g->b, FR_INT32, FR_UNSET_REFERENCE);
    return new_cells(g, &initial);
}

void fr__release_temporaries(fr_codegen *g, const temporary *mark)
{
    struct fr_codegen_state *state = g->state;
    while (state->taken != mark) {
        temporary *released = state->taken;
        state->taken = released->next;
        released->next = state->spare;
        state->spare = released;
    }
}
