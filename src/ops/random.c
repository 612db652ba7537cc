/* Keys, and distributions over their streams. */
#include "ops/axes.h"
#include "ops/call.h"
#include "ops/formula.h"
#include "ops/philox.h"
#include "ops/promotion.h"
#include "ops/rearrange.h"
#include "ops/sorting.h"

#include <ferrule/random.h>
#include <float.h>
#include <inttypes.h>
#include <string.h>

/* The key, or NULL after failing. */
static fr_node *checked_key(fr_builder *b, fr_node *key)
{
    if (!key || b->error) return NULL;
    if (key->dtype == FR_UINT32 && key->rank == 1 && key->shape[0] == 2) return key;
    return fr__fail(b, key->dtype == FR_UINT32 ? FR_ERROR_SHAPE : FR_ERROR_TYPE,
                    "a key must be uint32 of shape %s, not %s of shape %s",
                    fr__shape_text(FR_SHAPE(2)).text, fr_dtype_name(key->dtype),
                    fr__shape_text(fr__shape_of(key)).text);
}

static bool check_count(fr_builder *b, int64_t count)
{
    if (count < 0) fr__fail(b, FR_ERROR_ARGUMENT, "the count %" PRId64 " is negative", count);
    return count >= 0;
}

static bool check_draw(fr_builder *b, fr_node *key, fr_ints shape, fr_dtype dtype, unsigned kinds)
{
    return checked_key(b, key) && fr__checked_size(b, shape) >= 0 && fr__check_dtype(b, dtype) &&
           fr__check_kind(b, dtype, kinds, "elements");
}

static int words_in(fr_dtype dtype)
{
    return fr__dtypes[dtype].size == 8 ? 2 : 1;
}

static fr_node *wide_scalar(fr_builder *b, uint64_t value, fr_dtype dtype)
{
    return fr__scalar(b, (fr_number){FR_KIND_UNSIGNED, .unsigned_integer = value}, dtype);
}

fr_array fr_random_key(fr_scope scope, uint64_t seed)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "random_key");
    fr_node *low = fr__reshape(b, wide_scalar(b, seed, FR_UINT32), FR_SHAPE(1));
    fr_node *high = fr__reshape(b, wide_scalar(b, seed >> 32, FR_UINT32), FR_SHAPE(1));
    return fr__call_end(&call, fr__concat(b, low, high, 0));
}

static fr_node *split(fr_builder *b, fr_node *key, int64_t count)
{
    if (!checked_key(b, key) || !check_count(b, count)) return NULL;
    return fr__derived_keys(b, key, FR_FOR_SPLITTING,
                            fr__reshape(b, fr__iota(b, count), FR_SHAPE(count, 1)));
}

fr_array fr_random_split(fr_scope scope, fr_array key, int64_t count)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "random_split");
    return fr__call_end(&call, split(b, fr__operand(&call, key), count));
}

static fr_node *fold_in(fr_builder *b, fr_node *key, fr_node *data)
{
    if (!checked_key(b, key) || !fr__check_kind(b, data->dtype, FR_KIND_INTEGER, "data"))
        return NULL;
    if (data->rank != 0)
        return fr__fail(b, FR_ERROR_SHAPE, "the data must have rank 0, but has shape %s",
                        fr__shape_text(fr__shape_of(data)).text);
    return fr__derived_keys(b, key, FR_FOR_FOLDING,
                            fr__reshape(b, fr__cast(b, data, FR_UINT64), FR_SHAPE(1)));
}

fr_array fr_random_fold_in(fr_scope scope, fr_array key, fr_array data)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "random_fold_in");
    fr_node *node = fr__operand(&call, key);
    return fr__call_end(&call, fold_in(b, node, fr__operand(&call, data)));
}

/* The highest `count` of each element's 32 or 64 bits. */
static fr_node *leading_bits(fr_builder *b, fr_node *key, fr_ints shape, int count)
{
    fr_deal deal = fr__deal(b, key, shape, count > 32 ? 2 : 1);
    return shifted_right(b, fr__dealt_bits(b, &deal, 1, 0), 32 * deal.words_each - count);
}

static fr_node *bits(fr_builder *b, fr_node *key, fr_ints shape, fr_dtype dtype)
{
    if (!check_draw(b, key, shape, dtype, FR_KIND_UNSIGNED)) return NULL;
    return fr__cast(b, leading_bits(b, key, shape, 8 * fr__dtypes[dtype].size), dtype);
}

fr_array fr_random_bits(fr_scope scope, fr_array key, fr_ints shape, fr_dtype dtype)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "random_bits");
    return fr__call_end(&call, bits(b, fr__operand(&call, key), shape, dtype ? dtype : FR_UINT32));
}

/* A distribution's parameter in the draw's shape, so that nothing computed from it is stored. */
static fr_node *parameter(fr_builder *b, fr_node *x, fr_ints shape, fr_dtype dtype)
{
    return fr__broadcast(b, fr__astype(b, x, dtype), shape);
}

/* An untyped scalar as the floating type holds it; `otherwise` for an array. */
static double known_value(const fr_node *x, fr_dtype dtype, double otherwise)
{
    if (!fr__is_untyped(x)) return otherwise;
    uint64_t held = fr__number_bits(x->number, dtype, 0);
    union {
        uint64_t bits;
        double value;
    } wide = {held};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)held};
    return dtype == FR_FLOAT64 ? wide.value : narrow.value;
}

static bool check_real_bounds(fr_builder *b, const fr_node *low, const fr_node *high,
                              fr_dtype dtype)
{
    double least = known_value(low, dtype, -DBL_MAX), most = known_value(high, dtype, DBL_MAX);
    if (!isfinite(least) || !isfinite(most))
        fr__fail(b, FR_ERROR_ARGUMENT, "%s is not finite in %s", isfinite(least) ? "high" : "low",
                 fr_dtype_name(dtype));
    else if (least >= most)
        fr__fail(b, FR_ERROR_ARGUMENT, "low is not below high in %s", fr_dtype_name(dtype));
    return !b->error;
}

static fr_node *uniform(fr_builder *b, fr_node *key, fr_ints shape, fr_node *low, fr_node *high,
                        fr_dtype dtype)
{
    if (!check_draw(b, key, shape, dtype, FR_KIND_FLOAT) || !check_real_bounds(b, low, high, dtype))
        return NULL;
    fr_dtype working = fr__working_type(dtype);
    int count = fr__significant_bits(dtype);
    fr_node *fraction =
        times(b, fr__cast(b, leading_bits(b, key, shape, count), working), ldexp(1, -count));
    low = parameter(b, low, shape, dtype);
    high = parameter(b, high, shape, dtype);

    /* Bounds whose difference overflows are halved. */
    fr_node *from = fr__cast(b, low, working), *to = fr__cast(b, high, working);
    fr_node *fits = is_finite(b, sub(b, to, from));
    fr_node *shrink = constant_if(b, fits, 1, constant(b, from, 0.5));
    from = mul(b, from, shrink);
    fr_node *x = add(b, from, mul(b, fraction, sub(b, mul(b, to, shrink), from)));
    x = fr__cast(b, mul(b, x, constant_if(b, fits, 1, constant(b, x, 2))), dtype);
    /* What rounds up to `high` goes to `low`, which lacks the half step below it. */
    return choose(b, fr__binary(b, FR_OP_LE, high, x), low, x);
}

/* The centres of 2^32 or 2^64 equal parts of the interval from 0 to 1, rounded: never 0, and finely
 * spaced near it. */
static fr_node *above_zero(fr_builder *b, fr_node *drawn, fr_dtype dtype)
{
    return times(b, plus(b, fr__cast(b, drawn, dtype), 0.5), ldexp(1, -32 * words_in(dtype)));
}

/* Box and Muller's method. Two neighbours share a radius and an angle, and the second turns that
 * by a quarter. */
static fr_node *normal(fr_builder *b, fr_node *key, fr_ints shape, fr_node *mean, fr_node *stddev,
                       fr_dtype dtype)
{
    if (!check_draw(b, key, shape, dtype, FR_KIND_FLOAT)) return NULL;
    fr_dtype working = fr__working_type(dtype);
    if (known_value(stddev, working, 1) < 0)
        return fr__fail(b, FR_ERROR_ARGUMENT, "stddev is negative");
    fr_deal deal = fr__deal(b, key, shape, words_in(working));
    fr_node *tail = above_zero(b, fr__dealt_bits(b, &deal, 2, 0), working);
    fr_node *radius = fr__unary(b, FR_OP_SQRT, times(b, fr__unary(b, FR_OP_LOG, tail), -2));

    int width = 32 * deal.words_each;
    fr_dtype signed_type = width == 64 ? FR_INT64 : FR_INT32;
    fr_node *is_second =
        fr__cast(b, both(b, deal.position, constant(b, deal.position, 1)), signed_type);
    fr_node *phase = fr__cast(b, fr__dealt_bits(b, &deal, 2, 1), signed_type);
    phase = add(b, phase, times(b, is_second, ldexp(1, width - 2)));
    fr_node *angle = times(b, fr__cast(b, phase, working), ldexp(M_PI, 1 - width));

    fr_node *x = mul(b, radius, fr__unary(b, FR_OP_SIN, angle));
    x = mul(b, x, parameter(b, stddev, shape, working));
    return fr__cast(b, add(b, x, parameter(b, mean, shape, working)), dtype);
}

typedef fr_node *real_distribution(fr_builder *b, fr_node *key, fr_ints shape, fr_node *first,
                                   fr_node *second, fr_dtype dtype);

static fr_array draw_reals(const char *name, real_distribution *draw, fr_scope scope, fr_array key,
                           fr_ints shape, const fr_array *parameters, fr_dtype dtype)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    fr_node *node = fr__operand(&call, key);
    fr_node *first = fr__operand(&call, parameters[0]);
    fr_node *second = fr__operand(&call, parameters[1]);
    bool are_real = second && fr__check_kind(b, first->dtype, FR_KIND_REAL, "parameters") &&
                    fr__check_kind(b, second->dtype, FR_KIND_REAL, "parameters");
    if (!dtype) dtype = FR_FLOAT32;
    return fr__call_end(&call, are_real ? draw(b, node, shape, first, second, dtype) : NULL);
}

fr_array fr_random_uniform(fr_scope scope, fr_array key, fr_ints shape, fr_array low, fr_array high,
                           fr_dtype dtype)
{
    return draw_reals("random_uniform", uniform, scope, key, shape, (fr_array[]){low, high}, dtype);
}

fr_array fr_random_normal(fr_scope scope, fr_array key, fr_ints shape, fr_array mean,
                          fr_array stddev, fr_dtype dtype)
{
    return draw_reals("random_normal", normal, scope, key, shape, (fr_array[]){mean, stddev},
                      dtype);
}

/* Holds any untyped integer, and one less. */
__extension__ typedef __int128 exact_integer;

static exact_integer exact_value(const fr_node *x)
{
    if (x->number.kind == FR_KIND_UNSIGNED) return x->number.unsigned_integer;
    return x->number.integer;
}

static bool check_integer_bounds(fr_builder *b, const fr_node *low, const fr_node *high,
                                 bool endpoint, fr_dtype dtype)
{
    if (!fr__check_kind(b, low->dtype, FR_KIND_INTEGER, "bounds") ||
        !fr__check_kind(b, high->dtype, FR_KIND_INTEGER, "bounds") ||
        (fr__is_untyped(low) && !fr__check_fits(b, low->number, dtype)))
        return false;
    if (!fr__is_untyped(high)) return true;
    exact_integer least = fr__is_untyped(low) ? exact_value(low) : fr__least_integer(dtype);
    exact_integer beyond = exact_value(high), greatest = beyond - !endpoint;
    if (greatest > fr__greatest_integer(dtype)) return fr__check_fits(b, high->number, dtype);
    if (greatest >= least) return true;
    fr__fail(b, FR_ERROR_ARGUMENT, "there is no integer from %s%" PRIu64 " %s %s%" PRIu64,
             least < 0 ? "-" : "", (uint64_t)(least < 0 ? -least : least),
             endpoint ? "up to" : "and below", beyond < 0 ? "-" : "",
             (uint64_t)(beyond < 0 ? -beyond : beyond));
    return false;
}

/* An element's words are the digits of a fraction with twice the type's bits, or 64 at least. This
 * is the whole part of that times (widest + 1), by long multiplication. */
static fr_node *scaled_fraction(fr_builder *b, const fr_deal *deal, fr_node *widest)
{
    fr_node *mask = constant(b, widest, UINT32_MAX), *carry = zeros_like(b, widest);
    fr_node *low = both(b, widest, mask), *high = shifted_right(b, widest, 32);
    for (int nth = 0; nth < deal->words_each; nth++) {
        fr_node *digit = fr__cast(b, fr__dealt_word(b, deal, 1, nth), FR_UINT64);
        fr_node *lower = add(b, add(b, mul(b, digit, low), digit), both(b, carry, mask));
        carry = add(b, shifted_right(b, lower, 32), shifted_right(b, carry, 32));
        if (deal->words_each == FR_BLOCK_WORDS) carry = add(b, carry, mul(b, digit, high));
    }
    return carry;
}

static fr_node *integers(fr_builder *b, fr_node *key, fr_ints shape, fr_node *low, fr_node *high,
                         bool endpoint, fr_dtype dtype)
{
    if (!check_draw(b, key, shape, dtype, FR_KIND_INTEGER) ||
        !check_integer_bounds(b, low, high, endpoint, dtype))
        return NULL;
    low = parameter(b, low, shape, FR_UINT64);
    fr_node *widest = sub(b, parameter(b, high, shape, FR_UINT64), low);
    widest = sub(b, widest, wide_scalar(b, !endpoint, FR_UINT64));
    fr_deal deal = fr__deal(b, key, shape, 2 * words_in(dtype));
    return fr__cast(b, add(b, low, scaled_fraction(b, &deal, widest)), dtype);
}

fr_array fr_random_integers(fr_scope scope, fr_array key, fr_ints shape, fr_array low,
                            fr_array high, bool endpoint, fr_dtype dtype)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "random_integers");
    fr_node *node = fr__operand(&call, key);
    fr_node *from = fr__operand(&call, low);
    fr_node *to = fr__operand(&call, high);
    return fr__call_end(&call,
                        integers(b, node, shape, from, to, endpoint, dtype ? dtype : FR_INT64));
}

/* Ties keep their order, but among 64-bit numbers they are too rare to matter. */
static fr_node *permutation(fr_builder *b, fr_node *key, int64_t count)
{
    if (!check_count(b, count)) return NULL;
    return fr__argsort(b, bits(b, key, FR_SHAPE(count), FR_UINT64), 0, false);
}

fr_array fr_random_permutation(fr_scope scope, fr_array key, int64_t count)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "random_permutation");
    return fr__call_end(&call, permutation(b, fr__operand(&call, key), count));
}

static fr_node *shuffle(fr_builder *b, fr_node *key, fr_node *x, int64_t given_axis)
{
    int axis = x ? fr__resolve_axis(b, given_axis, x->rank) : -1;
    if (axis < 0) return NULL;
    fr_node *order = permutation(b, key, x->shape[axis]);
    return fr__gather(b, x, fr__along_axis(b, order, axis, x->rank), axis);
}

fr_array fr_random_shuffle(fr_scope scope, fr_array key, fr_array x, int64_t axis)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "random_shuffle");
    fr_node *node = fr__operand(&call, key);
    return fr__call_end(&call, shuffle(b, node, fr__operand(&call, x), axis));
}

/* Gumbel noise: minus the logarithm of an exponential draw, which is neither 0 nor infinite. */
static fr_node *perturbed(fr_builder *b, fr_node *key, fr_node *logits, fr_ints shape,
                          fr_dtype dtype)
{
    fr_node *x = above_zero(b, leading_bits(b, key, shape, 32 * words_in(dtype)), dtype);
    x = minimum(b, x, constant(b, x, 1 - ldexp(1, -fr__significant_bits(dtype))));
    x = neg(b, fr__unary(b, FR_OP_LOG1P, neg(b, x)));
    return sub(b, fr__cast(b, logits, dtype), fr__unary(b, FR_OP_LOG, x));
}

/* The greatest of the perturbed logits is at each position with just its probability. */
static fr_node *categorical(fr_builder *b, fr_node *key, fr_node *logits, int64_t given_axis,
                            fr_ints shape)
{
    if (!checked_key(b, key) || !fr__check_kind(b, logits->dtype, FR_KIND_REAL, "logits") ||
        fr__checked_size(b, shape) < 0)
        return NULL;
    int axis = fr__resolve_axis(b, given_axis, logits->rank), last = logits->rank - 1;
    if (axis < 0) return NULL;
    if (logits->shape[axis] == 0)
        return fr__fail(b, FR_ERROR_SHAPE, "axis %d is empty, so there is nothing to draw", axis);
    logits = fr__move_axis(b, logits, axis, last);
    int64_t extents[FR_MAX_RANK];
    if (!logits ||
        !fr__broadcast_shapes(b, shape, (fr_ints){logits->shape, last}, extents, &shape) ||
        !fr__check_rank(b, shape.count + 1))
        return NULL;
    extents[shape.count] = logits->shape[last];
    fr_dtype working = fr__working_type(fr__inexact_type(logits->dtype));
    fr_node *scores = perturbed(b, key, logits, (fr_ints){extents, shape.count + 1}, working);
    return fr__reshape(b, fr__arg_reduce(b, FR_OP_MAX, scores, UINT32_C(1) << shape.count), shape);
}

fr_array fr_random_categorical(fr_scope scope, fr_array key, fr_ints shape, fr_array logits,
                               int64_t axis)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "random_categorical");
    fr_node *node = fr__operand(&call, key);
    return fr__call_end(&call, categorical(b, node, fr__operand(&call, logits), axis, shape));
}
