#include "base/text.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *fr__text_extend(fr_text *text, size_t count)
{
    if (count > SIZE_MAX / 4 - text->length) text->failed = true;
    if (text->failed) return NULL;
    size_t length = text->length + count;
    if (length >= text->capacity) {
        size_t capacity = length + text->capacity + 128;
        char *data = fr__realloc(text->data, capacity);
        text->failed = !data;
        if (!data) return NULL;
        text->data = data;
        text->capacity = capacity;
    }
    text->length = length;
    text->data[length] = '\0';
    return text->data + length - count;
}

void fr__text_append(fr_text *text, const void *bytes, size_t count)
{
    void *room = fr__text_extend(text, count);
    if (room && count) memcpy(room, bytes, count);
}

void fr__text_vprintf(fr_text *text, const char *format, va_list arguments)
{
    char line[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(line, sizeof line, format, arguments);
    if (length < 0) {
        text->failed = true;
    } else if ((size_t)length < sizeof line) {
        fr__text_append(text, line, (size_t)length);
    } else {
        char *room = fr__text_extend(text, (size_t)length);
        if (room) vsnprintf(room, (size_t)length + 1, format, again);
    }
    va_end(again);
}

void fr__text_printf(fr_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fr__text_vprintf(text, format, arguments);
    va_end(arguments);
}

void fr__text_append_json(fr_text *text, const char *string)
{
    static const char escaped[] = FR_JSON_ESCAPED;
    fr__text_append(text, "\"", 1);
    for (; *string; string++) {
        const char *special = *string == '/' ? NULL : strchr(escaped, *string);
        if (special)
            fr__text_printf(text, "\\%c", FR_JSON_ESCAPE_LETTERS[special - escaped]);
        else if ((unsigned char)*string < ' ')
            fr__text_printf(text, "\\u%04x", (unsigned)*string);
        else
            fr__text_append(text, string, 1);
    }
    fr__text_append(text, "\"", 1);
}

void fr__text_free(fr_text *text)
{
    fr__free(text->data);
    *text = (fr_text){0};
}

size_t fr__copy_string(char *target, size_t capacity, const char *source)
{
    size_t length = strlen(source);
    if (target && capacity) {
        size_t copied = length < capacity ? length : capacity - 1;
        memcpy(target, source, copied);
        target[copied] = '\0';
    }
    return length;
}

int64_t fr__parse_digits(const char *text, size_t most_digits)
{
    size_t length = strspn(text, "0123456789");
    return length == 0 || length > most_digits || text[length] ? -1 : strtoll(text, NULL, 10);
}
