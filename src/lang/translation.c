#include "lang/translation.h"

#include "base/hash.h"
#include "base/processor.h"
#include "base/stack.h"
#include "base/system.h"
#include "base/text.h"

#include <stdio.h>

enum { STACK_BYTES = 32 << 20, FIRST_NAMES = 1024, FIRST_ITEMS = 4 };

typedef struct {
    fr_translation *t;
    void (*work)(fr_translation *t, void *context);
    void *context;
} job;

static void work_until_abandoned(void *argument)
{
    const job *j = argument;
    fr_float_modes modes; /* Literals and folded constants must not depend on the host's. */
    fr__float_modes_reset(&modes);
    if (setjmp(j->t->escape) == 0) j->work(j->t, j->context);
    fr__float_modes_restore(&modes);
}

static fr_error *work_in_c_locale(void *argument)
{
    const job *j = argument;
    j->t->error = NULL;
    j->t->nesting = 0;
    return fr__call_in_c_locale(work_until_abandoned, argument) ? j->t->error : fr__no_memory();
}

fr_error *fr__translate(fr_translation *t, void (*work)(fr_translation *t, void *context),
                        void *context)
{
    return fr__call_with_stack(STACK_BYTES, work_in_c_locale, &(job){t, work, context});
}

void fr__abandon(fr_translation *t, fr_error *error)
{
    t->error = error;
    longjmp(t->escape, 1);
}

void fr__nest(fr_translation *t, fr_place place, const char *what)
{
    if (++t->nesting > FR_MAX_NESTING)
        fr__refuse_as(t, FR_ERROR_LIMIT, place, "%s are nested past the limit of %d", what,
                      FR_MAX_NESTING);
}

void fr__unnest(fr_translation *t)
{
    t->nesting--;
}

void *fr__allot(fr_translation *t, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > FR_MAX_TRANSLATION_BYTES ||
        t->arena.bytes > FR_MAX_TRANSLATION_BYTES - bytes)
        fr__refuse_as(t, FR_ERROR_LIMIT, (fr_place){0},
                      "translating the source takes more memory than the limit of %d MiB",
                      FR_MAX_TRANSLATION_BYTES >> 20);
    void *block = fr__arena_take(&t->arena, count, size);
    if (!block) fr__abandon(t, fr__no_memory());
    return block;
}

const char *fr__format(fr_translation *t, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0) fr__abandon(t, fr__no_memory());
    char *text = FR_ALLOT(t, char, (size_t)length + 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

/* Stands before a list's items. */
typedef struct {
    _Alignas(FR_ARENA_ALIGNMENT) size_t capacity;
} list_head;

void *fr__make_room(fr_translation *t, void *items, size_t count, size_t size)
{
    if (items && count < ((list_head *)items)[-1].capacity) return items;
    size_t capacity = count ? 2 * count : FIRST_ITEMS;
    list_head *head = fr__allot(t, 1, sizeof *head + capacity * size);
    head->capacity = capacity;
    if (items) memcpy(head + 1, items, count * size);
    return head + 1;
}

static fr_name **find_slot(const fr_translation *t, const char *text, size_t length)
{
    uint32_t mask = t->name_capacity - 1, at = (uint32_t)fr__hash_bytes(0, text, length) & mask;
    for (const fr_name *name; (name = t->names[at]); at = (at + 1) & mask)
        if (name->length == length && memcmp(name->text, text, length) == 0) break;
    return &t->names[at];
}

static void grow_names(fr_translation *t)
{
    fr_name **old = t->names;
    uint32_t old_capacity = t->name_capacity;
    uint32_t capacity = old ? 2 * old_capacity : FIRST_NAMES;
    t->names = FR_ALLOT(t, fr_name *, capacity);
    t->name_capacity = capacity;
    for (uint32_t i = 0; i < old_capacity; i++)
        if (old[i]) *find_slot(t, old[i]->text, old[i]->length) = old[i];
}

fr_name *fr__intern(fr_translation *t, const char *text, size_t length)
{
    if (2 * t->name_count >= t->name_capacity) grow_names(t);
    fr_name **slot = find_slot(t, text, length);
    if (*slot) return *slot;
    fr_name *name = fr__allot(t, 1, sizeof *name + length + 1);
    name->text = memcpy(name + 1, text, length);
    name->length = (uint32_t)length;
    t->name_count++;
    return *slot = name;
}
