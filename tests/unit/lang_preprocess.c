/* The preprocessor, by the tokens that it leaves. */
#include "base/text.h"
#include "ir/ir.h"
#include "lang/token.h"
#include "support/scratch.h"
#include "support/test.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    fr_source source;
    void (*show)(fr_translation *t, const fr_token *token, fr_text *text);
    fr_text text;
} trial;

static void show_spelling(fr_translation *t, const fr_token *token, fr_text *text)
{
    (void)t;
    fr__text_printf(text, "%s", token->name->text);
}

static void show_pragmas(fr_translation *t, const fr_token *token, fr_text *text)
{
    show_spelling(t, token, text);
    if (token->contracts) fr__text_printf(text, "'");
    if (token->unroll) fr__text_printf(text, "*%u", token->unroll);
}

static void show_value(fr_translation *t, const fr_token *token, fr_text *text)
{
    fr_literal literal = fr__literal_value(t, token);
    fr__text_printf(text, "%s:%llx", fr_dtype_name(literal.dtype),
                    (unsigned long long)literal.bits);
}

static void preprocess(fr_translation *t, void *context)
{
    trial *run = context;
    for (const fr_token *token = fr__preprocess(t, &run->source); token->kind; token++) {
        if (run->text.length) fr__text_printf(&run->text, " ");
        (run->show ? run->show : show_spelling)(t, token, &run->text);
    }
}

/* `wanted` is all of the tokens, or a part of the message. */
static void expect(trial run, fr_status status, const char *wanted)
{
    fr_translation t = {0};
    fr_error *error = fr__translate(&t, preprocess, &run);
    const char *got = error ? error->message : fr__text_string(&run.text);
    bool agrees = error ? error->status == status && strstr(got, wanted)
                        : status == FR_OK && strcmp(got, wanted) == 0;
    CHECK_THAT(agrees, "for\n%.300s\nwanted\n%s\nbut got\n%.600s", run.source.text, wanted, got);
    fr__error_release(error);
    fr__text_free(&run.text);
    fr__arena_free(&t.arena);
}

static void gives(const char *source, const char *tokens)
{
    expect((trial){.source.text = source}, FR_OK, tokens);
}

static void refuses(const char *source, const char *message)
{
    expect((trial){.source.text = source}, FR_ERROR_SOURCE, message);
}

TEST(tokens_are_as_long_as_they_can_be)
{
    gives("a+++b<<=c->d...e..1e+5f.x 0x1p-3", "a ++ + b <<= c -> d ... e . .1e+5f.x 0x1p-3");
    gives("\"a\\\"/*b*/\" '\\'' x/**/y//z\nw", "\"a\\\"/*b*/\" '\\'' x y w");
    gives("ab\\\ncd +\\  \r\n= // more \\\n comment\nend", "abcd += end");
}

TEST(sources_are_read_however_they_were_saved)
{
    gives("\xef\xbb\xbf#define A 1\r\nA /* caf\xc3\xa9 */ // caf\xe9\r\nB\x1a", "1 B");
    gives("#define A 1\rA\xc2\xa0\xce\xb1", "1 \xce\xb1");
    refuses("\xef\xbb\xbfx\r\n\ty \xe2\x80\x9c\r\n",
            "<source>:2:4: error: unexpected non-ASCII character '\xe2\x80\x9c'\n"
            "\ty \xe2\x80\x9c\n"
            "\t  ^");
    refuses("/* \xc3\xa9\xe9 */ @", "/* \xc3\xa9? */ @\n         ^");
}

TEST(macros_are_replaced_and_read_again)
{
    gives("#define a a b\n#define b a\na b", "a a a b");
    gives("#define f(x) x*g\n#define g(x) f(x)\nf(2)(9)", "2 * 9 * g");
    gives("#define f(x) [x]\nf f\n(f(1)) f((,)) f()", "f [ [ 1 ] ] [ ( , ) ] [ ]");
    gives("#define f() 1\n#define g (x)\nf() g", "1 ( x )");
    gives("#define id(x) x\n#define self id(self)\nid(self)", "self");
    gives("#define f(x, y) x y\nf(1,\n#if 0\n2\n#else\n3\n#endif\n)", "1 3");
    gives("#define A 1\n#define A 2\nA\n#undef A\nA", "2 A");
}

TEST(macros_take_the_rest_of_their_arguments)
{
    gives("#define f(a, ...) a:__VA_ARGS__\nf(1,2,3) f(4)", "1 : 2 , 3 4 :");
    gives("#define f(a, rest...) g(a, ## rest)\nf(1) f(1,2,3)", "g ( 1 ) g ( 1 , 2 , 3 )");
}

TEST(tokens_are_pasted_and_quoted)
{
    gives("#define c(a, b) a##b\n#define x(a, b) c(a, b)\n#define N 4\n"
          "c(float, N) x(float, N) c(,y) c(y,) c(,) c(<,<=) c(1 2,3 4)",
          "floatN float4 y y <<= 1 23 4");
    gives("#define c(a, b, d) a##b##d\nc(1,,3) c(,,3) 0 c(,2,)", "13 3 0 2");
    gives("#define AB 7\n#define c(a, b) a ## b\nc(A, B)", "7");
    gives("#define lane(v, i) v.##i\n#define c(a, b) a##b\nlane(p, x) c(/,*) c(/,/)",
          "p . x / * / /");
    gives("#define s(x) #x\n#define t(x) s(x)\n#define N 4\ns( a  +\"\\n\" ) s(N) t(N) s()",
          "\"a +\\\"\\\\n\\\"\" \"N\" \"4\" \"\"");
}

TEST(conditions_follow_c)
{
    static const char *const truths[] = {
        "1 + 2 * 3 == 7 && 7 / 2 == 3 && -7 % 2 == -1 && 8 - 2 - 1 == 5",
        "-1 < 0 && -1 > 0u && 0xffffffff > -1 && -8 >> 1 == -4 && 1 << 40 > 0",
        "(5 & 3 | 8 ^ 1) == 9 && ~0 == -1 && +1 >= 1 && 1 <= 1 && 1 != 2",
        "1 || 1 / 0",
        "0 ? 1 / 0 : !unknown",
        "defined cl_khr_fp64 && !defined(nothing) && __OPENCL_VERSION__ >= CL_VERSION_1_2",
        "'a' == 97 && '\\377' < 0 && true && LONG_MIN / -1 == LONG_MIN",
    };
    for (size_t i = 0; i < FR_COUNT(truths); i++) {
        char source[256];
        snprintf(source, sizeof source, "#if %s\nyes\n#endif\n#if !(%s)\nno\n#endif", truths[i],
                 truths[i]);
        gives(source, "yes");
    }
    gives(
        "#if 0\ndon't\n#if 1\n#bogus\n#else\na\n#endif\n#elif 1\nb\n#elif 1/0\nc\n#else\nd\n#endif",
        "b");
    gives("#define D defined(X)\n#if D\na\n#endif\n#ifndef X\nb\n#endif\n#ifdef D\nc\n#endif",
          "b c");
}

TEST(places_can_be_asked_for_and_changed)
{
    gives("#define L __LINE__\nL\n\nL __FILE__ __COUNTER__ __COUNTER__", "2 4 \"<source>\" 0 1");
    gives("\n#line 50 \"a.cl\"\n__LINE__\n#line 7\n\n__LINE__ __FILE__", "50 8 \"a.cl\"");
    refuses("#line 9 \"b.cl\"\n#define BAD @\n  BAD", "b.cl:10:3: error: unexpected character '@'");
}

TEST(pragmas_mark_the_tokens_that_they_govern)
{
    expect((trial){.source.text =
                       "a {\n#pragma OPENCL FP_CONTRACT ON\nb {c} } d\n#define N 4\n"
                       "#pragma unroll (N)\ne f _Pragma(\"unroll\") g\n#pragma nounroll\nh\n"
                       "#pragma OPENCL EXTENSION all : enable\ni",
                   .show = show_pragmas},
           FR_OK, "a { b' {' c' }' } d e*4 f g*65535 h*1 i");
}

TEST(literals_have_the_types_of_c)
{
    expect((trial){.source.text =
                       "7 010 0b11 2147483648 0x80000000 1u 1L 0xffffffffffffffff 1LLU '\\n' "
                       "'\\xff' 1.5f 1.5 0x1p1F 1e0",
                   .show = show_value},
           FR_OK,
           "int32:7 int32:8 int32:3 int64:80000000 uint32:80000000 uint32:1 int64:1 "
           "uint64:ffffffffffffffff uint64:1 int32:a int32:ffffffff float32:3fc00000 "
           "float64:3ff8000000000000 float32:40000000 float64:3ff0000000000000");
    static const char *const malformed[] = {"09", "1x",   "1.5ff", "1e",
                                            "0x", "'ab'", "'\\x'", "18446744073709551616"};
    for (size_t i = 0; i < FR_COUNT(malformed); i++)
        expect((trial){.source.text = malformed[i], .show = show_value}, FR_ERROR_SOURCE, ":1:1: ");
    expect(
        (trial){.source = {"0.5 1 0x1e 2.f\n#ifdef cl_khr_fp64\nx\n#endif", .lacks_float64 = true}},
        FR_OK, "0.5f 1 0x1e 2.f");
}

TEST(mistakes_are_named)
{
    static const char *const cases[][2] = {
        {"a /* b", "1:3: error: unterminated /* comment"},
        {"\"abc\n", "missing terminating \" character"},
        {"#if 1\n", "1:2: error: unterminated conditional directive"},
        {"#if 0\n", "unterminated conditional directive"},
        {"#endif", "#endif without #if"},
        {"#if 0\n#else\n#elif 1\n#endif", "#elif after #else"},
        {"#if\n#endif", "expected value"},
        {"#if 1 2\n#endif", "expected an operator"},
        {"#if (1\n#endif", "expected ')'"},
        {"#if 1 / 0\n#endif", "division by zero"},
        {"#if 1.5\n#endif", "floating point literal"},
        {"#error no  way", "#error no way"},
        {"#improve", "invalid preprocessing directive '#improve'"},
        {"#define", "macro name missing"},
        {"#define 1", "must be an identifier"},
        {"#define f(a, a)", "duplicate macro parameter name 'a'"},
        {"#define f(a", "missing ')'"},
        {"#define f(a) #b", "'#' is not followed by a macro parameter"},
        {"#define f ## a", "either end"},
        {"#define f(a) a\nf(1, 2)", "too many arguments for macro 'f'"},
        {"#define f(a, b) a\nf(1)", "too few arguments for macro 'f'"},
        {"#define f(a) a\nf(1", "2:1: error: unterminated call of macro 'f'"},
        {"#include \"nowhere.h\"", "1:10: error: 'nowhere.h' file not found"},
        {"#include \"/\"", "file not found"},
        {"#include nowhere", "expected \"FILENAME\""},
    };
    for (size_t i = 0; i < FR_COUNT(cases); i++)
        refuses(cases[i][0], cases[i][1]);
}

static void with_define(fr_define define, fr_status status, const char *wanted)
{
    expect((trial){.source = {"A(2) B", .options = {.defines = &define, .define_count = 1}}},
           status, wanted);
}

TEST(a_host_define_stays_one_definition)
{
    with_define((fr_define){"B", NULL}, FR_OK, "A ( 2 ) 1");
    with_define((fr_define){"A(x)", "x * // twice\n x"}, FR_OK, "2 * 2 B");
    with_define((fr_define){"B", "1\n#define A 3"}, FR_OK, "A ( 2 ) 1 # define A 3");
    with_define((fr_define){"B", "1 \\"}, FR_ERROR_SOURCE, "lone backslash");
    with_define((fr_define){"B", "/*"}, FR_ERROR_SOURCE, "unterminated /* comment");
    with_define((fr_define){"B 1", "2"}, FR_ERROR_ARGUMENT, "'B 1' is not a name");
    with_define((fr_define){"A(x) y", "2"}, FR_ERROR_ARGUMENT, "is not a name");
    with_define((fr_define){NULL, "2"}, FR_ERROR_ARGUMENT, "no name");
}

static void repeat(fr_text *text, const char *piece, int times)
{
    for (int i = 0; i < times; i++)
        fr__text_printf(text, "%s", piece);
}

static void passes_limit(fr_text *source, const char *message)
{
    expect((trial){.source.text = source->data}, FR_ERROR_LIMIT, message);
    fr__text_free(source);
}

TEST(limits_are_refusals)
{
    fr_text source = {0};
    repeat(&source, "/* A comment. */", FR_MAX_SOURCE_BYTES / 16 + 1);
    passes_limit(&source, "past the limit of 4 MiB");
    repeat(&source, "#if 1\n", FR_MAX_NESTING + 1);
    passes_limit(&source, "conditionals are nested");
    repeat(&source, "#if ", 1);
    repeat(&source, "(!", 100000);
    passes_limit(&source, "operators are nested");
    repeat(&source, "#define f(x) x\n", 1);
    repeat(&source, "f(", FR_MAX_NESTING + 1);
    repeat(&source, ")", FR_MAX_NESTING + 1);
    passes_limit(&source, "macro calls are nested");

    /* Each level doubles the tokens, one token's length, or the calls that give nothing. */
    static const char *const doublers[] = {"#define f(x) x x\n",
                                           "#define f(x) g(x)\n#define g(x) x##x\n"};
    for (size_t i = 0; i < FR_COUNT(doublers); i++) {
        repeat(&source, doublers[i], 1);
        repeat(&source, "f(", 60);
        repeat(&source, "a", 1);
        repeat(&source, ")", 60);
        passes_limit(&source, "macro expansion passes the limit");
    }
    for (int level = 0; level < 60; level++)
        fr__text_printf(&source, "#define m%d m%d m%d\n", level, level + 1, level + 1);
    repeat(&source, "#define m60\nm0", 1);
    passes_limit(&source, "macro expansion passes the limit");
}

TEST(long_tokens_do_not_multiply_past_the_limits)
{
    static const char *const uses[] = {"#if __has_include(LONG)\n#endif\n", "#line 1 LONG\n"};
    fr_text source = {0};
    for (size_t i = 0; i < FR_COUNT(uses); i++) {
        repeat(&source, "#define LONG \"", 1);
        repeat(&source, "0123456789", 10000);
        repeat(&source, "\"\n", 1);
        repeat(&source, uses[i], 1000);
        passes_limit(&source, "macro expansion passes the limit");
    }
}

static void allot_too_much(fr_translation *t, void *context)
{
    fr__allot(t, 1, 1);
    fr__allot(t, *(size_t *)context, 2);
}

TEST(memory_is_limited_whatever_takes_it)
{
    size_t counts[] = {FR_MAX_TRANSLATION_BYTES / 2, FR_MAX_TRANSLATION_BYTES, SIZE_MAX / 2 + 2};
    for (size_t i = 0; i < FR_COUNT(counts); i++) {
        fr_translation t = {0};
        fr_error *error = fr__translate(&t, allot_too_much, &counts[i]);
        CHECK(error && error->status == FR_ERROR_LIMIT && strstr(error->message, "512 MiB"));
        fr__error_release(error);
        fr__arena_free(&t.arena);
    }
}

TEST(a_files_name_is_made_safe_to_print)
{
    refuses("#line 1 \"a\\xff\\033b\"\n#error", "a??b:1:2: error");
}

static void save(const char *path, const char *text)
{
    CHECK(scratch_write(path, text, strlen(text)));
}

static void including(const char *source, fr_status status, const char *wanted)
{
    const char *folders[] = {"missing", "a library"};
    fr_kernel_options options = {
        .path = "kernels/main.cl", .include_folders = folders, .include_folder_count = 2};
    expect((trial){.source = {source, .options = options}}, status, wanted);
}

TEST(files_are_included)
{
    scratch_enter();
    REQUIRE(mkdir("kernels", 0700) == 0 && mkdir("a library", 0700) == 0);
    save("kernels/both.h", "beside");
    save("a library/both.h", "\xef\xbb\xbflibrary\r\n");
    save("a library/once.h", "#pragma once\n#include \"both.h\"\n");
    including("#include \"both.h\"\n#include <both.h>\n#define H \"both.h\"\n#include H\nend",
              FR_OK, "beside library beside end");
    including("#include \"once.h\"\n#include \"..\\a library\\once.h\"", FR_OK, "library");
    including("#if __has_include(<once.h>) && !__has_include(\"no.h\")\nyes\n#endif", FR_OK, "yes");

    save("kernels/open.h", "\n#if 1\n");
    including("#include \"open.h\"\n#endif", FR_ERROR_SOURCE,
              "kernels/open.h:2:2: error: unterminated");
    save("kernels/self.h", "#include \"self.h\"\n");
    including("#include \"self.h\"", FR_ERROR_LIMIT, "#include is nested");
    CHECK(scratch_write("kernels/wide.h",
                        "\xff\xfe"
                        "a\0b\0",
                        6));
    including("#include \"wide.h\"", FR_ERROR_SOURCE, "save it as UTF-8");
    REQUIRE(mkfifo("kernels/pipe.h", 0600) == 0);
    including("#include \"pipe.h\"", FR_ERROR_SOURCE, "file not found");
}
