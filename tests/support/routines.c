#include "support/routines.h"

#include "support/arrays.h"
#include "support/test.h"

#include <math.h>

static void check_near(fr_array array, const double expected[4], const char *what)
{
    double got[4];
    if (!test_read(array, got, 4)) return;
    for (int i = 0; i < 4; i++)
        CHECK_THAT(fabs(got[i] - expected[i]) < 1e-4, "%s gave %g, not %g", what, got[i],
                   expected[i]);
}

void test_routines(fr_scope s)
{
    fr_array x = test_array(s, (double[]){4, 1, 2, 3}, FR_SHAPE(4), FR_FLOAT32);
    fr_array a = fr_reshape(s, x, FR_SHAPE(2, 2)), square = fr_matmul(s, a, a);
    check_near(square, (double[]){18, 7, 14, 11}, "matmul");
    check_near(fr_sort(s, x, 0, false), (double[]){1, 2, 3, 4}, "sort");
    fr_array spectrum = fr_fft(s, fr_astype(s, x, FR_COMPLEX64), 4, 0, (fr_fft_norm)0);
    check_near(fr_real(s, spectrum), (double[]){10, 2, 2, 2}, "fft");
    check_near(fr_solve(s, a, square), (double[]){4, 1, 2, 3}, "solve");
}
