/* What making a program needs of the pipeline. */
#ifndef FR_LANG_VARIANT_H
#define FR_LANG_VARIANT_H

#include "lang/program.h"

/* Lowers a portable kernel as far as any pass that can refuse it, and sets the program's
 * `cooperates` and `prints`. Adds what that took, counted in instructions, to `effort`. */
fr_error *fr__lower_on_trial(fr_custom_program *program, int64_t *effort);

#endif
