/* The first tier for custom kernels, which needs no compiler. */
#ifndef FR_BACKEND_CPU_CUSTOM_INTERPRETER_H
#define FR_BACKEND_CPU_CUSTOM_INTERPRETER_H

#include "backend/cpu/loops.h"
#include "base/workers.h"

/* Immutable, so that any number of threads may run it. */
typedef struct fr_decoded fr_decoded;

/* `ir` is verified, has no SHUFFLE, and is borrowed for the call. Release the result with fr__free.
 */
fr_error *fr__custom_decode(const fr_ir *ir, const fr_loops *loops, fr_decoded **decoded);

/* Whether its items run one at a time, because in lockstep one that spins on a lock would keep the
 * one that has it from running. Not so with barriers, which need the whole group. */
bool fr__takes_locks(const fr_decoded *decoded);

/* One thread's state for one launch. */
typedef struct fr_interpreter fr_interpreter;

size_t fr__interpreter_bytes(const fr_decoded *decoded);

/* Lives in `memory`, which has that many bytes and is aligned to a cache line. The thread that owns
 * the job of the launch's groups passes it, and shares it once that looks worthwhile. */
fr_interpreter *fr__interpreter_start(const fr_decoded *decoded, const uint64_t *arguments,
                                      fr_parallel_job *job, char *memory);

/* The caller has reset the floating-point modes. */
void fr__interpret_groups(fr_interpreter *interpreter, uint32_t first, uint32_t end);

#endif
