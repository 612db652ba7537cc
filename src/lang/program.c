/* A source to a program: finding its kernel, and describing that kernel's parameters. */
#include "lang/program.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "lang/native.h"
#include "lang/tree.h"
#include "lang/variant.h"

enum { MOST_NAMES_SHOWN = 32, MOST_LISTED_INSTRUCTIONS = 8 * FR_MAX_INSTRUCTIONS };

typedef struct {
    const fr_source *source;
    const char *name;
    fr_custom_program *program;
    fr_text *names;
    int64_t effort; /* Of its trials. */
} request;

static const fr_module *parse_source(fr_translation *t, const fr_source *source)
{
    return fr__parse(t, fr__preprocess(t, source));
}

static const char *spell_kernels(fr_translation *t, const fr_module *module)
{
    const char *names = "";
    for (size_t i = 0; i < module->kernel_count; i++) {
        if (i == MOST_NAMES_SHOWN)
            return fr__format(t, "%s and %zu more", names, module->kernel_count - i);
        names = fr__format(t, "%s%s%s", names, i ? ", " : "",
                           fr__quoted(module->kernels[i]->name).text);
    }
    return names;
}

static const fr_function_tree *find_kernel(fr_translation *t, const fr_module *module,
                                           const char *name)
{
    if (!name && module->kernel_count == 1) return module->kernels[0];
    for (size_t i = 0; name && i < module->kernel_count; i++)
        if (strcmp(module->kernels[i]->name, name) == 0) return module->kernels[i];
    if (!module->kernel_count)
        fr__abandon(t, fr__error(FR_ERROR_ARGUMENT, "the source has no kernel; one is a function "
                                                    "that is declared 'kernel void'"));
    const char *names = spell_kernels(t, module);
    if (!name)
        fr__abandon(t, fr__error(FR_ERROR_ARGUMENT, "name one of the source's kernels: %s", names));
    fr__abandon(t, fr__error(FR_ERROR_ARGUMENT, "the source has no kernel %s, only %s",
                             fr__quoted(name).text, names));
}

static fr_parameter_kind kind_of_parameter(const fr_type *type)
{
    if (type->kind != FR_TYPE_POINTER) return FR_PARAMETER_VALUE;
    if (type->target->space == FR_SPACE_LOCAL) return FR_PARAMETER_LOCAL;
    bool is_read_only = type->target->is_const || type->target->space == FR_SPACE_CONSTANT;
    return is_read_only ? FR_PARAMETER_INPUT : FR_PARAMETER_OUTPUT;
}

static fr_parameter_info describe_parameter(fr_translation *t, const fr_variable *parameter)
{
    const fr_type *type = parameter->type;
    const fr_type *held = type->kind == FR_TYPE_POINTER ? type->target : type, *element = held;
    while (element->kind == FR_TYPE_ARRAY)
        element = element->target;
    return (fr_parameter_info){
        .kind = kind_of_parameter(type),
        .name = parameter->name,
        .type = fr__spell_type(t, type),
        .dtype = element->dtype,
        .lanes = (uint32_t)fr__greater(element->lanes, 1),
        .bytes = held->kind == FR_TYPE_VOID ? 1 : (uint64_t)fr__size_of(held),
    };
}

static uint64_t words_of(const fr_parameter_info *parameter)
{
    switch (parameter->kind) {
    case FR_PARAMETER_LOCAL: return 0;
    case FR_PARAMETER_VALUE: return (parameter->bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    default: return 2;
    }
}

/* A native kernel has no place. */
static fr_place place_of(const fr_custom_program *program)
{
    return program->function ? program->function->place : (fr_place){0};
}

static void check_required_group(fr_translation *t, const fr_custom_program *program)
{
    const uint32_t *group = program->required_group;
    if ((double)group[0] * group[1] * group[2] <= FR_MAX_GROUP_ITEMS) return;
    fr__refuse_as(t, FR_ERROR_LIMIT, place_of(program),
                  "reqd_work_group_size(%u, %u, %u) has more work-items than the limit of %d",
                  group[0], group[1], group[2], FR_MAX_GROUP_ITEMS);
}

static void assign_words(fr_translation *t, fr_custom_program *program)
{
    uint64_t count = FR_WORD_PARAMETERS;
    program->first_words = FR_ALLOT(t, uint32_t, program->parameter_count);
    for (size_t i = 0; i < program->parameter_count && count <= FR_MAX_ARGUMENTS; i++) {
        program->first_words[i] = (uint32_t)count;
        count += words_of(&program->parameters[i]);
    }
    program->word_count = (uint32_t)count;
    if (count <= FR_MAX_ARGUMENTS && program->parameter_count <= FR_MAX_ARGUMENTS) return;
    fr__refuse_as(t, FR_ERROR_LIMIT, place_of(program),
                  "the parameters of kernel %s take more than %d bytes, with 16 for each array",
                  fr__quoted(program->name).text,
                  (FR_MAX_ARGUMENTS - FR_WORD_PARAMETERS) * (int)sizeof(uint64_t));
}

static void describe_kernel(fr_translation *t, request *r, const fr_module *module,
                            const fr_function_tree *kernel, fr_custom_program *program)
{
    const fr_source *source = r->source;
    *program = (fr_custom_program){
        .name = kernel->name,
        .is_checked = !source->options.unchecked,
        .parameters = FR_ALLOT(t, fr_parameter_info, kernel->parameter_count),
        .parameter_count = kernel->parameter_count,
        .function = kernel,
        .variable_count = module->variable_count,
        .lacks_float64 = source->lacks_float64,
    };
    memcpy(program->required_group, kernel->required_group, sizeof program->required_group);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        program->parameters[i] = describe_parameter(t, kernel->parameters[i]);
    assign_words(t, program);
    check_required_group(t, program);
    fr_error *error = fr__lower_on_trial(program, &r->effort);
    if (error) fr__abandon(t, error);
}

static void read_portable(fr_translation *t, void *context)
{
    request *r = context;
    const fr_module *module = parse_source(t, r->source);
    describe_kernel(t, r, module, find_kernel(t, module, r->name), r->program);
}

static void read_native(fr_translation *t, void *context)
{
    const request *r = context;
    r->program->language = r->source->options.language;
    r->program->cooperates = true;
    fr__scan_native(t, r->source, r->name, r->program);
    assign_words(t, r->program);
    check_required_group(t, r->program);
}

fr_error *fr__program_create(const fr_source *source, const char *name, fr_custom_program **program)
{
    *program = NULL;
    request r = {source, name, .program = fr__alloc_zeroed(1, sizeof *r.program)};
    if (!r.program) return fr__no_memory();
    bool is_portable = source->options.language == FR_LANGUAGE_PORTABLE;
    fr_translation t = {0};
    fr_error *error = fr__translate(&t, is_portable ? read_portable : read_native, &r);
    r.program->arena = t.arena;
    if (error)
        fr__program_free(r.program);
    else
        *program = r.program;
    return error;
}

void fr__program_free(fr_custom_program *program)
{
    if (!program) return;
    fr__text_free(&program->native);
    fr__arena_free(&program->arena);
    fr__free(program);
}

static void list_kernels(fr_translation *t, void *context)
{
    request *r = context;
    const fr_module *module = parse_source(t, r->source);
    for (size_t i = 0; i < module->kernel_count; i++) {
        if (r->effort > MOST_LISTED_INSTRUCTIONS)
            fr__refuse_as(t, FR_ERROR_LIMIT, module->kernels[i]->place,
                          "the source's kernels are too large to verify all at once: the limit is "
                          "%d instructions; create each by its name",
                          MOST_LISTED_INSTRUCTIONS);
        fr_custom_program program;
        describe_kernel(t, r, module, module->kernels[i], &program);
        fr__text_printf(r->names, "%s\n", program.name);
    }
}

fr_error *fr__list_kernels(const fr_source *source, fr_text *names)
{
    if (source->options.language != FR_LANGUAGE_PORTABLE)
        return fr__error(FR_ERROR_UNSUPPORTED, "only a portable source's kernels can be listed");
    fr_translation t = {0};
    fr_error *error = fr__translate(&t, list_kernels, &(request){source, .names = names});
    fr__arena_free(&t.arena);
    return !error && names->failed ? fr__no_memory() : error;
}
