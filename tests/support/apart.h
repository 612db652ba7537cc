/* For a test that leaves its process unfit for the next one. */
#ifndef FR_TESTS_SUPPORT_APART_H
#define FR_TESTS_SUPPORT_APART_H

#include <stdbool.h>

/* Runs this program again, for the one test whose name has `name` in it. That must pass and exit
 * with status 0. Returns true in that child, which goes on with the test, and false in the parent.
 */
bool test_goes_on_apart(const char *name);

#endif
