/* Sources that are very deep, long or large: they are parsed, or refused at a limit. */
#include "lang_parsed.h"

/* head, then `open` and `close` so many times each around `middle`, then tail. In `open`, each #
 * stands for its number, and each $ for the next one. */
typedef struct {
    const char *head, *open, *middle, *close, *tail;
} pattern;

static void parse_repeated(parsed *result, pattern shape, int count)
{
    fr_text source = {0};
    fr__text_printf(&source, "%s", shape.head);
    for (int i = 0; i < count; i++)
        for (const char *c = shape.open; *c; c++) {
            if (*c == '#' || *c == '$')
                fr__text_printf(&source, "%d", i + (*c == '$'));
            else
                fr__text_append(&source, c, 1);
        }
    fr__text_printf(&source, "%s", shape.middle);
    for (int i = 0; i < count; i++)
        fr__text_append(&source, shape.close, strlen(shape.close));
    fr__text_printf(&source, "%s", shape.tail);
    parse(result, fr__text_string(&source));
    fr__text_free(&source);
}

/* `cause` is a part of the message, or NULL for success. */
static void gives(pattern shape, int count, const char *cause)
{
    parsed result;
    parse_repeated(&result, shape, count);
    const fr_error *error = result.error;
    CHECK_THAT(cause ? error && error->status == FR_ERROR_LIMIT && strstr(error->message, cause)
                     : !error,
               "%d of \"%s\": %s", count, shape.open, error ? error->message : "no error");
    discard(&result);
}

static void exceeds(const char *source, const char *cause)
{
    gives((pattern){source, "", "", "", ""}, 0, cause);
}

#define BODY "int f(int x, int *p, int2 v) { "

TEST(nesting_is_limited)
{
    static const pattern shapes[] = {
        {BODY, "(", "x", ")", "; }"},
        {BODY, "p[", "x", "]", "; }"},
        {BODY, "abs(", "x", ")", "; }"},
        {BODY, "- ", "x", "", "; }"},
        {BODY, "(long)", "x", "", "; }"},
        {BODY, "(int2)(", "v", ")", "; }"},
        {BODY, "(int){", "x", "}", "; }"},
        {BODY, "sizeof ", "x", "", "; }"},
        {BODY, "x = ", "x", "", "; }"},
        {BODY, "x ? ", "x", " : 0", "; }"},
        {BODY, "{", "", "}", "}"},
        {BODY, "if (x) {", "", "}", "}"},
        {BODY, "for (;;) ", ";", "", "}"},
        {BODY "int y = ", "{", "1", "}", "; }"},
        {BODY "int ", "(", "y", ")", "; }"},
        {BODY "int ", "*", "y", "", "; }"},
        {BODY "int y", "[1]", "", "", "; }"},
        {BODY, "__typeof__(", "int", ")", " y; }"},
        {BODY, "struct { ", "int a;", "} b;", "}"},
        {"typedef int T0;", "typedef struct { T# a; } T$;", "", "", ""},
        {"void f0(void) {}", "void f$(void) { f#(); }", "", "", ""},
    };
    for (size_t i = 0; i < FR_COUNT(shapes); i++) {
        gives(shapes[i], FR_MAX_NESTING - 2, NULL);
        gives(shapes[i], FR_MAX_NESTING + 2, "nested past the limit of 256");
    }
    gives((pattern){"void f(", "int (", "", ")", ");"}, 1000, "nested past the limit");
    gives((pattern){"enum { A = ", "(enum { E# = ", "1", "})1", "};"}, 1000, "nested past");
    gives((pattern){"", "void f$(void); void f#(void) { f$(); }", "", "", ""}, 1000, "calls are");
}

TEST(chains_are_not_nesting)
{
    static const pattern shapes[] = {
        {BODY, "x + ", "x", "", "; }"},
        {BODY, "x, ", "x", "", "; }"},
        {BODY "v", ".yx", "", "", "; }"},
        {BODY, "x == # ? 1 : ", "0", "", "; }"},
        {BODY, "if (x == #) x++; else ", ";", "", "}"},
    };
    for (size_t i = 0; i < FR_COUNT(shapes); i++) {
        gives(shapes[i], FR_MAX_TREE_DEPTH - 8, NULL);
        gives(shapes[i], FR_MAX_TREE_DEPTH + 8, "the limit of 4096");
    }
}

TEST(long_lists_are_parsed)
{
    static const pattern shapes[] = {
        {BODY "switch (x) {", "case #:", ";", "", "}}"},
        {BODY, "int y# = x;", "", "", "}"},
        {"struct s {", "int m#;", "", "", "};"},
        {"enum {", "E#,", "", "", "};"},
        {"constant int t[] = {", "[#] = 1 + 1,", "", "", "};"},
        {"constant char t[] = ", "\"a\" ", "", "", ";"},
        {"void g(void) {}", "void f#(void) { g(); }", "", "", ""},
    };
    for (size_t i = 0; i < FR_COUNT(shapes); i++)
        gives(shapes[i], 20000, NULL);
    gives((pattern){"void f0(void) {}", "void f$(void) { f#(); f#(); }", "", "", ""}, 200, NULL);
}

TEST(sizes_are_limited)
{
    exceeds("typedef char T[1 << 30];", NULL);
    exceeds("typedef short T[1 << 30];", "array is larger than the limit");
    exceeds("typedef long T[1L << 61][8];", "array is larger than the limit");
    exceeds("typedef char T[-1UL];", "array is larger than the limit");
    exceeds("struct s { char a[1 << 30], b; };", "struct s is larger than the limit");
    exceeds("constant long16 t[] = {[1 << 29] = 1};", "array is larger than the limit");
    exceeds("void f(void) { char a[65536]; }", NULL);
    exceeds("void f(void) { char a[65537]; }", "'a' is larger than the limit of 65536 bytes");
    exceeds("constant char a[1 << 19] = {0}, b[1 << 19] = \"\";", NULL);
    exceeds("constant char a[1 << 19] = {0}, b[1 << 19] = {0}, c = 0;", "constant variables take");
}

TEST(work_is_limited)
{
    gives((pattern){"constant int n = ", "0", "", "", ";"}, FR_MAX_LITERAL_BYTES, NULL);
    gives((pattern){"constant int n = ", "0", "1", "", ";"}, FR_MAX_LITERAL_BYTES, "is longer");
    gives((pattern){"constant int t[][1] = {", "[20000 - #] = {1},", "", "", "};"}, 20000,
          "too many designators are out of order");
    /* Each qualifier copies every level of the type. */
    gives((pattern){"#define D [1][1][1][1][1][1][1][1][1][1]\n"
                    "typedef int T D D D D D D D D D D D D D D D D D D D D D D D D D;",
                    "const T;", "", "", ""},
          30000, "the parsed source is larger than the limit");
}
