/* printf's formats, and its log. A record of the log is the number of the call's site, and then a
 * word for each lane of each value that the format takes: an integer widened, a float's own bits,
 * or a pointer's offset. Strings take none. A site of 0 marks where records stopped fitting. */
#ifndef FR_LANG_BUILTINS_FORMAT_H
#define FR_LANG_BUILTINS_FORMAT_H

#include "lang/tree.h"

enum { FR_LOG_CAPACITY = FR_MAX_LOG_BYTES / sizeof(uint64_t) }; /* In words. */

typedef struct {
    const char *start, *end;
    char flags[6];        /* Each of "-+ #0" once at most. */
    int width, precision; /* Without them, 0 and -1. */
    int lanes;
    int bytes; /* What its length modifier says of a lane; 0 without one. */
    char letter;
    const char *fault; /* Why it is wrong, or NULL. */
} fr_conversion;

/* Reads the next conversion of `*format`, %% included, and moves past it. False if there is none.
 */
bool fr__next_conversion(const char **format, fr_conversion *conversion);

/* The characters that `pointer` is the start of. NULL unless it plainly names a constant string
 * within FR_MAX_FORMAT_BYTES. */
const char *fr__literal_text(const fr_expr *pointer);

/* How many words a conversion takes from a record. */
static inline int fr__logged_words(const fr_conversion *conversion)
{
    return conversion->letter == '%' || conversion->letter == 's' ? 0 : conversion->lanes;
}

static inline bool fr__prints_float(const fr_conversion *conversion)
{
    return strchr("fFeEgGaA", conversion->letter) != NULL;
}

#endif
