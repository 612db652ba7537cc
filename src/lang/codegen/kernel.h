/* The code generator, as the pipeline sees it. */
#ifndef FR_LANG_CODEGEN_KERNEL_H
#define FR_LANG_CODEGEN_KERNEL_H

#include "lang/codegen.h"

enum { FR_NULL_LABEL = 1, FR_BUFFER_ALIGNMENT = 16 };

/* Builds the kernel of g's variant, and appends the bytes of its TABLEs to `tables`. The caller
 * sets the fields of `g` up to `variant`. Gives the effort that it took, counted in instructions.
 */
int64_t fr__generate_kernel(fr_codegen *g, fr_text *tables);

/* Makes each access in a variant's IR name one buffer, and refuses a write that can only go to one
 * that is read-only. A reference becomes its buffer's label. If the kernel is unchecked, its
 * accesses lose their sites. */
void fr__resolve_pointers(fr_translation *t, fr_custom_variant *variant);

_Noreturn void fr__refuse_large_kernel(fr_translation *t, fr_place place);

#endif
