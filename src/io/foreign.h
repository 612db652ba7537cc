/* Arrays over memory that is not Ferrule's, whatever protocol brings it. Call under no lock. */
#ifndef FR_IO_FOREIGN_H
#define FR_IO_FOREIGN_H

#include "runtime/stream.h"

/* Where an array's elements lie. `bytes` and `first` are 0 if it has none. */
typedef struct {
    fr_dtype dtype;
    int rank;
    int64_t shape[FR_MAX_RANK], strides[FR_MAX_RANK];
    uint64_t bytes; /* From the lowest element's start to the highest one's end. */
    int64_t first;  /* In elements from the lowest. */
} fr_foreign_layout;

/* The errors of these leave out the operation's name. */

/* Checks and copies a shape, and its strides, which are NULL for row-major. */
fr_error *fr__read_layout(fr_dtype dtype, fr_ints shape, const int64_t *strides,
                          fr_foreign_layout *layout);

/* Memory on its way in. */
typedef struct {
    fr_stream_state *stream;
    const fr_foreign_layout *layout;
    fr_memory memory;
    uint64_t skipped;  /* Bytes from there to the lowest element. */
    bool is_unaligned; /* `memory` is not aligned as a block must be. */
    bool is_being_written;
    fr_lender *lender; /* Its `give_back` is NULL once a loan has taken that over. */
} fr_foreign_memory;

/* A block must begin aligned. So one over addresses begins a little before the lowest element. */
void fr__align_address(uint64_t lowest, fr_foreign_memory *foreign);

/* Why kernels cannot read it where it is, or NULL. */
const char *fr__reason_to_copy(const fr_foreign_memory *foreign);

/* A handle, which no scope owns, to an array over the memory, or if there is such a reason, over a
 * copy. It names the operation in its errors. */
fr_error *fr__foreign_array(const char *operation, const fr_foreign_memory *foreign,
                            fr_array *array);

/* The same over a copy of the host's memory, which begins with the lowest element. */
fr_error *fr__uploaded_array(const char *operation, fr_stream_state *stream,
                             const fr_foreign_layout *layout, const void *lowest, fr_array *array);

/* The way out of an import: swaps `own`, whose id may be 0, for a handle of the scope; or else
 * gives one that carries `error`, which it consumes. */
fr_array fr__end_import(const char *operation, fr_scope scope, fr_array own, fr_error *error);

#endif
