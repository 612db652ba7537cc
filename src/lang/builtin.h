/* OpenCL C's built-in functions: what they take, and what they become. */
#ifndef FR_LANG_BUILTIN_H
#define FR_LANG_BUILTIN_H

#include "lang/codegen.h"

typedef struct fr_builtin fr_builtin;

/* NULL if no built-in function has this name. A source's own function or variable hides one. */
const fr_builtin *fr__find_builtin(fr_translation *t, const fr_name *name);

/* Chooses among its overloads, and gives the call, with `arguments` converted in place. They are
 * values: arrays have become pointers. The caller sets the call's depth. */
fr_expr *fr__check_builtin(fr_translation *t, const fr_builtin *builtin, fr_place place,
                           const fr_expr **arguments, size_t count);

/* Evaluates the call's arguments, and then the call. */
fr_operand fr__generate_builtin(fr_codegen *g, const fr_expr *expr);

/* Appends the text of printf's log, which is `count` words that a launch of `variant` wrote. The
 * count may be the report's `log_words` as it is: no more than FR_MAX_LOG_BYTES are read, and a
 * last line says if output was cut. */
void fr__format_log(const fr_custom_variant *variant, const uint64_t *words, size_t count,
                    fr_text *text);

#endif
