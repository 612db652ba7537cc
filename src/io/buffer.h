/* An fr_buffer while Ferrule has it: what imports and copies have in common. Call under no lock. */
#ifndef FR_IO_BUFFER_H
#define FR_IO_BUFFER_H

#include "io/foreign.h"

#include <ferrule/buffer.h>

typedef struct {
    fr_buffer buffer;
    fr_foreign_layout layout;
    uint64_t lowest;   /* The lowest element's address, or in a cl_mem its offset. */
    bool is_unaligned; /* See fr_extent. */
    /* Gives up all that has been taken, and calls the deleter. It is there from the start, until a
     * loan takes it over. */
    fr_lender lender;
    struct fr_buffer_claim *claim;
} fr_taken_buffer;

/* The errors of these leave out the operation's name. After the first, even if it fails, call the
 * last. */
fr_error *fr__buffer_take(const fr_buffer *buffer, fr_taken_buffer *taken);

/* Checks that the memory holds the layout, for a stream's device, and takes what the ownership
 * says. Device memory is from then on safe to use in the order of the stream's native queue. */
fr_error *fr__buffer_bind(fr_taken_buffer *taken, fr_stream_state *stream, fr_dtype dtype,
                          fr_ints shape, bool is_written);

/* Has the lender also release this reference to device memory. */
void fr__buffer_add_reference(fr_taken_buffer *taken, fr_memory memory);

/* Gives the buffer back, unless a loan has it. */
void fr__buffer_end(fr_taken_buffer *taken);

/* The kind of memory that the device's arrays are in. */
fr_memory_kind fr__memory_kind(const fr_device_state *device);

#endif
