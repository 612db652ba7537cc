#include "schedule/routines/butterfly.h"

#include <math.h>

static const long double pi = 3.14159265358979323846264338327950288L;

static fr_value real_like(fr_ir_builder *b, fr_value like, long double value)
{
    fr_dtype type = fr__ir_type(b, like);
    return fr__ir_constant(b, type, fr__float_bits(type, (double)value));
}

static fr_value add(fr_ir_builder *b, fr_value x, fr_value y)
{
    return fr__ir_binary(b, FR_OP_ADD, x, y);
}

static fr_value sub(fr_ir_builder *b, fr_value x, fr_value y)
{
    return fr__ir_binary(b, FR_OP_SUB, x, y);
}

static fr_value mul(fr_ir_builder *b, fr_value x, fr_value y)
{
    return fr__ir_binary(b, FR_OP_MUL, x, y);
}

fr_element fr__partwise(fr_ir_builder *b, fr_op op, fr_element z, fr_element w)
{
    return (fr_element){
        {fr__ir_binary(b, op, z.part[0], w.part[0]), fr__ir_binary(b, op, z.part[1], w.part[1])}};
}

fr_element fr__product(fr_ir_builder *b, fr_element z, fr_element w)
{
    return fr__combine(
        b, FR_OP_MUL, fr__ir_type(b, z.part[0]) == FR_FLOAT64 ? FR_COMPLEX128 : FR_COMPLEX64, z, w);
}

fr_element fr__scaled(fr_ir_builder *b, fr_element z, fr_value factor)
{
    return fr__partwise(b, FR_OP_MUL, z, (fr_element){{factor, factor}});
}

fr_element fr__conjugate(fr_ir_builder *b, fr_element z)
{
    return (fr_element){{z.part[0], fr__ir_unary(b, FR_OP_NEG, z.part[1])}};
}

void fr__with_quarter_turns(fr_ir_builder *b, fr_element z, fr_element w, fr_element *minus,
                            fr_element *plus)
{
    *minus = (fr_element){{add(b, z.part[0], w.part[1]), sub(b, z.part[1], w.part[0])}};
    *plus = (fr_element){{sub(b, z.part[0], w.part[1]), add(b, z.part[1], w.part[0])}};
}

fr_circle fr__circle(fr_writer *w, fr_dtype real_type, int64_t n)
{
    fr_circle circle = {.n = fr__own_argument(w, w->index_type, n)};
    circle.quarters_a_part = fr__own_real_argument(w, real_type, 4 / (double)n);
    circle.radians_a_quarter_part =
        fr__own_real_argument(w, real_type, (double)(pi / 2 / (long double)n));
    return circle;
}

/* The terms after the first in Taylor's series of the cosine (`first` is 0), or of the sine over
 * the angle (1). Up to pi / 4, what is left out is far below the type's rounding. */
static fr_value series_tail(fr_ir_builder *b, fr_value square, int first)
{
    int last = first + (fr__ir_type(b, square) == FR_FLOAT64 ? 16 : 10 - 2 * first);
    long double coefficient = 1;
    for (int power = first + 2; power <= last; power += 2)
        coefficient /= -power * (power - 1);
    fr_value sum = mul(b, square, real_like(b, square, coefficient));
    for (int power = last; power > first + 2; power -= 2) {
        coefficient *= -power * (power - 1);
        sum = mul(b, square, add(b, sum, real_like(b, square, coefficient)));
    }
    return sum;
}

/* x, negated in the second half of the circle. */
static fr_value signed_by(fr_ir_builder *b, fr_value x, fr_value quarters)
{
    fr_value sign = sub(b, fr__ir_integer(b, FR_INT32, 1), fr__ir_with(b, FR_OP_AND, quarters, 2));
    return mul(b, x, fr__ir_cast(b, fr__ir_type(b, x), sign));
}

/* The nearest quarter turn is taken off in integers, exactly. Only its choice is approximate. The
 * series then costs less than a library's sine, and gives the same bits on every device. */
fr_element fr__root_of_unity(fr_ir_builder *b, fr_circle circle, fr_value phase)
{
    fr_dtype real_type = fr__ir_type(b, circle.quarters_a_part);
    fr_value estimate = mul(b, fr__ir_cast(b, real_type, phase), circle.quarters_a_part);
    fr_value quarters = fr__ir_cast(b, FR_INT32, add(b, estimate, real_like(b, estimate, 0.5)));
    fr_value taken = mul(b, fr__ir_cast(b, fr__ir_type(b, phase), quarters), circle.n);
    fr_value rest = sub(b, fr__ir_with(b, FR_OP_MUL, phase, 4), taken);

    fr_value angle = mul(b, fr__ir_cast(b, real_type, rest), circle.radians_a_quarter_part);
    fr_value square = mul(b, angle, angle), one = real_like(b, angle, 1);
    fr_value cosine = add(b, one, series_tail(b, square, 0));
    fr_value sine = add(b, angle, mul(b, angle, series_tail(b, square, 1)));

    fr_value is_odd = fr__ir_with(b, FR_OP_EQ, fr__ir_with(b, FR_OP_AND, quarters, 1), 1);
    fr_element z =
        fr__choose(b, is_odd, (fr_element){{sine, cosine}}, (fr_element){{cosine, sine}});
    for (int part = 0; part < 2; part++)
        z.part[part] = signed_by(b, z.part[part], fr__ir_with(b, FR_OP_ADD, quarters, 1 + part));
    return z;
}

/* exp(-2 pi i phase / n), compiled in. */
static fr_element constant_root(fr_ir_builder *b, fr_element like, int phase, int n)
{
    long double angle = -2 * pi * phase / n;
    fr_value cosine = real_like(b, like.part[0], cosl(angle));
    return (fr_element){{cosine, real_like(b, like.part[0], sinl(angle))}};
}

/* Terms j and n - j have conjugate factors, so their sum and difference need only real ones. */
static void odd_butterfly(fr_ir_builder *b, fr_element *x, int n)
{
    fr_element first = x[0], sums[FR_MAX_RADIX], differences[FR_MAX_RADIX];
    for (int j = 1; j <= n / 2; j++) {
        sums[j] = fr__partwise(b, FR_OP_ADD, x[j], x[n - j]);
        differences[j] = fr__partwise(b, FR_OP_SUB, x[j], x[n - j]);
        x[0] = fr__partwise(b, FR_OP_ADD, x[0], sums[j]);
    }
    for (int k = 1; k <= n / 2; k++) {
        fr_element even = first, odd = {0};
        for (int j = 1; j <= n / 2; j++) {
            fr_element root = constant_root(b, first, j * k % n, n);
            even = fr__partwise(b, FR_OP_ADD, even, fr__scaled(b, sums[j], root.part[0]));
            fr_element term = fr__scaled(b, differences[j], root.part[1]);
            odd = j == 1 ? term : fr__partwise(b, FR_OP_ADD, odd, term);
        }
        fr__with_quarter_turns(b, even, odd, &x[n - k], &x[k]);
    }
}

void fr__butterfly(fr_ir_builder *b, fr_element *x, int n)
{
    if (n % 2) {
        odd_butterfly(b, x, n);
        return;
    }
    int half = n / 2;
    fr_element halves[2][FR_MAX_RADIX / 2] = {0};
    for (int j = 0; j < n; j++)
        halves[j % 2][j / 2] = x[j];
    fr__butterfly(b, halves[0], half);
    fr__butterfly(b, halves[1], half);
    for (int k = 0; k < half; k++) {
        fr_element even = halves[0][k], odd = halves[1][k];
        if (4 * k == n) {
            fr__with_quarter_turns(b, even, odd, &x[k], &x[k + half]);
            continue;
        }
        if (k > 0) odd = fr__product(b, odd, constant_root(b, odd, k, n));
        x[k] = fr__partwise(b, FR_OP_ADD, even, odd);
        x[k + half] = fr__partwise(b, FR_OP_SUB, even, odd);
    }
}
