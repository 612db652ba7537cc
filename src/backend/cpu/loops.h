/* The SIMD loops: one table for each level, all compiled from loop_bodies.h. */
#ifndef FR_BACKEND_CPU_LOOPS_H
#define FR_BACKEND_CPU_LOOPS_H

#include "emit/host.h"

/* Loops run over whole blocks of this many lanes, and so have no remainders. */
enum { FR_BLOCK = FR_CALL_LANES };

/* `out` overlaps no operand. Operands that the operation lacks are ignored. Compiled kernels call
 * these too. */
typedef fr_host_call fr_loop;

/* All but the first may be NULL. */
typedef struct {
    fr_loop *lanes;
    fr_loop *scalar_x, *scalar_y; /* These take that operand as a pointer to one value. */
    /* Combines the blocks in turn, then the halves of what is left, and returns the bits. */
    uint64_t (*fold)(const void *lanes, size_t blocks);
} fr_loop_forms;

typedef struct {
    uint8_t op, from, to; /* An fr_op, the fr_dtype of its last operand, and that of its result. */
    fr_loop_forms forms;
} fr_loop_row;

typedef struct {
    const char *name;
    fr_isa isa;
    const fr_loop_row *rows; /* In the order of elements.h: operations, then casts. */
    size_t row_count;
    /* Repeats `pattern` over `bytes`, rounded up to 64. */
    void (*fill)(void *out, uint64_t pattern, size_t bytes);
    /* first, first + stride, ... in 32 or 64 bits. */
    void (*ramp32)(void *out, uint64_t first, uint64_t stride, size_t blocks);
    void (*ramp64)(void *out, uint64_t first, uint64_t stride, size_t blocks);
} fr_loops;

/* The last two exist only on x86-64. */
extern const fr_loops fr__baseline_loops, fr__avx2_loops, fr__avx512_loops;

#endif
