/* JSON, exactly as RFC 8259 has it. The caller says what it expects next, so no tree is built. */
#ifndef FR_IO_JSON_H
#define FR_IO_JSON_H

#include "io/catalog.h"

/* Strings are decoded where they lie, so the text is overwritten. */
typedef struct {
    char *start, *at, *end;
    int depth;
} fr_json;

/* Each of these reads one value from `json`. */
typedef fr_error *fr_json_member(fr_json *json, fr_string key, void *context);
typedef fr_error *fr_json_item(fr_json *json, void *context);

fr_error *fr__json_object(fr_json *json, fr_json_member *member, void *context);
fr_error *fr__json_array(fr_json *json, fr_json_item *item, void *context);
fr_error *fr__json_string(fr_json *json, fr_string *string);

/* A whole number from 0 to 2^63 - 1. */
fr_error *fr__json_count(fr_json *json, int64_t *count);

/* Any value, which is checked and dropped. */
fr_error *fr__json_skip(fr_json *json);

/* Moves past a token, such as "null", if it comes next. */
bool fr__json_accept(fr_json *json, const char *token);

/* Checks that only white space is left. */
fr_error *fr__json_end(fr_json *json);

#endif
