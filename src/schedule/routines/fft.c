/* A length with small factors takes a pass for each. Any other becomes a convolution of a length
 * that has them, by Bluestein's method. Real rows of even length are half as many complex numbers.
 */
#include "schedule/routines/fft.h"

#include "backend/fft.h"
#include "schedule/rewrite.h"

/* Powers of two come first, so that later passes step through memory in aligned runs. */
static const int radices[] = {8, 4, 2, 3, 5, 7, 11, 13};

typedef struct {
    fr_scheduler *s;
    const fr_routine *routine;
} chain;

/* The rows of an input or a result, whose parts are neighbours. */
static fr_fft_rows array_rows(fr_term *term, int64_t count, int64_t length, bool is_real)
{
    return (fr_fft_rows){term, count, length, is_real ? 1 : 2, {0, is_real ? FR_NONE : 1}};
}

/* Rows for one step to write. Their parts lie apart, as SIMD lanes want them. */
static fr_fft_rows new_rows(const chain *c, int64_t count, int64_t length)
{
    fr_term *term =
        fr__new_term(c->s, FR_NODE_ROUTINE, FR_OP_NONE, fr__dtypes[c->routine->dtype].part,
                     FR_SHAPE(2, count, length), NULL);
    return (fr_fft_rows){term, count, length, 1, {0, count * length}};
}

/* Swapping the parts before and after a transform reverses its direction. */
static fr_fft_rows swapped(fr_fft_rows rows)
{
    int64_t real = rows.parts[0];
    rows.parts[0] = rows.parts[1];
    rows.parts[1] = real;
    return rows;
}

/* Gives the rows that the step writes. */
static fr_fft_rows add_step(const chain *c, fr_fft_step step)
{
    fr_term *term = step.y.term;
    term->in[0] = step.x.term;
    term->in[1] = step.filter.term;
    term->input_count = (step.x.term != NULL) + (step.filter.term != NULL);
    term->routine = c->routine;
    term->lower = fr__lower_fft_step;
    term->settings = memcpy(FR_SCRATCH(c->s, fr_fft_step, 1), &step, sizeof step);
    fr__add_launch(c->s, term);
    return step.y;
}

/* 1 if there is none. */
static int first_radix(int64_t n)
{
    for (size_t i = 0; i < FR_COUNT(radices); i++)
        if (n % radices[i] == 0) return radices[i];
    return 1;
}

static bool has_small_factors(int64_t n)
{
    while (first_radix(n) > 1)
        n /= first_radix(n);
    return n == 1;
}

static fr_fft_rows add_passes(const chain *c, fr_fft_rows x, fr_fft_rows y)
{
    int64_t n = y.length, done = 1;
    do {
        int radix = first_radix(n / done);
        fr_fft_rows next = done * radix == n ? y : new_rows(c, y.count, n);
        x = add_step(c, (fr_fft_step){FR_STEP_PASS, done, x, next, .radix = radix});
        done *= radix;
    } while (done < n);
    return y;
}

/* A power of two, or 3 or 5 times one, that is long enough not to wrap round. */
static int64_t convolution_length(int64_t n)
{
    int64_t best = INT64_MAX;
    for (int64_t odd = 1; odd <= 5; odd += 2)
        best = fr__lesser(best, odd * fr__ceil_pow2(fr__ceil_div(2 * n - 1, odd)));
    return best;
}

/* As 2 j k = j^2 + k^2 - (k - j)^2, the transform is c times the convolution of x c with conj(c).
 */
static fr_fft_rows add_bluestein(const chain *c, fr_fft_rows x, fr_fft_rows y)
{
    int64_t n = y.length, count = y.count, length = convolution_length(n);
    fr_fft_rows filter = add_step(c, (fr_fft_step){FR_STEP_FILTER, n, .y = new_rows(c, 1, length)});
    filter = add_passes(c, filter, new_rows(c, 1, length));
    x = add_step(c, (fr_fft_step){FR_STEP_CHIRP, n, x, .y = new_rows(c, count, length)});
    x = add_passes(c, x, new_rows(c, count, length));
    x = add_step(
        c, (fr_fft_step){FR_STEP_PRODUCT, n, x, new_rows(c, count, length), .filter = filter});
    x = swapped(add_passes(c, swapped(x), new_rows(c, count, length)));
    return add_step(c, (fr_fft_step){FR_STEP_CHIRP, n, x, .y = y});
}

static fr_fft_rows add_to_frequency(const chain *c, fr_fft_rows x, fr_fft_rows y)
{
    return has_small_factors(y.length) ? add_passes(c, x, y) : add_bluestein(c, x, y);
}

void fr__generate_fft(fr_scheduler *s, fr_term *term, const fr_routine *routine)
{
    const chain c = {s, routine};
    int64_t n = routine->n, count = routine->batch, half = fr__half_spectrum(n);
    bool is_odd = n % 2 != 0;
    int64_t length = is_odd ? n : n / 2; /* Of the complex transform that a real one takes. */
    fr_fft_rows x = array_rows(term->in[0], count, n, false), y = array_rows(term, count, n, false);
    switch ((fr_fft_variant)routine->variant) {
    case FR_FFT_TO_FREQUENCY: add_to_frequency(&c, x, y); break;
    case FR_FFT_TO_TIME: add_to_frequency(&c, swapped(x), swapped(y)); break;
    case FR_FFT_FROM_REAL:
        x = array_rows(x.term, count, length, is_odd);
        x = add_to_frequency(&c, x, new_rows(&c, count, length));
        y.length = half;
        add_step(&c, (fr_fft_step){is_odd ? FR_STEP_HERMITIAN : FR_STEP_UNPACK, n, x, .y = y});
        break;
    case FR_FFT_TO_REAL:
        x.length = half;
        x = add_step(&c, (fr_fft_step){is_odd ? FR_STEP_HERMITIAN : FR_STEP_PACK, n, x,
                                       .y = new_rows(&c, count, length)});
        add_to_frequency(&c, swapped(x), swapped(array_rows(term, count, length, is_odd)));
    }
}
