/* What the parser accepts, and the types, layouts and constants that it finds there. */
#include "lang_parsed.h"

#include "ir/ir.h"

#include <fenv.h>

/* Parses a kernel that ends with the statement `expression;`, and gives that, or NULL. */
static const fr_expr *parse_last(parsed *result, const char *declarations, const char *expression)
{
    fr_text source = {0};
    fr__text_printf(&source,
                    "%s\nkernel void k(char c, uchar uc, int i, uint u, long l, float f, double d,"
                    " char4 c4, int4 i4, uint4 u4, float3 f3, float4 f4, double2 d2, float16 f16,"
                    " global float *g, const global float *cg) { bool b = i; int a[2][3]; %s; }",
                    declarations, expression);
    bool is_valid = parse_valid(result, fr__text_string(&source));
    fr__text_free(&source);
    if (!is_valid) return NULL;
    const fr_statement *last = result->module->kernels[0]->body->body;
    while (last->next)
        last = last->next;
    return last->value;
}

static void has_type(const char *expression, const char *type)
{
    parsed result;
    const fr_expr *expr = parse_last(&result, "", expression);
    if (!expr) return;
    const char *got = fr__spell_type(&result.t, expr->type);
    CHECK_THAT(strcmp(got, type) == 0, "%s is %s, not %s", expression, got, type);
    discard(&result);
}

static void folds_to(const char *declarations, const char *expression, uint64_t bits)
{
    parsed result;
    const fr_expr *expr = parse_last(&result, declarations, expression);
    if (!expr) return;
    CHECK_THAT(expr->kind == FR_EXPR_CONSTANT && expr->bits == bits, "%s %s: kind %d, bits %llx",
               declarations, expression, expr->kind, (unsigned long long)expr->bits);
    discard(&result);
}

/* `declarations` define the constant variable x. */
static void holds(const char *declarations, const void *bytes, size_t size)
{
    parsed result;
    const fr_expr *address = parse_last(&result, declarations, "&x");
    if (!address) return;
    const fr_variable *x = address->left->variable;
    CHECK_THAT(x->type->space == FR_SPACE_CONSTANT && fr__size_of(x->type) == (int64_t)size &&
                   memcmp(x->bytes, bytes, size) == 0,
               "%s", declarations);
    discard(&result);
}

#define HOLDS(declarations, type, ...) \
    holds(declarations, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

/* `type` has a member m. */
static void is_laid_out(const char *type, int64_t size, int64_t alignment, int64_t offset)
{
    char declarations[400];
    snprintf(declarations, sizeof declarations, "typedef %s T;", type);
    folds_to(declarations, "sizeof(T)", (uint64_t)size);
    folds_to(declarations, "__alignof__(T)", (uint64_t)alignment);
    parsed result;
    const fr_expr *address = parse_last(&result, declarations, "&((global T *)g)->m");
    if (!address) return;
    CHECK_THAT(address->left->offset == offset, "%s", type);
    discard(&result);
}

TEST(operators_give_c_types)
{
    static const char *const cases[][2] = {
        {"c + uc", "int"},
        {"i + u", "uint"},
        {"u + l", "long"},
        {"l + sizeof i", "ulong"},
        {"l * f", "float"},
        {"f + 1.0", "double"},
        {"-b", "int"},
        {"uc << l", "int"},
        {"d < 1", "int"},
        {"f && g", "int"},
        {"c += d", "char"},
        {"b ? c : uc", "int"},
        {"f ? 1 : 2.f", "float"},
        {"(unsigned long long)i", "ulong"},
        {"(short unsigned int)i", "ushort"},
        {"g - cg", "long"},
        {"1 + g", "global float *"},
        {"b ? g : cg", "const global float *"},
        {"b ? NULL : g", "global float *"},
        {"b ? g : (global int *)g", "global void *"},
        {"2[cg]", "const global float"},
        {"a", "int (*)[3]"},
        {"&a", "int (*)[2][3]"},
        {"(i, a[1])", "int *"},
        {"&cg", "const global float **"},
        {"(local int *const (*)[2])0", "local int *const (*)[2]"},
        {"\"text\"", "constant char *"},
        {"(int[]){1, 2}", "int *"},
        {"b ? (void)0 : barrier(0)", "void"},
    };
    for (size_t i = 0; i < FR_COUNT(cases); i++)
        has_type(cases[i][0], cases[i][1]);
}

TEST(operators_give_vector_types)
{
    static const char *const cases[][2] = {
        {"c4 + c4", "char4"},
        {"c4 + 1", "char4"},
        {"-c4", "char4"},
        {"2 * f4 * 0.5", "float4"},
        {"f4 < 1", "int4"},
        {"d2 == d2", "long2"},
        {"!c4", "char4"},
        {"f3 && f", "int3"},
        {"u4 >> i4", "uint4"},
        {"c4 << l", "char4"},
        {"u4 ? f4 : 0", "float4"},
        {"i4 ? 1 : 2.f", "float4"},
        {"b ? f : f4", "float4"},
        {"f4.xxyyzzww", "float8"},
        {"f4.bgr", "float3"},
        {"f16.sFa", "float2"},
        {"f3.hi", "float2"},
        {"f16.odd.even.lo", "float2"},
        {"f4[i]", "float"},
        {"(float4)(f3, i).w", "float"},
        {"(float4)(float)i", "float4"},
        {"((const global float4 *)cg)->xy", "const global float2"},
    };
    for (size_t i = 0; i < FR_COUNT(cases); i++)
        has_type(cases[i][0], cases[i][1]);
}

TEST(scalars_fold_as_they_would_run)
{
    folds_to("", "1 + 2 * 3 - 4 / 2 % 3 << 1 | 1", 11);
    folds_to("", "-7 / 2 * 10 + -7 % 2 == -31", 1);
    folds_to("", "-1 < 1u", 0);
    folds_to("", "2 >= 3 || 3 > 2", 1);
    folds_to("", "1 << 33", 2);
    folds_to("", "-8 >> 1", 0xfffffffc);
    folds_to("", "LONG_MIN / -1", (uint64_t)1 << 63);
    folds_to("", "1 / 0 + 1 % 0", 0);
    folds_to("", "(char)200 + (uchar)-1 + (bool)0.1", 200);
    folds_to("", "(int)1e20f", INT32_MAX);
    folds_to("", "(uint)-1.5 + (long)NAN", 0);
    folds_to("", "(float)0x1000001000000001L", fr__float_bits(FR_FLOAT32, 0x1.000002p60));
    folds_to("", "(double)ULONG_MAX", fr__float_bits(FR_FLOAT64, 0x1p64));
    folds_to("", "1.f / 3", fr__float_bits(FR_FLOAT32, 1.0 / 3));
    folds_to("", "-0.f", 0x80000000);
    folds_to("", "0.f / 0", 0x7fc00000);
    folds_to("", "0 && i", 0);
    folds_to("", "0 ? i : 1 ? 5 : i", 5);
    folds_to("", "sizeof(float3) + vec_step(f3) + sizeof a[0] + sizeof \"ab\" \"c\"", 36);
    folds_to("enum { A = 'a', B, C = B * 2, D, };", "D", 197);
    folds_to("enum { HIGH = 0x80000000 };", "HIGH > 0", 1);
    folds_to("constant int n = 3;", "const int m = n * n; m + 1", 10);
    folds_to("", "const int n = 16; local float tile[n][n / 2]; sizeof tile", 512);
    folds_to("constant int sizes[] = {2, 5};", "char t[sizes[1]]; sizeof t", 5);
}

TEST(folding_ignores_the_hosts_rounding)
{
    fesetround(FE_TOWARDZERO);
    folds_to("", "1.f / 3", 0x3eaaaaab);
    CHECK(fegetround() == FE_TOWARDZERO);
    fesetround(FE_TONEAREST);
}

TEST(records_are_laid_out_as_in_c)
{
    is_laid_out("struct { char c; double m; short s; }", 24, 8, 8);
    is_laid_out("struct { bool b; float3 m; char c; }", 48, 16, 16);
    is_laid_out("struct { char c; double16 m; }", 256, 128, 128);
    is_laid_out("union { char c[5]; int m; }", 8, 4, 0);
    is_laid_out("struct { char c; union { int i; struct { short s, m; }; }; }", 8, 4, 6);
    is_laid_out("struct node { int i; global struct node *m; }", 16, 8, 8);
    is_laid_out("struct { char c; int m[]; }", 4, 4, 4);
    is_laid_out("struct __attribute__((packed)) { char c; int m; }", 5, 1, 1);
    is_laid_out("struct { char c; long m; } __attribute__((__packed__, aligned(4)))", 12, 4, 1);
    is_laid_out("struct { short s; int m __attribute__((packed)); char c; }", 8, 2, 2);
    is_laid_out("struct { char c, m __attribute__((aligned(32))); }", 64, 32, 32);
    is_laid_out("int wide __attribute__((aligned(16))); typedef struct { char c; wide m; }", 32, 16,
                16);
    is_laid_out("struct { enum __attribute__((packed)) { E = 255 } e; char m; }", 2, 1, 1);
}

TEST(constants_hold_their_bytes)
{
    HOLDS("constant int x[] = {1, -2, 3,};", int32_t, 1, -2, 3);
    HOLDS("static const short x[2][3] = {{1}, 4, 5};", int16_t, 1, 0, 0, 4, 5, 0);
    HOLDS("const char x[][2] = {1, 2, 3};", int8_t, 1, 2, 3, 0);
    HOLDS("constant char x[] = {[3] = 1, 2, [1] = 3, 4};", int8_t, 0, 3, 4, 1, 2);
    HOLDS("constant char x[2][2] = {[0][1] = 1, 2, 3, 4, {5}};", int8_t, 0, 1, 2, 3);
    HOLDS("constant char x[2][2] = {{1, 2}, {3, 4}, [0] = {5}};", int8_t, 5, 0, 3, 4);
    HOLDS("constant struct { int a; struct { int b, c[2]; }; int d; } x = {.c[1] = 1, 2, .a = 3};",
          int32_t, 3, 0, 0, 1, 2);
    HOLDS("constant union { int i; float f; } x[] = {1, {.f = 1}, 2};", int32_t, 1, 0x3f800000, 2);
    HOLDS("typedef struct { int a, b; } P; constant P x[] = {(P){.b = 1}, 2, 3, {}};", int32_t, 0,
          1, 2, 3, 0, 0);
    HOLDS("constant char x[] = \"a\\0\" \"b\";", char, 'a', 0, 'b', 0);
    HOLDS("constant uchar x[] = {\"\\xff\"};", uint8_t, 255, 0);
    HOLDS("constant char x[][2] = {\"ab\", {\"c\"}};", char, 'a', 'b', 'c', 0);
    HOLDS("constant struct { char s[3], c; } x = {\"a\", 'b'};", char, 'a', 0, 0, 'b');
    HOLDS("constant bool x[] = {2, 0.0, 0.5};", uint8_t, 1, 0, 1);
    HOLDS("constant double x = {M_PI / 2};", double, 0x1.921fb54442d18p0);
    HOLDS("extern constant int x[]; int f(void) { return x[0]; } constant int x[] = {7};", int32_t,
          7);
}

TEST(constant_vectors_fold)
{
    HOLDS("constant float3 x[] = {(float3)(1, 2, 3), 4, {5, 6, 7}, {0}};", float, 1, 2, 3, 0, 4, 4,
          4, 0, 5, 6, 7, 0, 0, 0, 0, 0);
    HOLDS("constant float2 v = {1, 2}; constant float4 x = (float4)(v.yx, v) * 0.5f - v.x;", float,
          0, -.5f, -.5f, 0);
    HOLDS("constant int4 x = (float4)(1, 2, 3, NAN) > 2;", int32_t, 0, 0, -1, 0);
    HOLDS("constant int2 x = (int2)(1, -1) ? 5 : 6;", int32_t, 6, 5);
    HOLDS("constant char2 x = (char2)(0, 3) || (char2)0;", int8_t, 0, -1);
    HOLDS("constant uchar2 x = (uchar2)(255, 1) << 9;", uint8_t, 254, 2);
    HOLDS("constant uchar2 x = (uchar2)true;", uint8_t, 255, 255);
    HOLDS("constant char4 x = (char8)(0, 1, 2, 3, 4, 5, 6, 7).odd.wzyx;", int8_t, 7, 5, 3, 1);
}

TEST(kernels_keep_their_hints)
{
    parsed result;
    if (!parse_valid(&result,
                     "__attribute__((vendor_hint(2), reqd_work_group_size(8, 2 * 2, 1)))\n"
                     "void __kernel first(float x);\n"
                     "void first(float x) {\n"
                     "#pragma unroll 4\n"
                     "  while (x) x = x * x + 1;\n"
                     "  __attribute__((opencl_unroll_hint)) do {\n"
                     "#pragma OPENCL FP_CONTRACT ON\n"
                     "    x -= x * x;\n"
                     "  } while (x);\n"
                     "}\n"
                     "kernel __attribute__((vec_type_hint(float4))) void second() { first(1); }"))
        return;
    REQUIRE(result.module->kernel_count == 2);
    const fr_function_tree *first = result.module->kernels[0];
    CHECK(memcmp(first->required_group, (uint32_t[]){8, 4, 1}, sizeof(uint32_t[3])) == 0);
    CHECK(result.module->kernels[1]->required_group[0] == 0);
    const fr_statement *loop = first->body->body;
    CHECK(loop->unroll == 4 && !loop->body->body->value->right->contracts);
    loop = loop->next;
    CHECK(loop->unroll == FR_UNROLL_FULLY && loop->tests_last);
    CHECK(loop->body->body->value->right->contracts);
    discard(&result);
}

TEST(labels_belong_to_the_nearest_switch)
{
    parsed result;
    if (!parse_valid(&result, "kernel void k(char n) { switch (n) { int unset;\n"
                              "  case -1: do { default: switch (n) case 7: n++;\n"
                              "  if (n) case 7: n--; } while (n); case 'a': } }"))
        return;
    const fr_statement *outer = result.module->kernels[0]->body->body;
    REQUIRE(outer->case_count == 4);
    CHECK(outer->value->type->dtype == FR_INT32 && outer->cases[0]->bits == UINT32_MAX);
    CHECK(outer->cases[1]->is_default && outer->cases[2]->bits == 7);
    discard(&result);
}

TEST(only_a_definition_hides_a_builtin)
{
    static const struct {
        const char *declarations, *expression;
        fr_expr_kind kind;
    } cases[] = {
        {"extern int printf(constant char *format, ...);", "printf(\"\")", FR_EXPR_BUILTIN},
        {"float sqrt(float); double sqrt(double);", "sqrt(f4)", FR_EXPR_BUILTIN},
        {"int dot(int a) { return a; }", "dot(1)", FR_EXPR_CALL},
        {"int dot(int); int f(void) { return dot(1); } int dot(int a) { return a; }", "dot(1)",
         FR_EXPR_CALL},
        {"#define max(a, b) a", "(max)(i, 1)", FR_EXPR_BUILTIN},
        {"", "{ float max = 1; } max(i, 1)", FR_EXPR_BUILTIN},
    };
    for (size_t i = 0; i < FR_COUNT(cases); i++) {
        parsed result;
        const fr_expr *call = parse_last(&result, cases[i].declarations, cases[i].expression);
        if (!call) continue;
        CHECK_THAT(call->kind == cases[i].kind, "%s", cases[i].declarations);
        discard(&result);
    }
}

TEST(declarations_take_every_form)
{
    accepts("typedef int T, *P, A[2]; typedef int T; void f(T (x), P, A a) { T T = 1; T * T; }");
    accepts(
        "struct s; void f(struct s *p) { struct s { int a; } v; v.a = !p; } struct s { int b; };");
    accepts("enum e { A }; enum e f(enum e e) { enum { A = 5 }; return e + A; };;");
    accepts("static inline __attribute__((always_inline)) float (f)(register int a[static 2],"
            " float m[][sizeof *a], int *__restrict const volatile p) { return m[*a][*p]; }");
    accepts("typedef float real4 __attribute__((ext_vector_type(4))); float4 f(real4 v) { return "
            "v.wzyx; } _Static_assert(sizeof(real4) == 16, \"size\");");
    accepts("int f(int); void g(void) { int f(int x); __typeof__(f(1)) y = f(2); } "
            "int f(const int x) { return x; }");
    accepts("void f(void) { for (int i = 0, j = 1;; i++, j--) { int i; again: continue; } }");
    accepts("kernel_exec(64, float4) void k(void) {}");
    accepts("int never(void); constant int size = sizeof never();");
}

TEST(habits_of_existing_kernels_are_accepted)
{
    accepts("typedef unsigned int uint; typedef unsigned long ulong; typedef unsigned size_t;");
    accepts(
        "kernel void k(int __constant *n, __private const float step, size_t count) {"
        " if (*n) { volatile __local int nested[4]; constant int t[] = {1}; nested[0] = *t; } }");
    accepts("#define M_PI 3.14f\n#define NULL 0\nvoid f(local int *p) { p = NULL; p += p != 0; }");
    accepts("void f(const global float *in) { global float4 *a = (global float4 *)in;"
            " global int *b = in; global void *c = b; c += a == b; }");
    accepts("int f(int x) { if (x) return 1; } void g(void) { return (void)f(1); }");
    accepts("float f(float x, int i) { return pow(x, 2) + pow(x, 1.5) + exp(x / 255) +"
            " max(x, 0) + fmax(x, 0.0) + mul24(i, 4) + abs(i) + min(i, get_local_id(0)); }");
    accepts("typedef struct { int n; float *host_only; } S;"
            " kernel void k(global S *s) { s[1].n = sizeof s->host_only; }");
    accepts("void f(void) { static const int t[] = {1, 2}; const n = t[1]; int half = n; }");
    accepts(
        "kernel void k(global half *h, local float *l) { vstore_half(vload_half(0, h), 0, &h[1]);"
        " event_t e = async_work_group_copy(l, (global float *)h, 4, 0);"
        " wait_group_events(1, &e); cl_mem_fence_flags f = CLK_LOCAL_MEM_FENCE; barrier(f); }");
}
