#include "lang/native.h"

#include "base/utf8.h"
#include "lang/preprocess/lexer.h"

/* Aliases are counted in all, since each may name many more. */
enum { MAX_ALIASES = 8, MAX_TYPE_WORDS = 16 };

typedef struct {
    fr_translation *t;
    const fr_token *tokens;
    bool is_cuda;
} scanner;

static bool is_one_of(const fr_token *token, const char *word, const char *other)
{
    return fr__is_spelled(token, word) || fr__is_spelled(token, other);
}

/* What follows the bracket that closes the one at `at`; or the END. */
static const fr_token *after_brackets(const fr_token *at)
{
    int64_t depth = 0;
    for (; at->kind != FR_TOKEN_END; at++) {
        depth += is_one_of(at, "(", "{") - is_one_of(at, ")", "}");
        if (depth == 0) return at + 1;
    }
    return at;
}

/* ---- Types. */

/* A name that a typedef declares gets, as its `keyword`, the position of that typedef's first word.
 */
static void note_aliases(const scanner *s)
{
    const fr_token *start = NULL;
    for (const fr_token *at = s->tokens; at->kind != FR_TOKEN_END; at++) {
        if (fr__is_spelled(at, "typedef")) start = at + 1;
        if (fr__is_spelled(at, ";") && start && at - start > 1 && at - start <= MAX_TYPE_WORDS)
            at[-1].name->keyword = (int)(start - s->tokens);
        if (is_one_of(at, ";", "{")) start = NULL;
    }
}

typedef struct {
    fr_dtype dtype;
    uint32_t lanes;
    int pointers, aliases;
    bool is_unsigned, is_const, is_local, is_unknown;
} declared_type;

static const struct {
    const char *name;
    fr_dtype dtype;
    bool has_vectors;
} type_names[] = {
    {"char", FR_INT8, true},
    {"uchar", FR_UINT8, true},
    {"short", FR_INT16, true},
    {"ushort", FR_UINT16, true},
    {"int", FR_INT32, true},
    {"uint", FR_UINT32, true},
    {"long", FR_INT64, true},
    {"ulong", FR_UINT64, true},
    {"longlong", FR_INT64, true},
    {"ulonglong", FR_UINT64, true},
    {"float", FR_FLOAT32, true},
    {"double", FR_FLOAT64, true},
    {"half", FR_FLOAT16, true},
    {"__half", FR_FLOAT16, true},
    {"__nv_bfloat16", FR_BFLOAT16, true},
    {"bool", FR_BOOL, false},
    {"size_t", FR_UINT64, false},
    {"ptrdiff_t", FR_INT64, false},
    {"int8_t", FR_INT8, false},
    {"uint8_t", FR_UINT8, false},
    {"int16_t", FR_INT16, false},
    {"uint16_t", FR_UINT16, false},
    {"int32_t", FR_INT32, false},
    {"uint32_t", FR_UINT32, false},
    {"int64_t", FR_INT64, false},
    {"uint64_t", FR_UINT64, false},
};

static bool read_type_name(const char *word, declared_type *type)
{
    for (size_t i = 0; i < FR_COUNT(type_names); i++) {
        size_t length = strlen(type_names[i].name);
        if (strncmp(word, type_names[i].name, length) != 0) continue;
        int64_t lanes = word[length] ? fr__parse_digits(word + length, 2) : 1;
        if (lanes < 1 || lanes > 16 || (word[length] && !type_names[i].has_vectors)) continue;
        bool adds_nothing = type->dtype && (strcmp(word, "int") == 0 || type->dtype != FR_INT32);
        if (!adds_nothing) type->dtype = type_names[i].dtype; /* As in `long int`. */
        type->lanes = (uint32_t)lanes;
        return true;
    }
    return false;
}

static bool is_ignored(const fr_token *word)
{
    static const char *const words[] = {
        "global",   "__global",   "private",      "__private", "volatile",
        "restrict", "__restrict", "__restrict__", "std",       "__grid_constant__"};
    for (size_t i = 0; i < FR_COUNT(words); i++)
        if (fr__is_spelled(word, words[i])) return true;
    return word->kind != FR_TOKEN_WORD;
}

static void read_type(const scanner *s, const fr_token *at, const fr_token *end,
                      declared_type *type)
{
    for (; at < end && !type->is_unknown; at++) {
        if (fr__is_spelled(at, "const") || is_one_of(at, "constant", "__constant")) {
            type->is_const |= !type->pointers;
        } else if (is_one_of(at, "local", "__local")) {
            type->is_local = true;
        } else if (is_one_of(at, "signed", "unsigned")) {
            type->is_unsigned = fr__is_spelled(at, "unsigned");
            if (!type->dtype) type->dtype = FR_INT32;
        } else if (fr__is_spelled(at, "*")) {
            type->pointers++;
        } else if (at->name->keyword && type->aliases < MAX_ALIASES && !type->dtype) {
            type->aliases++;
            const fr_token *start = s->tokens + at->name->keyword, *alias = start;
            while (alias->name != at->name)
                alias++;
            read_type(s, start, alias, type);
        } else if (!is_ignored(at) && !read_type_name(at->name->text, type)) {
            type->is_unknown = true;
        }
    }
    /* What is left of a type that is not known can still make it a pointer, or const. */
    for (; at < end; at++) {
        type->is_const |= !type->pointers && fr__is_spelled(at, "const");
        type->pointers += fr__is_spelled(at, "*");
    }
}

/* ---- Parameters. */

static fr_parameter_info describe(const scanner *s, declared_type type)
{
    fr_parameter_info info = {.lanes = 1};
    info.kind = !type.pointers  ? FR_PARAMETER_VALUE
                : type.is_local ? FR_PARAMETER_LOCAL
                : type.is_const ? FR_PARAMETER_INPUT
                                : FR_PARAMETER_OUTPUT;
    if (type.is_unknown || !type.dtype || type.pointers > 1) return info;
    bool turns_unsigned = type.is_unsigned && fr__is_kind(type.dtype, FR_KIND_SIGNED);
    info.dtype = turns_unsigned ? fr__unsigned_of_size(fr__dtypes[type.dtype].size) : type.dtype;
    if (type.lanes) info.lanes = type.lanes;
    info.bytes = fr__dtypes[info.dtype].size * (info.lanes == 3 && !s->is_cuda ? 4 : info.lanes);
    if (!type.pointers && info.dtype == FR_BOOL) info.dtype = FR_UINT8;
    if (!type.pointers && fr__is_half(info.dtype)) info.dtype = FR_DTYPE_DEFAULT;
    return info;
}

/* type name | type name[...] */
static fr_parameter_info read_parameter(const scanner *s, const fr_token *start,
                                        const fr_token *end)
{
    const fr_token *name = start;
    while (name + 1 < end && !is_one_of(name + 1, "[", "="))
        name++;
    if (name == start || name->kind != FR_TOKEN_WORD || name - start > MAX_TYPE_WORDS)
        fr__refuse(s->t, start->place, "expected a parameter's type and name");
    declared_type type = {0};
    read_type(s, start, name, &type);
    type.pointers += fr__is_spelled(name + 1, "[");
    fr_parameter_info info = describe(s, type);
    info.name = name->name->text;
    info.type = fr__spell_tokens(s->t, (fr_tokens){(fr_token *)start, (size_t)(name - start)});
    if (info.kind == FR_PARAMETER_VALUE && !info.bytes)
        fr__refuse_as(
            s->t, FR_ERROR_UNSUPPORTED, start->place,
            "a native kernel takes only numbers and vectors by value; pass '%s' through a pointer",
            info.name);
    return info;
}

static void read_parameters(const scanner *s, const fr_token *opening, fr_custom_program *program)
{
    const fr_token *end = after_brackets(opening) - 1, *start = opening + 1;
    if (start + 1 == end && fr__is_spelled(start, "void")) return;
    for (const fr_token *at = start; start < end; at++) {
        if (at < end && !fr__is_spelled(at, ",")) continue;
        FR_PUSH(s->t, program->parameters, program->parameter_count, read_parameter(s, start, at));
        start = at + 1;
    }
}

/* ---- Kernels. */

/* Its tokens run from `start` up to `end`. */
typedef struct {
    const fr_token *start, *name, *end;
} definition;

static bool is_attribute(const fr_token *word)
{
    const fr_name *name = word->name;
    return name->length > 4 && strncmp(name->text, "__", 2) == 0 &&
           strcmp(name->text + name->length - 2, "__") == 0;
}

/* The first from `at` on. Its name is NULL if there is none. */
static definition next_kernel(const scanner *s, const fr_token *at)
{
    definition found = {.start = at};
    for (bool is_kernel = false; at->kind != FR_TOKEN_END;) {
        is_kernel |=
            s->is_cuda ? fr__is_spelled(at, "__global__") : is_one_of(at, "kernel", "__kernel");
        if (found.name && fr__is_spelled(at, "{")) {
            found.end = after_brackets(at);
            return found;
        }
        if (is_one_of(at, ";", "}") || fr__is_spelled(at, "{")) {
            found = (definition){.start = at + 1};
            is_kernel = false;
        }
        bool is_call = is_kernel && at->kind == FR_TOKEN_WORD && fr__is_spelled(at + 1, "(");
        if (is_call && !found.name && !is_attribute(at)) found.name = at;
        at = is_call ? after_brackets(at + 1) : at + 1;
    }
    return (definition){0};
}

static definition find_kernel(const scanner *s, const char *name)
{
    definition found = {0};
    for (definition next = next_kernel(s, s->tokens); next.name; next = next_kernel(s, next.end)) {
        if (name && !fr__is_spelled(next.name, name)) continue;
        if (found.name)
            fr__refuse_as(s->t, FR_ERROR_ARGUMENT, next.name->place,
                          name ? "a second kernel has this name"
                               : "there are several kernels; name one");
        found = next;
    }
    if (!found.name)
        fr__refuse_as(s->t, FR_ERROR_ARGUMENT, (fr_place){0},
                      "the source defines no %s function%s%s", s->is_cuda ? "__global__" : "kernel",
                      name ? " named " : "", name ? fr__quoted(name).text : "");
    return found;
}

/* reqd_work_group_size ( number , number , number ). The driver checks any that is computed. */
static void read_required_group(const definition *kernel, uint32_t group[3])
{
    for (const fr_token *at = kernel->start; at + 7 < kernel->end; at++) {
        if (!fr__is_spelled(at, "reqd_work_group_size") || !fr__is_spelled(at + 7, ")")) continue;
        int64_t extents[3];
        for (int i = 0; i < 3; i++)
            if ((extents[i] = fr__parse_digits(at[2 + 2 * i].name->text, 9)) <= 0) return;
        for (int i = 0; i < 3; i++)
            group[i] = (uint32_t)extents[i];
    }
}

static bool declares_dynamic_memory(const fr_token *at, const fr_token *end)
{
    for (; at != end && at->kind != FR_TOKEN_END; at++)
        if (fr__is_spelled(at, "extern") && fr__is_spelled(at + 1, "__shared__")) return true;
    return false;
}

/* Declared in the kernel itself, or outside every kernel. */
static bool has_dynamic_memory(const scanner *s, const definition *kernel)
{
    const fr_token *outside = s->tokens;
    for (definition next; (next = next_kernel(s, outside)).name; outside = next.end)
        if (declares_dynamic_memory(outside, next.name == kernel->name ? next.end : next.start))
            return true;
    return declares_dynamic_memory(outside, NULL);
}

void fr__scan_native(fr_translation *t, const fr_source *source, const char *name,
                     fr_custom_program *program)
{
    scanner s = {t, fr__preprocess(t, source), source->options.language == FR_LANGUAGE_CUDA};
    note_aliases(&s);
    definition kernel = find_kernel(&s, name);
    program->name = kernel.name->name->text;
    read_parameters(&s, kernel.name + 1, program);
    read_required_group(&kernel, program->required_group);
    if (s.is_cuda && has_dynamic_memory(&s, &kernel))
        FR_PUSH(t, program->parameters, program->parameter_count,
                {.kind = FR_PARAMETER_LOCAL,
                 .name = "shared",
                 .type = "extern __shared__",
                 .lanes = 1});

    const char *defines = fr__spell_defines(t, &source->options);
    const char *text =
        fr__lexer(t, "", source->text, strlen(source->text)).at; /* Past a byte-order mark. */
    fr__text_append(&program->native, program->name, strlen(program->name) + 1);
    fr__text_printf(&program->native, "%s%s%s", defines, *defines ? "#line 1\n" : "", text);
    if (program->native.failed) fr__abandon(t, fr__no_memory());
}
