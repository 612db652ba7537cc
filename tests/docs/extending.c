/* The example of a new operation, which sees the library's inside. */
#include "extending_1.inc"

#include "support/arrays.h"
#include "support/expect.h"
#include "support/test.h"

TEST(extending)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_arange(s, -3, 4, 2, FR_INT32);
    HOLDS(fr_softsign(s, x), -0.75, -0.5, 0.5, 0.75);
    REFUSES(TYPE, "complex", softsign, fr_astype(s, x, FR_COMPLEX64));
    REFUSES(STALE_HANDLE, "", softsign, (fr_array){12345});
    fr_scope_close(s);
}
