/* What the parts of the preprocessor share. */
#ifndef FR_LANG_PREPROCESS_PREPROCESSOR_H
#define FR_LANG_PREPROCESS_PREPROCESSOR_H

#include "lang/preprocess/lexer.h"

typedef enum { FR_MACRO_TEXT, FR_MACRO_LINE, FR_MACRO_FILE, FR_MACRO_COUNTER } fr_macro_kind;

typedef struct fr_macro {
    fr_macro_kind kind;
    bool is_function, is_variadic;
    bool is_expanding;
    size_t parameter_count; /* With the one that takes the rest. */
    fr_tokens body;
    int *parameter_at; /* For each token of the body: the parameter that it names, or -1. */
} fr_macro;

/* Tokens that are read before anything under them. */
typedef struct {
    fr_tokens rest;
    fr_macro *macro; /* That they replace, or NULL. */
    bool is_sealed;  /* After them comes END, not what lies under them. */
} fr_token_run;

typedef struct {
    fr_place place;
    bool was_taken, has_else;
} fr_conditional;

typedef struct {
    fr_lexer lexer;
    const char *path; /* Whatever #line says. */
    size_t outer_conditionals;
} fr_open_source;

typedef struct {
    fr_translation *t;
    const fr_kernel_options *options;
    fr_open_source *sources; /* These four are stacks. */
    fr_conditional *conditionals;
    fr_token_run *runs;
    const char **once_only; /* Paths. */
    size_t source_count, conditional_count, run_count, once_only_count;
    int64_t source_bytes, expanded_tokens, counter;
    bool contracts;
    uint16_t unroll;
    /* Where __LINE__ last stood, and how many lines end before that. */
    const char *counted_text;
    uint32_t counted_offset;
    int64_t counted_lines;
} fr_preprocessor;

/* A native source meets its real compiler later, and may hold what only that one knows. */
static inline bool fr__is_guessing(const fr_preprocessor *pp)
{
    return pp->options->language != FR_LANGUAGE_PORTABLE;
}

/* sources.c: makes a copy of `text` the source that is read next. */
void fr__push_source(fr_preprocessor *pp, const char *path, const char *text);

/* The file that `line`, as after #include, names; or NULL. `*name` gets what it asked for. */
const char *fr__find_include(fr_preprocessor *pp, fr_place place, fr_tokens line,
                             const char **name);
void fr__include(fr_preprocessor *pp, fr_place place, fr_tokens line);

/* directives.c: the next token of the sources, with their directives obeyed. */
fr_token fr__next_in_source(fr_preprocessor *pp);

/* `line` is what follows the word `pragma`. */
void fr__obey_pragma(fr_preprocessor *pp, fr_tokens line);

/* define.c: `line` is what follows the word `define`, and begins with a WORD. */
void fr__define_macro(fr_preprocessor *pp, fr_tokens line);

/* expand.c: the next token as it stands, or after macros are replaced. */
fr_token fr__next_raw(fr_preprocessor *pp);
fr_token fr__next_expanded(fr_preprocessor *pp);

/* Between these two, only `tokens` are read. They must be read up to the END. */
void fr__begin_sealed(fr_preprocessor *pp, fr_tokens tokens);
void fr__end_sealed(fr_preprocessor *pp);

fr_tokens fr__expand_all(fr_preprocessor *pp, fr_tokens tokens);

/* As fr__line_of, but quick for a place near the last one asked about. */
int64_t fr__line_here(fr_preprocessor *pp, fr_place place);

/* Counts work against FR_MAX_EXPANDED_TOKENS. */
void fr__count_expansion(fr_preprocessor *pp, fr_place place, size_t tokens);

/* substitute.c: the macro's body with `arguments` put in, and # and ## applied. */
fr_tokens fr__substitute(fr_preprocessor *pp, const fr_macro *macro, fr_place place,
                         const fr_tokens *arguments);

/* A STRING that holds `text`. */
fr_token fr__string_token(fr_preprocessor *pp, fr_place place, const char *text);

/* condition.c: the value of `line`, as after #if. */
bool fr__condition_holds(fr_preprocessor *pp, fr_place place, fr_tokens line);

/* predefined.c: opens the macros of the source's language, and those of the host. */
void fr__push_predefined(fr_preprocessor *pp, const fr_source *source);

#endif
