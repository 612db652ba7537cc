/* Fourier transforms: routines along the last axis, and the views and scaling around them. */
#include "ops/fft.h"

#include "ops/axes.h"
#include "ops/call.h"
#include "ops/complex_parts.h"
#include "ops/formula.h"
#include "ops/promotion.h"
#include "ops/rearrange.h"

#include <ferrule/dtype.h>
#include <ferrule/fft.h>
#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *name;
    fr_fft_variant variant; /* Along the last axis in the list. */
    bool is_inverse;
} transform_kind;

/* The axes, counted from 0, and their lengths. */
typedef struct {
    int count;
    int axes[FR_MAX_RANK];
    int64_t lengths[FR_MAX_RANK];
} dimensions;

static bool check_length(fr_builder *b, int64_t n)
{
    if (n < 1)
        fr__fail(b, FR_ERROR_ARGUMENT, "the length must be at least 1, not %" PRId64, n);
    else if (n > FR_LONGEST_FFT)
        fr__fail(b, FR_ERROR_LIMIT, "the length %" PRId64 " is past the limit of 2^32", n);
    return !b->error;
}

static bool resolve_axes(fr_builder *b, const fr_node *x, fr_ints lengths, fr_ints axes,
                         dimensions *d)
{
    bool has_lengths = !fr__is_all_axes(lengths), has_axes = !fr__is_all_axes(axes);
    uint32_t mask;
    if ((has_lengths && !fr__check_list(b, lengths, "lengths")) ||
        !fr__resolve_axes(b, axes, x->rank, &mask))
        return false;
    d->count = __builtin_popcount(mask);
    if (has_lengths && (has_axes ? lengths.count != d->count : lengths.count > d->count)) {
        fr__fail(b, FR_ERROR_ARGUMENT, "there are %" PRId64 " lengths for %d axes", lengths.count,
                 d->count);
        return false;
    }
    if (has_lengths) d->count = (int)lengths.count;
    for (int i = 0; i < d->count; i++) {
        d->axes[i] = fr__resolve_axis(b, has_axes ? axes.items[i] : i - d->count, x->rank);
        d->lengths[i] = has_lengths ? lengths.items[i] : FR_FFT_WHOLE;
    }
    return true;
}

static bool resolve_lengths(fr_builder *b, const fr_node *x, fr_fft_variant variant, dimensions *d)
{
    for (int i = 0; i < d->count; i++) {
        int64_t extent = x->shape[d->axes[i]];
        bool is_half = variant == FR_FFT_TO_REAL && i == d->count - 1;
        if (d->lengths[i] == FR_FFT_WHOLE && extent <= is_half) {
            fr__fail(b, FR_ERROR_SHAPE, "axis %d of the shape %s is too short without a length",
                     d->axes[i], fr__shape_text(fr__shape_of(x)).text);
            return false;
        }
        if (d->lengths[i] == FR_FFT_WHOLE) d->lengths[i] = is_half ? 2 * (extent - 1) : extent;
        if (!check_length(b, d->lengths[i])) return false;
    }
    return true;
}

/* x's shape, in `extents`, with another last extent. */
static fr_ints with_last(const fr_node *x, int64_t extent, int64_t *extents)
{
    memcpy(extents, x->shape, x->rank * sizeof *extents);
    extents[x->rank - 1] = extent;
    return (fr_ints){extents, x->rank};
}

/* The axis moved last, and cut or padded to `length`. */
static fr_node *as_rows(fr_builder *b, fr_node *x, int axis, int64_t length)
{
    if (!x) return NULL;
    int last = x->rank - 1;
    int64_t missing = length - x->shape[axis], extents[FR_MAX_RANK];
    x = fr__move_axis(b, x, axis, last);
    if (!x || missing <= 0) return fr__narrow(b, x, last, 0, length);
    return fr__concat(b, x, fr__filled(b, with_last(x, missing, extents), x->dtype, 0), last);
}

fr_node *fr__transform_rows(fr_builder *b, fr_node *x, fr_fft_variant variant, int64_t n, int axis)
{
    if (!x) return NULL;
    int last = x->rank - 1;
    fr_dtype dtype = variant == FR_FFT_TO_REAL ? fr__dtypes[x->dtype].part
                                               : fr_promote_types(x->dtype, FR_COMPLEX64);
    int64_t extents[FR_MAX_RANK], length = variant == FR_FFT_FROM_REAL ? fr__half_spectrum(n) : n;
    fr_routine routine = {
        FR_FAMILY_FFT, x->dtype, (int32_t)variant, 0, x->size / x->shape[last], 1, n};
    if (n > 1)
        x = fr__routine(b, &routine, x, NULL, with_last(x, length, extents), dtype);
    else
        x = variant == FR_FFT_TO_REAL ? fr__part(b, x, 0) : fr__astype(b, x, dtype);
    return fr__move_axis(b, x, last, axis);
}

static fr_node *scaled(fr_builder *b, fr_node *x, double scale)
{
    return x && scale != 1 ? mul(b, x, fr__scalar(b, fr__real_number(scale), x->dtype)) : x;
}

static fr_parts scaled_parts(fr_builder *b, fr_node *z, double scale, bool conjugates)
{
    fr_node *re = scaled(b, fr__part(b, z, 0), scale);
    return (fr_parts){re, scaled(b, fr__part(b, z, 1), conjugates ? -scale : scale)};
}

/* Libraries differ in what they make of imaginary parts that a real signal's spectrum cannot have,
 * so those are dropped here. The same kernel does the scaling. */
static fr_node *to_real(fr_builder *b, fr_node *x, int axis, int64_t n, double scale,
                        bool conjugates)
{
    int64_t half = fr__half_spectrum(n);
    fr_parts z = scaled_parts(b, as_rows(b, x, axis, half), scale, conjugates);
    fr_node *term = fr__iota(b, half);
    fr_node *middle = fr__scalar(b, fr__integer_number(n % 2 ? 0 : n / 2), FR_INT64);
    z.im = constant_if(b, either(b, is(b, term, 0), equal(b, term, middle)), 0, z.im);
    return fr__transform_rows(b, fr__unsplit(b, z), FR_FFT_TO_REAL, n, axis);
}

static double scale_of(const dimensions *d, fr_fft_norm norm, bool is_inverse)
{
    double size = 1;
    for (int i = 0; i < d->count; i++)
        size *= (double)d->lengths[i];
    if (norm == FR_FFT_NORM_ORTHO) return 1 / sqrt(size);
    return is_inverse == (norm == FR_FFT_NORM_BACKWARD) ? 1 / size : 1;
}

static fr_node *transform(fr_builder *b, transform_kind kind, fr_node *x, fr_ints lengths,
                          fr_ints axes, fr_fft_norm norm)
{
    dimensions d;
    if (!x || !resolve_axes(b, x, lengths, axes, &d) || !resolve_lengths(b, x, kind.variant, &d))
        return NULL;
    if ((unsigned)norm > FR_FFT_NORM_FORWARD)
        return fr__fail(b, FR_ERROR_ARGUMENT, "%d is not a norm", (int)norm);
    bool from_real = kind.variant == FR_FFT_FROM_REAL, gives_real = kind.variant == FR_FFT_TO_REAL;
    if (from_real && !fr__check_kind(b, x->dtype, FR_KIND_REAL | FR_KIND_BOOL, "operands"))
        return NULL;
    if ((from_real || gives_real) && d.count == 0)
        return fr__fail(b, FR_ERROR_AXIS, "at least one axis is needed, not 0");

    int last = d.count - 1;
    double scale = scale_of(&d, norm, kind.is_inverse);
    x = fr__astype(b, x, fr_promote_types(x->dtype, from_real ? FR_FLOAT32 : FR_COMPLEX64));
    for (int i = gives_real ? last - 1 : last; i >= 0; i--) {
        fr_fft_variant variant = kind.is_inverse ? FR_FFT_TO_TIME : FR_FFT_TO_FREQUENCY;
        x = fr__transform_rows(b, as_rows(b, x, d.axes[i], d.lengths[i]),
                               i == last ? kind.variant : variant, d.lengths[i], d.axes[i]);
    }
    /* Each real routine has one direction, and gives the other by conjugation. */
    if (gives_real) return to_real(b, x, d.axes[last], d.lengths[last], scale, !kind.is_inverse);
    bool conjugates = from_real && kind.is_inverse;
    return scale == 1 && !conjugates ? x : fr__unsplit(b, scaled_parts(b, x, scale, conjugates));
}

static fr_array call_transform(transform_kind kind, fr_scope scope, fr_array x, fr_ints lengths,
                               fr_ints axes, fr_fft_norm norm)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, kind.name);
    return fr__call_end(&call, transform(b, kind, fr__operand(&call, x), lengths, axes, norm));
}

#define ALONG_ONE_AXIS(name, variant, is_inverse)                                                 \
    fr_array fr_##name(fr_scope scope, fr_array x, int64_t n, int64_t axis, fr_fft_norm norm)     \
    {                                                                                             \
        return call_transform((transform_kind){#name, variant, is_inverse}, scope, x, FR_INTS(n), \
                              FR_AXES(axis), norm);                                               \
    }

#define ALONG_AXES(name, variant, is_inverse)                                                  \
    fr_array fr_##name(fr_scope scope, fr_array x, fr_ints lengths, fr_ints axes,              \
                       fr_fft_norm norm)                                                       \
    {                                                                                          \
        return call_transform((transform_kind){#name, variant, is_inverse}, scope, x, lengths, \
                              axes, norm);                                                     \
    }

ALONG_ONE_AXIS(fft, FR_FFT_TO_FREQUENCY, false)
ALONG_ONE_AXIS(ifft, FR_FFT_TO_TIME, true)
ALONG_ONE_AXIS(rfft, FR_FFT_FROM_REAL, false)
ALONG_ONE_AXIS(irfft, FR_FFT_TO_REAL, true)
ALONG_ONE_AXIS(hfft, FR_FFT_TO_REAL, false)
ALONG_ONE_AXIS(ihfft, FR_FFT_FROM_REAL, true)
ALONG_AXES(fftn, FR_FFT_TO_FREQUENCY, false)
ALONG_AXES(ifftn, FR_FFT_TO_TIME, true)
ALONG_AXES(rfftn, FR_FFT_FROM_REAL, false)
ALONG_AXES(irfftn, FR_FFT_TO_REAL, true)

static fr_node *frequencies(fr_builder *b, int64_t n, double spacing, fr_dtype dtype, bool is_half)
{
    if (!dtype) dtype = FR_FLOAT32;
    if (!check_length(b, n) || !fr__check_dtype(b, dtype) ||
        !fr__check_kind(b, dtype, FR_KIND_FLOAT, "frequencies"))
        return NULL;
    if (spacing == 0) return fr__fail(b, FR_ERROR_ARGUMENT, "the spacing is 0");
    fr_node *cycles = fr__iota(b, is_half ? fr__half_spectrum(n) : n);
    if (!is_half) {
        fr_node *count = fr__scalar(b, fr__integer_number(n), FR_INT64);
        cycles = choose(b, less(b, add(b, cycles, cycles), count), cycles, sub(b, cycles, count));
    }
    fr_dtype working = fr__working_type(dtype);
    fr_node *duration = fr__scalar(b, fr__real_number((double)n * spacing), working);
    return fr__cast(b, divide(b, fr__cast(b, cycles, working), duration), dtype);
}

fr_array fr_fftfreq(fr_scope scope, int64_t n, double spacing, fr_dtype dtype)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "fftfreq");
    return fr__call_end(&call, frequencies(b, n, spacing, dtype, false));
}

fr_array fr_rfftfreq(fr_scope scope, int64_t n, double spacing, fr_dtype dtype)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "rfftfreq");
    return fr__call_end(&call, frequencies(b, n, spacing, dtype, true));
}

static fr_node *shifted(fr_builder *b, fr_node *x, fr_ints axes, int direction)
{
    uint32_t mask;
    if (!x || !fr__resolve_axes(b, axes, x->rank, &mask)) return NULL;
    x = fr__typed(b, x);
    for (int axis = 0; x && axis < x->rank; axis++)
        if (fr__has_axis(mask, axis)) x = fr__roll(b, x, axis, direction * (x->shape[axis] / 2));
    return x;
}

fr_array fr_fftshift(fr_scope scope, fr_array x, fr_ints axes)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "fftshift");
    return fr__call_end(&call, shifted(b, fr__operand(&call, x), axes, 1));
}

fr_array fr_ifftshift(fr_scope scope, fr_array x, fr_ints axes)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "ifftshift");
    return fr__call_end(&call, shifted(b, fr__operand(&call, x), axes, -1));
}
