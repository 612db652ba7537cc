/* Programs and their variants: what they say of themselves, and the code that they hold. */
#include "base/fault.h"
#include "lang/program.h"
#include "support/test.h"

static fr_custom_program *program;
static fr_custom_variant *variant;

static bool succeeds(fr_error *error)
{
    CHECK_THAT(!error, "%s", error ? error->message : "");
    fr__error_release(error);
    return !error;
}

static void check_failure(fr_error *error, fr_status status, const char *words)
{
    CHECK_THAT(error && error->status == status && strstr(error->message, words),
               "wanted \"%s\", not \"%s\"", words, error ? error->message : "success");
    fr__error_release(error);
}

static void free_both(void)
{
    fr__variant_free(variant);
    fr__program_free(program);
    variant = NULL;
    program = NULL;
}

/* For one dimension, in groups of 32. */
static bool lower(const char *text, bool unchecked)
{
    free_both();
    fr_source source = {text, {sizeof source.options, .unchecked = unchecked}, false};
    fr_variant_request request = {
        1, {32, 1, 1}, .has_shuffles = true, .local_bytes = (const uint64_t[]){0, 100}};
    return succeeds(fr__program_create(&source, NULL, &program)) &&
           succeeds(fr__variant_create(program, &request, &variant));
}

static int count_of(fr_op op)
{
    int count = 0;
    for (fr_value value = 1; value < variant->ir.count; value++)
        count += variant->ir.code[value].op == op;
    return count;
}

TEST(group_numbers_are_divided_exactly)
{
    for (int bits = 0; bits < 32; bits++) {
        for (int64_t near = -3; near <= 3; near++) {
            int64_t divisor = (INT64_C(1) << bits) + near;
            if (divisor < 1 || divisor > INT32_MAX) continue;
            uint64_t words[FR_WORD_PARAMETERS];
            fr__set_grid_words((int64_t[]){divisor, 1, 1}, (uint32_t[]){1, 1, 1}, words);
            uint64_t multiplier = (uint32_t)words[FR_WORD_DIVISORS];
            uint64_t shift = 31 + (words[FR_WORD_DIVISORS] >> 32);
            /* The error grows with the number, and tells first just before a multiple. */
            int64_t last = INT32_MAX / divisor * divisor;
            const int64_t numbers[] = {0, divisor - 1, divisor, last - 1, last, INT32_MAX};
            for (size_t i = 0; i < FR_COUNT(numbers); i++)
                CHECK((int64_t)((uint64_t)numbers[i] * multiplier >> shift) ==
                      numbers[i] / divisor);
        }
    }
}

TEST(plain_code_stays_plain)
{
    REQUIRE(lower("kernel void f(global float4 *x) { x[get_global_id(0)] *= 2; }", true));
    CHECK(count_of(FR_OP_READ) == 1 && count_of(FR_OP_WRITE) == 1);
    CHECK(!count_of(FR_OP_MULHI) && !count_of(FR_OP_IF) && !count_of(FR_OP_VARIABLE));

    REQUIRE(lower("kernel void f(global uchar16 *x) { x[0] += x[1]; }", true));
    CHECK(count_of(FR_OP_READ) == 2 && count_of(FR_OP_WRITE) == 1);

    REQUIRE(lower("typedef struct { int width; global float *at; } matrix;"
                  "float get(matrix m, int row) { return m.at[row * m.width]; }"
                  "kernel void f(global float *a, global float *b, int n) {"
                  "  const float weights[] = {1, 2, 4}; matrix ma = {n, a}, mb = {n, b};\n"
                  "#pragma unroll 4\n"
                  "  for (int i = 0; i < n; i++) *a = get(ma, i) * get(mb, i) * weights[i]; }",
                  true));
    CHECK(count_of(FR_OP_READ) == 3 && !count_of(FR_OP_BLOCK) && variant->private_bytes == 0);
    CHECK(count_of(FR_OP_REPEAT) == 1);
    for (fr_value value = 1; value < variant->ir.count; value++)
        if (variant->ir.code[value].op == FR_OP_REPEAT) CHECK(variant->ir.code[value].bits == 4);
    free_both();
}

TEST(a_variant_knows_what_memory_it_needs)
{
    const char *stores = "kernel void f(global int *x) { *x = 1; }";
    REQUIRE(lower(stores, true));
    CHECK(variant->report_bytes == 0 && !program->cooperates && !program->prints);
    REQUIRE(lower(stores, false));
    CHECK(variant->report_bytes == sizeof(fr_report));
    REQUIRE(lower("kernel void f(void) { printf(\"!\"); }", true));
    CHECK(variant->report_bytes == sizeof(fr_report) + FR_MAX_LOG_BYTES && program->prints);
    REQUIRE(lower("kernel void f(global int *x, local int *a) { local int b[8]; int c[10];"
                  "  a[*x] = b[*x] = c[*x] = 1; barrier(CLK_LOCAL_MEM_FENCE);"
                  "  *x = a[1] + b[1] + c[1]; }",
                  true));
    CHECK(variant->report_bytes == sizeof(fr_report) && program->cooperates);
    CHECK(variant->local_bytes >= 132 && variant->local_bytes <= 144);
    CHECK(variant->private_bytes == 40);
    free_both();
}

TEST(only_kernels_that_use_double_need_float64)
{
    fr_source source = {"float twice(float x) {\n double y = x; return y + y; }\n"
                        "kernel void wide(global float *x) { *x = twice(*x); }\n"
                        "kernel void narrow(global float *x) { *x *= 0.5; }",
                        {.struct_size = sizeof source.options},
                        .lacks_float64 = true};
    check_failure(fr__program_create(&source, "wide", &program), FR_ERROR_UNSUPPORTED, ":2:");
    succeeds(fr__program_create(&source, "narrow", &program));
    free_both();
}

TEST(a_damaged_report_is_not_followed)
{
    REQUIRE(lower("kernel void f(global int *x) { *x = 1; }", false));
    uint64_t words[FR_WORD_PARAMETERS + 2] = {0};
    fr__set_grid_words((int64_t[]){64, 1, 1}, variant->group, words);
    CHECK(!fr__reported_error(variant, words, &(fr_report){0}));
    uint32_t site = variant->site_count - 1, label = variant->label_count - 1;
    const fr_report right = {FR_MISHAP_STRAY, site, label, 1, 2, .offset = INT64_MIN};
    check_failure(fr__reported_error(variant, words, &right), FR_ERROR_INDEX, "work-item (34)");
    const fr_report damaged[] = {
        {77, site, .label = label},
        {FR_MISHAP_STRAY, 0, .label = label},
        {FR_MISHAP_STRAY, site + 1, .label = label},
        {FR_MISHAP_STRAY, site, .label = 0},
        {FR_MISHAP_MISALIGNED, site, .label = label + 1},
        {FR_MISHAP_DIVERGENT, .site = UINT32_MAX},
    };
    for (size_t i = 0; i < FR_COUNT(damaged); i++)
        check_failure(fr__reported_error(variant, words, &damaged[i]), FR_ERROR_KERNEL, "damaged");
    free_both();
}

/* Long enough for the builder to grow several times. */
static const char varied[] =
    "typedef struct { global int *at; char16 c; } box; constant int table[] = {1, 2};"
    "box pick(box a, box b, int n) { if (n) return a; b.c = b.c * a.c + (char)n; return b; }"
    "kernel void f(global int *x, global int *y, global char16 *c) {"
    "  const int own[] = {3, 4}; box boxes[40] = {{x, c[0]}, {y, c[1]}};"
    "  for (int i = 0; i < *x && i < 9; i++) switch (i) {"
    "    case 1: c[i] = pick(boxes[i], boxes[*y], i).c; continue;"
    "    default: *boxes[i].at += i ? table[i] : own[*y]; } }";

TEST(a_trial_survives_each_failed_allocation)
{
    fr_source source = {varied, {.struct_size = sizeof source.options}, false};
    bool fired = true;
    for (uint64_t nth = 1; fired; nth++) {
        fr__fault_arm(FR_FAULT_HOST_MEMORY, nth, false);
        fr_error *error = fr__program_create(&source, NULL, &program);
        fired = fr__fault_disarm();
        CHECK_THAT(fired ? error && error->status == FR_ERROR_NO_MEMORY : !error && nth > 1,
                   "allocation %d: %s", (int)nth, error ? error->message : "success");
        fr__error_release(error);
        free_both();
    }
}
