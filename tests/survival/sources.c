/* Kernels' sources that are as deep as the language allows, or deeper, on a small stack. */
#include "host.h"
#include "support/kernels.h"
#include "work.h"

#include <string.h>

/* Each doubles x[i]. The opening and the closing are repeated. */
static const struct {
    const char *start, *opening, *middle, *closing, *end;
    int most; /* That the language allows, or nearly. */
} shapes[] = {
    {"x[i] *= ", "(", "2", ")", ";", 240},
    {"x[i] = x[i] * 2", " + 0 * x[i]", "", "", ";", 4000},
    {"", "if (x[i] >= 0) { ", "x[i] *= 2;", " }", "", 120},
    {"", "if (x[i] >= 0) ", "x[i] *= 2;", "", "", 240},
    {"", "for (int j = x[i] < 0; j < 1; j++) ", "x[i] *= 2;", "", "", 190},
    {"x[i] *= ", "x[i] < 0 ? 0 : ", "2", "", ";", 240},
    {"int z = x[i] < 0, j = i; ", "j = j * (1 + z) + z; ", "", "", "x[j] *= 2;", 6000},
    {"global float *p = x; int z = x[i] < 0; ", "p = z ? p + 1 : p; ", "", "", "p[i] *= 2;", 3000},
};

static char *repeat(char *at, const char *text, int count)
{
    for (int i = 0; i < count; i++)
        at = stpcpy(at, text);
    return at;
}

static fr_status create(int shape, int depth, fr_kernel *kernel)
{
    static char source[16 << 20];
    char *at = stpcpy(source, "kernel void deep(global float *x) { int i = get_global_id(0); ");
    at = repeat(stpcpy(at, shapes[shape].start), shapes[shape].opening, depth);
    at = repeat(stpcpy(at, shapes[shape].middle), shapes[shape].closing, depth);
    stpcpy(stpcpy(at, shapes[shape].end), " }");
    return fr_kernel_create(source, NULL, NULL, kernel);
}

/* With enough items for the launching thread to look for machine code, and so to write it as C. */
static void emit_and_launch(fr_scope s, fr_kernel kernel)
{
    enum { ITEMS = 8 * FEW };
    for (fr_target target = FR_TARGET_IR; target <= FR_TARGET_C; target++) {
        fr_status status = fr_kernel_emit(kernel, target, FR_INTS(64), NULL, 0, NULL);
        if (target != FR_TARGET_C || status != FR_ERROR_UNSUPPORTED) CHECK_OK(status);
    }
    fr_array doubled = LAUNCH(kernel, FR_INTS(ITEMS), FR_ANY_GROUP, ARRAY(counting(s, ITEMS)));
    CHECK_OK(read_multiples(doubled, ITEMS, 2));
}

ON_A_SMALL_STACK(the_deepest_are_translated_and_run, runs_on("cpu"))
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    for (int shape = 0; shape < COUNT(shapes); shape++) {
        fr_kernel kernel;
        int depth = shapes[shape].most;
        if (depth > 1000) depth = by_level(300, 1000, depth);
        if (!CHECK_OK(create(shape, depth, &kernel))) continue;
        emit_and_launch(s, kernel);
        CHECK_OK(fr_kernel_release(kernel));
    }
    CHECK_OK(fr_scope_close(s));
}

ON_A_SMALL_STACK(far_deeper_ones_are_refused, runs_on("cpu"))
{
    for (int shape = 0; shape < COUNT(shapes); shape++)
        CHECK_STATUS(create(shape, 100 * shapes[shape].most, &(fr_kernel){0}), FR_ERROR_LIMIT);
}
