/* A growing string, or run of bytes. Zero is an empty one. Failure is sticky, so that a
 * writer checks once, at the end. */
#ifndef FR_BASE_TEXT_H
#define FR_BASE_TEXT_H

#include "base/macros.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *data; /* Followed by a NUL, once anything is appended. */
    size_t length, capacity;
    bool failed;
} fr_text;

/* Adds `count` bytes for the caller to fill. NULL without memory. */
void *fr__text_extend(fr_text *text, size_t count);

void fr__text_append(fr_text *text, const void *bytes, size_t count);
void fr__text_printf(fr_text *text, const char *format, ...) FR_PRINTF(2, 3);
void fr__text_vprintf(fr_text *text, const char *format, va_list arguments) FR_PRINTF(2, 0);
void fr__text_free(fr_text *text);

/* The characters that JSON can write as a backslash and a letter, and those letters. */
#define FR_JSON_ESCAPED "\"\\/\b\f\n\r\t"
#define FR_JSON_ESCAPE_LETTERS "\"\\/bfnrt"

/* Appends UTF-8 text as a JSON string. */
void fr__text_append_json(fr_text *text, const char *string);

static inline const char *fr__text_string(const fr_text *text)
{
    return text->data ? text->data : "";
}

/* Copies as snprintf would, and returns the length of `source`. `target` may be NULL. */
size_t fr__copy_string(char *target, size_t capacity, const char *source);

/* The number that `text` spells, INT64_MAX at most; -1 unless it is 1 to `most_digits` digits. */
int64_t fr__parse_digits(const char *text, size_t most_digits);

#endif
