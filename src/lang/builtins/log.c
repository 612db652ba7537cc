/* printf on the host: a launch's log to text. A kernel without checks may have written anything
 * there, so no word is trusted. The C library sees only formats that are built here. */
#include "base/system.h"
#include "lang/builtin.h"
#include "lang/builtins/format.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    char text[16];
} c_format;

/* It takes a width and a precision, and has those of the conversion's flags that are `allowed`. */
static c_format rebuild(const fr_conversion *c, const char *allowed, const char *length)
{
    char flags[sizeof c->flags] = {0};
    for (const char *flag = c->flags; *flag; flag++)
        if (strchr(allowed, *flag)) flags[strlen(flags)] = *flag;
    c_format format;
    snprintf(format.text, sizeof format.text, "%%%s*.*%s%c", flags, length, c->letter);
    return format;
}

/* As C's %s has it. */
static void print_string(fr_text *text, const fr_conversion *c, int precision, const char *string)
{
    int width = strchr(c->flags, '-') ? -c->width : c->width;
    fr__text_printf(text, "%*.*s", width, precision, string);
}

static void print_float(fr_text *text, const fr_conversion *c, fr_dtype dtype, uint64_t word)
{
    double value;
    memcpy(&value, &word, sizeof value);
    if (dtype == FR_FLOAT32) {
        float narrow;
        memcpy(&narrow, &(uint32_t){(uint32_t)word}, sizeof narrow);
        value = narrow;
    }
    if (isnan(value)) value = NAN; /* Devices differ in the sign that they give one. */
    fr__text_printf(text, rebuild(c, "-+ #0", "").text, c->width, c->precision, value);
}

/* Without a length modifier, a scalar is an int unless it is wider, and a lane is itself. */
static void print_integer(fr_text *text, const fr_conversion *c, fr_dtype dtype, uint64_t word)
{
    int bytes =
        c->bytes ? c->bytes : (int)fr__greater(fr__dtypes[dtype].size, c->lanes > 1 ? 1 : 4);
    int unused = 64 - 8 * bytes;
    if (strchr("di", c->letter))
        fr__text_printf(text, rebuild(c, "-+ 0", "ll").text, c->width, c->precision,
                        (long long)(word << unused) >> unused);
    else
        fr__text_printf(text, rebuild(c, c->letter == 'u' ? "-0" : "-#0", "ll").text, c->width,
                        c->precision, (unsigned long long)(word << unused) >> unused);
}

static void print_lane(fr_text *text, const fr_conversion *c, fr_dtype dtype, uint64_t word)
{
    if (c->letter == 'c') {
        int width = strchr(c->flags, '-') ? -c->width : c->width;
        fr__text_printf(text, "%*c", width, (unsigned char)word);
    } else if (c->letter == 'p') {
        char offset[24];
        snprintf(offset, sizeof offset, "0x%llx", (unsigned long long)word);
        print_string(text, c, -1, offset);
    } else {
        (fr__prints_float(c) ? print_float : print_integer)(text, c, dtype, word);
    }
}

static size_t count_values(const fr_expr *call)
{
    const char *format = fr__literal_text(call->arguments[0]);
    size_t count = 0;
    for (fr_conversion c; fr__next_conversion(&format, &c);)
        count += (size_t)fr__logged_words(&c);
    return count;
}

static void print_record(fr_text *text, const fr_expr *call, const uint64_t *values)
{
    const char *format = fr__literal_text(call->arguments[0]), *plain = format;
    size_t next = 1;
    for (fr_conversion c; fr__next_conversion(&format, &c); plain = format) {
        fr__text_append(text, plain, (size_t)(c.start - plain) + (c.letter == '%'));
        if (c.letter == '%') continue;
        const fr_expr *argument = call->arguments[next++];
        if (c.letter == 's') print_string(text, &c, c.precision, fr__literal_text(argument));
        for (int lane = 0; lane < fr__logged_words(&c); lane++) {
            if (lane) fr__text_append(text, ",", 1);
            print_lane(text, &c, argument->type->dtype, *values++);
        }
    }
    fr__text_append(text, plain, strlen(plain));
}

typedef struct {
    const fr_custom_variant *variant;
    const uint64_t *words;
    size_t count;
    fr_text *text;
} log_reading;

static void print_log(void *context)
{
    const log_reading *log = context;
    fr_text *text = log->text;
    size_t at = 0, end = log->count < FR_LOG_CAPACITY ? log->count : FR_LOG_CAPACITY;
    size_t first = text->length;
    while (at < end && !text->failed && text->length - first < FR_MAX_PRINTED_BYTES) {
        uint64_t site = log->words[at];
        if (site == 0 || site >= log->variant->site_count) break;
        const fr_expr *call = log->variant->sites[site].call;
        size_t length = call ? 1 + count_values(call) : SIZE_MAX;
        if (length > end - at) break;
        print_record(text, call, &log->words[at + 1]);
        at += length;
    }
    if (at == log->count) return;
    bool is_within_line = text->length > first && text->data[text->length - 1] != '\n';
    fr__text_printf(text, "%s[the rest of this launch's printf output was cut]\n",
                    is_within_line ? "\n" : "");
}

void fr__format_log(const fr_custom_variant *variant, const uint64_t *words, size_t count,
                    fr_text *text)
{
    log_reading log = {variant, words, count, text};
    if (!fr__call_in_c_locale(print_log, &log)) text->failed = true;
}
