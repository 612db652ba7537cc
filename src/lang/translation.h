/* One run of the front end. It stops at the first mistake, by a jump back to fr__translate, so
 * nothing within it checks for failure, and all that it allocates comes from its arena. */
#ifndef FR_LANG_TRANSLATION_H
#define FR_LANG_TRANSLATION_H

#include "base/arena.h"
#include "base/error.h"
#include "lang/limits.h"

#include <setjmp.h>

typedef struct {
    const char *name;
    const char *text; /* Followed by a NUL. */
    uint32_t length;
    int32_t line_shift; /* After #line, the same text goes on as another file. */
} fr_source_file;

/* What a macro's body supplies is placed where the macro is used. */
typedef struct {
    const fr_source_file *file;
    uint32_t offset;
} fr_place;

/* Zero is ready for use. The owner frees the arena when it no longer needs what was made. */
typedef struct {
    fr_arena arena;
    int nesting;
    fr_error *error;
    jmp_buf escape;
    struct fr_name **names; /* The table of fr__intern. */
    uint32_t name_count, name_capacity;
} fr_translation;

/* Runs `work` on a stack that is deep enough for any source within the limits, in the C locale. */
fr_error *fr__translate(fr_translation *t, void (*work)(fr_translation *t, void *context),
                        void *context);

/* Ends the translation with `error`, which it consumes. */
_Noreturn void fr__abandon(fr_translation *t, fr_error *error);

/* Ends it with FR_ERROR_SOURCE: "file:line:column: error: cause", the line, and a caret. */
_Noreturn void fr__refuse(fr_translation *t, fr_place place, const char *format, ...)
    FR_PRINTF(3, 4);

/* The same, with another status. */
_Noreturn void fr__refuse_as(fr_translation *t, fr_status status, fr_place place,
                             const char *format, ...) FR_PRINTF(4, 5);

/* Such a message as an error, for mistakes that show only when a kernel runs. */
fr_error *fr__error_at(fr_status status, fr_place place, const char *format, ...) FR_PRINTF(3, 4);

/* Counted from 1. */
int64_t fr__line_of(fr_place place);

/* The bytes of the line break at `text`: LF, CR LF or CR. 0 if there is none. */
static inline int fr__line_break_at(const char *text)
{
    return *text == '\r' ? 1 + (text[1] == '\n') : *text == '\n';
}

/* The lines that end from `begin` up to `end`. */
int64_t fr__count_lines(const char *begin, const char *end);

/* Around each level of recursion. `what` is for the refusal past FR_MAX_NESTING, as in "brackets".
 */
void fr__nest(fr_translation *t, fr_place place, const char *what);
void fr__unnest(fr_translation *t);

/* Zeroed, and never NULL. */
void *fr__allot(fr_translation *t, size_t count, size_t size);
#define FR_ALLOT(t, type, count) ((type *)fr__allot(t, count, sizeof(type)))

const char *fr__format(fr_translation *t, const char *format, ...) FR_PRINTF(2, 3);

/* Adds to a list that starts as NULL with a count of 0, and that only this has lengthened. The
 * count may be lowered meanwhile. */
#define FR_PUSH(t, items, count, ...)                                  \
    do {                                                               \
        __typeof__((items)[0]) pushed_ = __VA_ARGS__;                  \
        (items) = fr__make_room(t, (items), (count), sizeof(pushed_)); \
        (items)[(count)++] = pushed_;                                  \
    } while (0)
void *fr__make_room(fr_translation *t, void *items, size_t count, size_t size);

/* A spelling, held once in a translation, so that equal ones are the same pointer. */
typedef struct fr_name {
    const char *text; /* Followed by a NUL. */
    uint32_t length;
    int keyword; /* For the parser, as are the next two. */
    struct fr_binding *meaning, *tag;
    struct fr_macro *macro; /* For the preprocessor. */
} fr_name;

fr_name *fr__intern(fr_translation *t, const char *text, size_t length);

static inline fr_name *fr__name(fr_translation *t, const char *text)
{
    return fr__intern(t, text, strlen(text));
}

#endif
