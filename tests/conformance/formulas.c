#include "conformance/formulas.h"

#include <stdio.h>

cost cost_of(twin *const *outputs, int count)
{
    fr_array arrays[4];
    for (int i = 0; i < count; i++)
        arrays[i] = expect(outputs[i])->array;
    cost spent;
    snprintf(spent.plan, sizeof spent.plan, "%s", explanation(arrays, count));
    fr_stats before = settled_stats();
    CHECK_OK(fr_device_reset_peak(FR_DEFAULT_DEVICE));
    CHECK_OK(fr_eval(arrays, count));
    fr_stats after = settled_stats();
    spent.kernels = after.kernels_launched - before.kernels_launched;
    spent.temporary_bytes = after.temporary_bytes - before.temporary_bytes;
    spent.peak_bytes = after.bytes_peak - before.bytes_in_use;
    return spent;
}

twin *plus(const twin *x, double value)
{
    return binary(fr_add, x, untyped_float(value));
}

twin *times(const twin *x, double value)
{
    return binary(fr_multiply, x, untyped_float(value));
}

twin *softmax(const twin *x, int64_t axis)
{
    twin *e = unary(fr_exp, binary(fr_subtract, x, reduce(MAX, x, FR_AXES(axis), true)));
    return binary(fr_divide, e, reduce(SUM, e, FR_AXES(axis), true));
}

twin *standardise(const twin *x, int64_t axis)
{
    twin *centred = binary(fr_subtract, x, reduce(MEAN, x, FR_AXES(axis), true));
    twin *variance = reduce(MEAN, unary(fr_square, centred), FR_AXES(axis), true);
    return binary(fr_divide, centred, unary(fr_sqrt, plus(variance, 1e-5)));
}
