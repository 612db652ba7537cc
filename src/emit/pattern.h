/* Writing text from the patterns that dialect.h describes. */
#ifndef FR_EMIT_PATTERN_H
#define FR_EMIT_PATTERN_H

#include "emit/dialect.h"
#include "ir/arguments.h"

typedef struct {
    const fr_dialect *dialect;
    const fr_ir *ir;
    fr_argument_uses uses;
    fr_text *source;
} fr_emitter;

/* Appends `text` as it is. NULL is empty. */
void fr__write(const fr_emitter *w, const char *text);

/* Appends `pattern`, filled in from the instruction `value`. */
void fr__write_pattern(const fr_emitter *w, const char *pattern, fr_value value);

/* Appends what stands before the element type of a pointer into `buffer`. */
void fr__write_qualifiers(const fr_emitter *w, fr_value buffer);

/* emit.c: what a program begins with; the functions that the kernel's spellings call; the kernel's
 * signature; and an instruction, all but its semicolon and a store's predicate. */
void fr__write_prelude(const fr_emitter *w);
void fr__write_helpers(const fr_emitter *w);
void fr__write_signature(const fr_emitter *w);
void fr__write_statement(const fr_emitter *w, fr_value value);

/* The value of an instruction that has a spelling. */
void fr__write_expression(const fr_emitter *w, fr_value value);

/* custom.c: a whole program. */
void fr__write_custom_program(const fr_emitter *w);

#endif
