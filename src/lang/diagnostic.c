/* Messages that show a place in a source, as clang's do. */
#include "base/text.h"
#include "base/utf8.h"
#include "lang/translation.h"

#include <inttypes.h>

/* Of a long line, only so many bytes on each side of the caret are shown. */
enum { CONTEXT_BYTES = 120, MAX_CAUSE_BYTES = 1000, MAX_NAME_BYTES = 4096 };

int64_t fr__count_lines(const char *begin, const char *end)
{
    int64_t lines = 0;
    for (const char *at = begin; at < end; at++)
        lines += fr__line_break_at(at) == 1;
    return lines;
}

int64_t fr__line_of(fr_place place)
{
    const char *text = place.file->text;
    return 1 + place.file->line_shift + fr__count_lines(text, text + place.offset);
}

/* Appends text that is safe to print and is UTF-8, whatever the source's encoding. `margin`, unless
 * it is NULL, gets blanks of the same width. */
static void quote(fr_text *text, const char *begin, const char *end, fr_text *margin)
{
    for (const char *at = begin; at < end;) {
        size_t size = fr__utf8_length(at, (size_t)(end - at));
        bool is_control = ((unsigned char)*at < ' ' && *at != '\t') || *at == 0x7f;
        if (size && !is_control)
            fr__text_append(text, at, size);
        else
            fr__text_append(text, "?", 1);
        if (margin) fr__text_append(margin, *at == '\t' ? "\t" : " ", 1);
        at += size ? size : 1;
    }
}

static void quote_briefly(fr_text *text, const char *words, size_t most_bytes)
{
    size_t length = strnlen(words, most_bytes);
    quote(text, words, words + length, NULL);
    if (words[length]) fr__text_printf(text, "...");
}

static void show_line(fr_text *text, const char *start, const char *caret)
{
    const char *end = caret;
    while (*end && !fr__line_break_at(end) && end - caret < CONTEXT_BYTES)
        end++;
    fr_text margin = {0};
    if (caret - start > CONTEXT_BYTES) {
        start = caret - CONTEXT_BYTES;
        fr__text_printf(text, "...");
        fr__text_printf(&margin, "   ");
    }
    quote(text, start, caret, &margin);
    quote(text, caret, end, NULL);
    bool is_cut = *end && !fr__line_break_at(end);
    fr__text_printf(text, "%s\n%s^", is_cut ? "..." : "", fr__text_string(&margin));
    text->failed |= margin.failed;
    fr__text_free(&margin);
}

static void show_cause(fr_text *text, const char *format, va_list arguments) FR_PRINTF(2, 0);
static void show_cause(fr_text *text, const char *format, va_list arguments)
{
    fr_text cause = {0};
    fr__text_vprintf(&cause, format, arguments);
    quote_briefly(text, fr__text_string(&cause), MAX_CAUSE_BYTES);
    text->failed |= cause.failed;
    fr__text_free(&cause);
}

static fr_error *describe(fr_status status, fr_place place, const char *format, va_list arguments)
    FR_PRINTF(3, 0);
static fr_error *describe(fr_status status, fr_place place, const char *format, va_list arguments)
{
    fr_text text = {0};
    if (place.file) {
        const char *caret = place.file->text + place.offset, *start = caret;
        while (start > place.file->text && !fr__line_break_at(start - 1))
            start--;
        quote_briefly(&text, place.file->name, MAX_NAME_BYTES); /* #line may give any bytes. */
        fr__text_printf(&text, ":%" PRId64 ":%td: error: ", fr__line_of(place), caret - start + 1);
        show_cause(&text, format, arguments);
        fr__text_printf(&text, "\n");
        show_line(&text, start, caret);
    } else {
        show_cause(&text, format, arguments);
    }
    fr_error *error = text.failed ? fr__no_memory() : fr__error(status, "%s", text.data);
    fr__text_free(&text);
    return error;
}

fr_error *fr__error_at(fr_status status, fr_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fr_error *error = describe(status, place, format, arguments);
    va_end(arguments);
    return error;
}

void fr__refuse(fr_translation *t, fr_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fr_error *error = describe(FR_ERROR_SOURCE, place, format, arguments);
    va_end(arguments);
    fr__abandon(t, error);
}

void fr__refuse_as(fr_translation *t, fr_status status, fr_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fr_error *error = describe(status, place, format, arguments);
    va_end(arguments);
    fr__abandon(t, error);
}
