/* IR to C for the host's own processor, in GCC's and Clang's vector extensions. A group's items are
 * SIMD lanes. The program includes no header and names no outside symbol. */
#ifndef FR_EMIT_HOST_H
#define FR_EMIT_HOST_H

#include "emit/emit.h"

/* Which instructions the program may spell out, and so how wide its vectors are. */
typedef enum { FR_ISA_PORTABLE, FR_ISA_NEON, FR_ISA_AVX2, FR_ISA_AVX512 } fr_isa;

/* An operation that takes more than a few instructions is not emitted: the program calls one of
 * these, which applies it to `blocks` runs of FR_CALL_LANES lanes. */
enum { FR_CALL_LANES = 16 };
typedef void fr_host_call(void *restrict out, const void *restrict x, const void *restrict y,
                          const void *restrict z, size_t blocks);

/* Gives a place to write the `bytes` that are meant for `to`, and sees that they get there by the
 * time of a last call with NULL. `state` starts with a null pointer, and has room for any call's
 * bytes and FR_STREAM_EXTRA_BYTES. */
enum { FR_STREAM_EXTRA_BYTES = 1024 };
typedef void *fr_host_stream(void *state, void *to, size_t bytes);

/* FR_KERNEL_NAME runs the groups from `first` up to `end`. `scratch` is the thread's own, and
 * aligned to 64 bytes. `calls` is indexed by fr_value. Unless `stream` is NULL, contiguous stores
 * to buffers that are never loaded go through it, and so may land in any order. */
typedef void fr_host_kernel(const uint64_t *arguments, uint32_t first, uint32_t end, char *scratch,
                            fr_host_call *const *calls, fr_host_stream *stream);

/* Appends the program for a kernel that the interpreter takes, or refuses with
 * FR_ERROR_UNSUPPORTED. Indices, and the comparisons of them that guard accesses, must not wrap
 * around within a group. */
fr_error *fr__emit_for_host(fr_isa isa, const fr_ir *ir, fr_text *source, size_t *scratch_bytes);

/* The same two for a custom kernel, which has no SHUFFLE. `data` is the IR's, aligned to 8 bytes.
 * A group of which only part reaches a barrier is reported, and goes no further. */
typedef void fr_custom_host_kernel(const uint64_t *arguments, uint32_t first, uint32_t end,
                                   char *scratch, fr_host_call *const *calls, const char *data);
fr_error *fr__emit_custom_for_host(fr_isa isa, const fr_ir *ir, fr_text *source,
                                   size_t *scratch_bytes);

#endif
