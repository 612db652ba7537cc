/* UTF-8, as names, metadata and messages must be. */
#ifndef FR_BASE_UTF8_H
#define FR_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The length of the character that `text` starts with; 0 if it is cut short, overlong, a surrogate
 * or past U+10FFFF. `count` is not 0. */
size_t fr__utf8_length(const char *text, size_t count);

bool fr__is_utf8(const char *text, size_t count);

/* Writes up to four bytes, and returns how many. */
size_t fr__utf8_encode(uint32_t code_point, char *text);

/* Any bytes, for messages: fr__quoted(name).text. Control characters and what is not UTF-8 are
 * escaped, and a long text is cut. */
typedef struct {
    char text[256];
} fr_quoted;
fr_quoted fr__quoted(const char *text);

#endif
