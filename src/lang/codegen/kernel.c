/* A kernel's entry: its parameters from a launch's words, and the limits on what it may become. */
#include "lang/codegen/kernel.h"

#include "lang/codegen/state.h"

enum {
    /* What takes about as long as one instruction does in all the passes. */
    STEPS_AN_INSTRUCTION = 16,
    BYTES_AN_INSTRUCTION = 1024,
    /* Calls that emit nothing must not multiply without end either. */
    MOST_STEPS = STEPS_AN_INSTRUCTION * FR_MAX_INSTRUCTIONS,
    MOST_OPEN_REGIONS = 3 * FR_MAX_NESTING,
    /* Inlining stacks one function's nesting on another's. This leaves some of fr__translate's
     * stack for the work between two steps. */
    MOST_STACK_BYTES = 7 << 20,
    WORD_BYTES = sizeof(uint64_t),
};

void fr__refuse_large_kernel(fr_translation *t, fr_place place)
{
    fr__refuse_as(
        t, FR_ERROR_LIMIT, place,
        "the kernel is too large: with its functions inlined, the limit is %d instructions",
        FR_MAX_INSTRUCTIONS);
}

static _Noreturn void refuse_deep_kernel(fr_codegen *g)
{
    fr__refuse_as(g->t, FR_ERROR_LIMIT, g->state->place,
                  "the kernel is nested too deeply, with its functions inlined");
}

void fr__take_step(fr_codegen *g, fr_place place)
{
    struct fr_codegen_state *state = g->state;
    state->place = place;
    if (g->b->failed || state->tables->failed) fr__abandon(g->t, fr__no_memory());
    if (++state->steps > MOST_STEPS || g->b->count > FR_MAX_INSTRUCTIONS)
        fr__refuse_large_kernel(g->t, place);
    if (state->stack_base > (uintptr_t)__builtin_frame_address(0) + MOST_STACK_BYTES)
        refuse_deep_kernel(g);
}

fr_value fr__open_region(fr_codegen *g, fr_op op, fr_value condition)
{
    if (++g->state->open_regions > MOST_OPEN_REGIONS) refuse_deep_kernel(g);
    return fr__ir_open(g->b, op, condition);
}

fr_value fr__open_repeat(fr_codegen *g, uint16_t unroll)
{
    if (++g->state->open_regions > MOST_OPEN_REGIONS) refuse_deep_kernel(g);
    return fr__ir_repeat(g->b, unroll);
}

void fr__end_region(fr_codegen *g)
{
    g->state->open_regions--;
    fr__ir_end(g->b);
}

void fr__require_supported(fr_codegen *g, const fr_type *type, fr_place place)
{
    if (type->dtype != FR_FLOAT64 || !g->variant->program->lacks_float64) return;
    fr__refuse_as(g->t, FR_ERROR_UNSUPPORTED, place,
                  "kernel '%s' uses double, and the device has no float64",
                  g->variant->program->name);
}

uint32_t fr__add_site(fr_codegen *g, fr_site site)
{
    FR_PUSH(g->t, g->variant->sites, g->variant->site_count, site);
    return g->variant->site_count - 1;
}

static fr_value buffer_of_argument(fr_codegen *g, const fr_variable *parameter, size_t index)
{
    const fr_custom_program *program = g->variant->program;
    fr_parameter_kind kind = program->parameters[index].kind;
    if (kind == FR_PARAMETER_LOCAL)
        return fr__add_local_buffer(g, parameter, g->request->local_bytes[index]);
    fr_label label = {parameter->name, (int)index, .space = (int)parameter->type->target->space,
                      .is_read_only = kind == FR_PARAMETER_INPUT};
    return fr__add_buffer(g, (fr_instruction){FR_OP_BUFFER, .bits = program->first_words[index]},
                          label);
}

static fr_operand pointer_argument(fr_codegen *g, const fr_variable *parameter, size_t index)
{
    fr_value reference = fr__reference_to(g, buffer_of_argument(g, parameter, index));
    return (fr_operand){parameter->type, .reference = reference,
                        .offset = fr__ir_integer(g->b, FR_INT64, 0)};
}

/* The number at this byte of the argument that begins at `first_word`. */
static fr_value part_of_argument(fr_codegen *g, uint32_t first_word, int64_t byte, fr_dtype dtype)
{
    fr_value word = fr__ir_word(g->b, FR_UINT64, first_word + (uint32_t)(byte / WORD_BYTES));
    return fr__part_of_word(g->b, word, byte % WORD_BYTES, dtype);
}

static fr_operand number_argument(fr_codegen *g, const fr_type *type, uint32_t first_word)
{
    fr_operand value = {.type = type};
    if (type->kind == FR_TYPE_SCALAR && type->dtype != FR_BOOL) {
        value.lanes[0] = fr__ir_word(g->b, type->dtype, first_word);
        return value;
    }
    for (int lane = 0; lane < type->lanes; lane++) {
        int64_t byte = lane * fr__dtypes[type->dtype].size;
        value.lanes[lane] = part_of_argument(g, first_word, byte, type->dtype);
    }
    return value;
}

static void bind_record(fr_codegen *g, const fr_variable *parameter, uint32_t first_word)
{
    fr_object record = fr__variable_object(g, parameter);
    int64_t bytes = fr__size_of(parameter->type);
    for (int64_t byte = 0, width; byte < bytes; byte += width) {
        width = fr__scalar_size_at(g, parameter->type, byte);
        fr_operand piece = {.type = fr__number_type(fr__unsigned_of_size(width), 1)};
        piece.lanes[0] = part_of_argument(g, first_word, byte, piece.type->dtype);
        fr_object target = fr__object_within(g, &record, piece.type, byte);
        fr__store_object(g, &target, &piece, parameter->place);
    }
}

static void bind_parameter(fr_codegen *g, const fr_variable *parameter, size_t index)
{
    const fr_type *type = parameter->type;
    uint32_t first_word = g->variant->program->first_words[index];
    bool is_pointer = type->kind == FR_TYPE_POINTER;
    fr__take_step(g, parameter->place);
    fr__require_supported(g, is_pointer ? type->target : type, parameter->place);
    if (type->kind == FR_TYPE_RECORD) {
        bind_record(g, parameter, first_word);
        return;
    }
    fr_operand value =
        is_pointer ? pointer_argument(g, parameter, index) : number_argument(g, type, first_word);
    fr__bind_variable(g, parameter, &value);
}

/* Whether this item lies within the grid; 0 if all do. */
static fr_value is_within_grid(fr_codegen *g)
{
    fr_value is_within = 0;
    for (int d = 0; g->request->is_ragged && d < g->request->dimensions; d++) {
        if (g->request->group[d] == 1) continue;
        fr_value id = fr__global_id(g, d), size = fr__global_size(g, d);
        is_within = fr__ir_both(g->b, is_within, fr__ir_binary(g->b, FR_OP_LT, id, size));
    }
    return is_within;
}

int64_t fr__generate_kernel(fr_codegen *g, fr_text *tables)
{
    fr_custom_variant *variant = g->variant;
    const fr_function_tree *kernel = variant->program->function;
    g->state = FR_ALLOT(g->t, struct fr_codegen_state, 1);
    *g->state = (struct fr_codegen_state){
        .place = kernel->place,
        .stack_base = (uintptr_t)__builtin_frame_address(0),
        .homes = FR_ALLOT(g->t, struct fr_home *, variant->program->variable_count),
        .tables = tables,
    };
    fr__add_site(g, (fr_site){.place = kernel->place});
    while (variant->label_count <= FR_NULL_LABEL)
        FR_PUSH(g->t, variant->labels, variant->label_count, (fr_label){"", .parameter = -1});

    fr_value is_within = is_within_grid(g);
    if (is_within) fr__open_region(g, FR_OP_IF, is_within);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        bind_parameter(g, kernel->parameters[i], i);
    fr__generate_body(g, kernel);
    if (is_within) fr__end_region(g);
    fr__take_step(g, kernel->place);
    size_t bytes = variant->program->variable_count * sizeof *g->state->homes + tables->length;
    return g->b->count + g->state->steps / STEPS_AN_INSTRUCTION +
           (int64_t)(bytes / BYTES_AN_INSTRUCTION);
}
