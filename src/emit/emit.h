/* IR to source text. There is one emitter; a language is a dialect table. */
#ifndef FR_EMIT_EMIT_H
#define FR_EMIT_EMIT_H

#include "ir/ir.h"

typedef struct fr_dialect fr_dialect;
extern const fr_dialect fr__cuda_c, fr__opencl_c;

/* From this architecture on, a lockstep CUDA kernel touches only settled buffers until the kernel
 * ahead of it has ended, and so may be started before that. Users' kernels do without: each group
 * pays for the wait, and theirs are often very brief. */
enum { FR_CUDA_EARLY_START_ARCHITECTURE = 90 };

/* Every emitted kernel has this name. */
#define FR_KERNEL_NAME "ferrule_kernel"

/* Appends a self-contained program, which includes no header, for a kernel that has been through
 * fr__ir_prepare_for_gpu. Its parameters are the kernel's BUFFER and PARAMETER instructions, in the
 * order that they stand in the list. A merged kernel has, in CUDA C, one parameter, which is the
 * launch's words as they are; and in OpenCL C, for each member those parameters and then its first
 * group. The text does not depend on the locale.
 *
 * A custom kernel need only be verified. For a native one this appends its source as it is. */
void fr__emit(const fr_dialect *dialect, const fr_ir *ir, fr_text *source);

#endif
