/* The kernel language's target, from the IR on: a launch, and what the host makes of its report. */
#ifndef FR_TESTS_FUZZ_LAUNCH_H
#define FR_TESTS_FUZZ_LAUNCH_H

#include "lang/program.h"

/* Of each global or local argument. */
enum { ARRAY_BYTES = 112 };

/* Interprets a kernel that is checked, for a bounded number of turns of its loops. It may write
 * nothing around its arrays, and change none of its inputs. */
void check_launch(const fr_custom_variant *variant, const fr_variant_request *request);

/* An unchecked kernel may write anything over its report and printf's log. These are made from the
 * end of `text`. */
void check_forged_report(const fr_custom_variant *variant, const char *text);

#endif
