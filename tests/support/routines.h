/* A small use of each vendor library, or of the kernels that stand in for it. */
#ifndef FR_TESTS_SUPPORT_ROUTINES_H
#define FR_TESTS_SUPPORT_ROUTINES_H

#include <ferrule/ferrule.h>

/* That a matrix product, a sort, a Fourier transform and a solution are right in this scope. */
void test_routines(fr_scope scope);

#endif
