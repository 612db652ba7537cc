#include "base/memory.h"
#include "lang/builtin.h"
#include "lang/builtins/format.h"
#include "support/test.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>

#define CUT "[the rest of this launch's printf output was cut]\n"

/* A kernel with a printf, and an access and a barrier, whose sites are not printf's. */
typedef struct {
    fr_custom_program *program;
    fr_custom_variant *variant;
    uint64_t site;
} printer;

static bool open_printer(printer *p, const char *arguments)
{
    fr_text text = {0};
    fr__text_printf(&text, "kernel void k(global int *p) { *p = 1; barrier(0); printf(%s); }",
                    arguments);
    fr_source source = {fr__text_string(&text), .options.struct_size = sizeof source.options};
    fr_variant_request request = {1, {1, 1, 1}, .local_bytes = (uint64_t[]){0}};
    *p = (printer){0};
    fr_error *error = fr__program_create(&source, NULL, &p->program);
    if (!error) error = fr__variant_create(p->program, &request, &p->variant);
    fr__text_free(&text);
    for (uint32_t site = 1; !error && site < p->variant->site_count; site++)
        if (p->variant->sites[site].call) p->site = site;
    fr__error_release(error);
    return CHECK_THAT(p->site && p->program->prints, "printf(%s) is refused", arguments);
}

static void close_printer(printer *p)
{
    fr__variant_free(p->variant);
    fr__program_free(p->program);
}

static void expect_text(const printer *p, const uint64_t *words, size_t count, const char *want)
{
    fr_text text = {0};
    fr__format_log(p->variant, words, count, &text);
    const char *got = fr__text_string(&text);
    CHECK_THAT(strcmp(got, want) == 0, "\"%.200s\" is not \"%.200s\"", got, want);
    fr__text_free(&text);
}

/* The first word is left for the site. */
static void expect_record(const char *arguments, const char *want, uint64_t *words, size_t count)
{
    printer p;
    if (open_printer(&p, arguments)) {
        words[0] = p.site;
        expect_text(&p, words, count, want);
    }
    close_printer(&p);
}

/* printf's arguments only give types here; the values are the words that follow. */
#define PRINTS(arguments, want, ...)                             \
    expect_record(arguments, want, (uint64_t[]){0, __VA_ARGS__}, \
                  FR_COUNT(((uint64_t[]){0, __VA_ARGS__})))
#define FLOAT(x) fr__float_bits(FR_FLOAT32, x)
#define DOUBLE(x) fr__float_bits(FR_FLOAT64, x)

TEST(integers_take_flags_widths_and_lengths)
{
    PRINTS("\"%d|%5i|%-5d|%+05d|% d|%.3d|%.0d\", 0, 0, 0, 0, 0, 0, 0",
           "-1|    2|3    |+0004| 5|006|", -1, 2, 3, 4, 5, 6, 0);
    PRINTS("\"%u %#x %X %#o %#d\", 0, 0, 0, 0, 0", "4294967295 0xff AB 010 1", -1, 255, 171, 8, 1);
    PRINTS("\"%hhd %hu %ld %llu %zu\", 0, 0, 0, 0L, 0L", "-128 65535 -2 18446744073709551615 3",
           128, -1, -2, -1, 3);
    PRINTS("\"%d %x\", get_global_id(0), (char)0", "8589934592 ffffffff", 1ull << 33, -1);
    PRINTS("\"%-------+++++000003d|\", 0", "+1 |", 1);
}

TEST(floats_keep_their_own_width)
{
    PRINTS("\"%f %.2lf %e %G %a\", 0.f, 0., 0.f, 0., 0.f",
           "1.500000 0.10 -2.000000e+00 1E-10 0x1p+0", FLOAT(1.5), DOUBLE(0.1), FLOAT(-2),
           DOUBLE(1e-10), FLOAT(1));
    PRINTS("\"%f %F %5f\", 0.f, 0.f, 0.f", "-inf INF   nan", FLOAT(-INFINITY), FLOAT(INFINITY),
           0xffc00000);
}

TEST(vectors_have_commas)
{
    PRINTS("\"%.1v3hlf %#v2hhx %v2d %v2lg\", (float3)0, (char2)0, (uchar2)0, (double2)0",
           "1.0,2.0,3.0 0xfa,0x1 -1,5 0.5,4", FLOAT(1), FLOAT(2), FLOAT(3), -6, 1, 255, 5,
           DOUBLE(0.5), DOUBLE(4));
}

TEST(strings_are_text_and_not_formats)
{
    PRINTS("\"100%% %s|%-5.2s|%3c|%p\\n\", \"%n%s\", \"abc\", 0, p, 99",
           "100% %n%s|ab   |  x|0x10\n", 'x' + 256, 16);
}

TEST(the_decimal_point_ignores_the_locale)
{
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8")) {
        test_skip("needs the locale de_DE.UTF-8");
        return;
    }
    PRINTS("\"%.1f\", 0.f", "1.5", FLOAT(1.5));
    setlocale(LC_NUMERIC, "C");
}

TEST(a_wrong_word_ends_the_log)
{
    printer p;
    if (open_printer(&p, "\"%d;\", 0")) {
        expect_text(&p, NULL, 0, "");
        expect_text(&p, (uint64_t[]){p.site, 1, p.site, 2}, 4, "1;2;");
        expect_text(&p, (uint64_t[]){p.site, 1, p.site}, 3, "1;\n" CUT);
        expect_text(&p, (uint64_t[]){p.site + (1ull << 32), 1}, 2, CUT);
        for (uint64_t site = 0; site <= p.variant->site_count; site++)
            if (site != p.site) expect_text(&p, (uint64_t[]){site, 1, p.site, 2}, 4, CUT);
    }
    close_printer(&p);
}

/* The length of what a full log of a printf without values gives. It must say that it was cut. */
static size_t length_when_cut(const char *arguments, size_t count)
{
    printer p;
    fr_text text = {0};
    uint64_t *words = fr__alloc(FR_MAX_LOG_BYTES);
    if (open_printer(&p, arguments) && words) {
        for (size_t i = 0; i < FR_LOG_CAPACITY; i++)
            words[i] = p.site;
        fr__format_log(p.variant, words, count, &text);
    }
    size_t length = text.length - strlen(CUT);
    CHECK(text.length > strlen(CUT) && strcmp(text.data + length, CUT) == 0);
    fr__text_free(&text);
    fr__free(words);
    close_printer(&p);
    return length;
}

TEST(only_what_fitted_is_read)
{
    CHECK(length_when_cut("\"a\\n\"", UINT32_MAX) == 2 * FR_LOG_CAPACITY);
}

TEST(the_text_has_a_limit)
{
    char arguments[1100];
    snprintf(arguments, sizeof arguments, "\"%01023d\\n\"", 0);
    CHECK(length_when_cut(arguments, FR_LOG_CAPACITY) == FR_MAX_PRINTED_BYTES);
}
