/* Parses sources for the parser's tests. */
#ifndef FR_TESTS_UNIT_LANG_PARSED_H
#define FR_TESTS_UNIT_LANG_PARSED_H

#include "base/text.h"
#include "lang/tree.h"
#include "support/test.h"

#include <stdio.h>

typedef struct {
    const char *source;
    fr_translation t;
    const fr_module *module; /* NULL after an error. */
    fr_error *error;
} parsed;

static inline void parse_source(fr_translation *t, void *context)
{
    parsed *result = context;
    result->module = fr__parse(t, fr__preprocess(t, &(fr_source){.text = result->source}));
}

static inline void parse(parsed *result, const char *source)
{
    *result = (parsed){.source = source};
    result->error = fr__translate(&result->t, parse_source, result);
}

static inline void discard(parsed *result)
{
    fr__error_release(result->error);
    fr__arena_free(&result->t.arena);
}

static inline bool parse_valid(parsed *result, const char *source)
{
    parse(result, source);
    if (!result->error) return true;
    CHECK_THAT(false, "for\n%.400s\ngot\n%s", source, result->error->message);
    discard(result);
    return false;
}

static inline void accepts(const char *source)
{
    parsed result;
    if (parse_valid(&result, source)) discard(&result);
}

#endif
