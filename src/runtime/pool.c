#include "runtime/pool.h"

#include "base/fault.h"
#include "base/memory.h"
#include "runtime/capabilities.h"
#include "runtime/interrupt.h"

#include <inttypes.h>

enum {
    LEAST_BLOCK = 256,
    /* The cache may always hold this much, and beyond that twice the most ever in use. */
    CACHE_ALLOWANCE = 64 << 20,
    /* The host waits for a busy block, instead of making another, once that allowance or this many
       of one size are busy. */
    MAX_BUSY_BLOCKS = 1024,
};

atomic_size_t fr__loans_due;

/* Eight sizes to each power of two, so that rounding up wastes an eighth at most. */
static int class_shift(uint64_t bytes)
{
    return 63 - __builtin_clzll((bytes - 1) | (LEAST_BLOCK - 1)) - 3;
}

static uint64_t rounded_size(uint64_t bytes)
{
    return bytes <= LEAST_BLOCK ? LEAST_BLOCK
                                : (((bytes - 1) >> class_shift(bytes)) + 1) << class_shift(bytes);
}

static fr_block **free_list(fr_stream_state *stream, uint64_t bytes)
{
    uint64_t size = rounded_size(bytes);
    int shift = class_shift(size);
    return &stream->free_blocks[8 * shift + (int)((size - 1) >> shift & 7)];
}

static void count_in_use(fr_memory_counts *counts, fr_block *block, uint64_t bytes)
{
    block->bytes = bytes;
    counts->in_use += bytes;
    if (counts->peak < counts->in_use) counts->peak = counts->in_use;
    if (counts->highest_ever < counts->in_use) counts->highest_ever = counts->in_use;
}

/* With `prefer_idle`, passes over the first blocks that unfinished jobs use. */
static inline fr_block *unshelve(fr_stream_state *stream, uint64_t bytes, bool prefer_idle)
{
    fr_memory_counts *counts = &stream->device->memory;
    fr_block **link = free_list(stream, bytes);
    for (int busy = 0; *link; link = &(*link)->next) {
        if ((*link)->capacity < bytes) continue;
        if (!prefer_idle || (*link)->last_ticket <= stream->completed) break;
        if (busy < MAX_BUSY_BLOCKS && (uint64_t)busy++ * bytes < CACHE_ALLOWANCE) continue;
        if (fr__is_held_at(stream, (*link)->last_ticket)) return NULL;
        break;
    }
    uint64_t limit = stream->device->memory_limit;
    fr_block *block = limit && counts->reserved > limit ? NULL : *link;
    if (block) {
        *link = block->next;
        counts->cached -= block->capacity;
        count_in_use(counts, block, bytes);
    }
    return block;
}

static fr_block *take_cached(fr_stream_state *stream, uint64_t bytes, bool prefer_idle)
{
    fr__lock(&stream->device->lock);
    fr_block *block = unshelve(stream, bytes, prefer_idle);
    fr__unlock(&stream->device->lock);
    return block;
}

fr_block *fr__pool_take_cached(fr_stream_state *stream, uint64_t bytes)
{
    return unshelve(stream, bytes, false);
}

static void append(fr_block_list *list, fr_block *block)
{
    block->next = NULL;
    *(list->first ? &list->last->next : &list->first) = block;
    list->last = block;
    list->count++;
    list->bytes += block->capacity;
}

/* Where the driver keeps memory for the commands that use it, a loan needs no quarantine. */
static bool quarantines_loans(const fr_device_state *device)
{
    return device->backend->sharing->synchronize_all;
}

/* Call with the device's lock held. */
static void shelve(fr_block *block)
{
    fr_stream_state *stream = block->stream;
    if (block->is_exported && (!block->is_loan || quarantines_loans(stream->device))) {
        append(&stream->device->quarantine, block);
        stream->device->loans_in_quarantine += block->is_loan;
    } else if (block->is_loan) {
        append(&stream->returning, block);
    } else {
        fr_block **list = free_list(stream, block->capacity);
        block->next = *list;
        *list = block;
    }
}

void fr__pool_give(fr_block *block)
{
    if (!block) return;
    fr_stream_state *stream = block->stream;
    fr_device_state *device = stream->device;
    fr__lock(&device->lock);
    block->last_ticket = stream->last_work;
    if (block->is_loan) {
        fr__loans_due++;
        stream->loans_due++;
        stream->bytes_due += block->capacity;
    } else {
        device->memory.in_use -= block->bytes;
        device->memory.cached += block->capacity;
    }
    shelve(block);
    fr__unlock(&device->lock);
}

fr_block *fr__pool_take_due(fr_stream_state *stream)
{
    fr_block_list *list = &stream->returning;
    fr__lock(&stream->device->lock);
    fr_block *block = list->first;
    if (block && block->last_ticket > stream->completed && !stream->device->failure) block = NULL;
    if (block) {
        *list = (fr_block_list){block->next, list->last, list->count - 1,
                                list->bytes - block->capacity};
        fr__loans_due--;
        stream->bytes_due -= block->capacity;
    }
    fr__unlock(&stream->device->lock);
    return block;
}

static void unreserve(fr_device_state *device, uint64_t capacity)
{
    fr__lock(&device->lock);
    device->memory.reserved -= capacity;
    fr__unlock(&device->lock);
}

/* Under the device's lock, moves a block that is on no list to `doomed`. */
static void doom(fr_block *block, fr_block **doomed)
{
    block->stream->device->memory.cached -= block->capacity;
    block->next = *doomed;
    *doomed = block;
}

static void free_blocks(fr_device_state *device, fr_block *block)
{
    for (fr_block *next; block; block = next) {
        fr_error *failure = fr__stream_wait(block->stream, block->last_ticket);
        if (!failure || (device->tenure != FR_LISTED && !fr__is_forked(device)))
            device->backend->free(device->context, block->memory);
        fr__error_release(failure);
        unreserve(device, block->capacity);
        next = block->next;
        fr__free(block->spare);
        fr__free(block);
    }
}

static bool is_held(const fr_block *block)
{
    return fr__is_held_at(block->stream, block->last_ticket);
}

void fr__pool_end_quarantine(fr_device_state *device)
{
    fr__lock(&device->lock);
    fr_block *block = device->quarantine.first;
    device->quarantine = (fr_block_list){0};
    device->loans_in_quarantine = 0;
    fr__unlock(&device->lock);
    if (!block) return;

    fr_error *(*synchronize_all)(void *) = device->backend->sharing->synchronize_all;
    fr_error *error = device->failure || !synchronize_all
                          ? NULL
                          : fr__device_error(device, synchronize_all(device->context));
    bool may_be_in_use = error && !device->failure;
    fr__error_release(error);
    fr_block *doomed = NULL;
    fr__lock(&device->lock);
    for (fr_block *next; block; block = next) {
        next = block->next;
        block->is_exported = may_be_in_use || !synchronize_all;
        if (synchronize_all || is_held(block))
            shelve(block);
        else
            doom(block, &doomed);
    }
    fr__unlock(&device->lock);
    free_blocks(device, doomed);
}

/* A cached block, once the quarantine is large enough to be worth a wait. */
static fr_block *take_from_quarantine(fr_stream_state *stream, uint64_t bytes, bool prefer_idle)
{
    fr_device_state *device = stream->device;
    fr__lock(&device->lock);
    bool is_full = device->quarantine.count > MAX_BUSY_BLOCKS ||
                   device->quarantine.bytes > CACHE_ALLOWANCE + device->memory.highest_ever;
    fr__unlock(&device->lock);
    if (!is_full) return NULL;
    fr__pool_end_quarantine(device);
    return take_cached(stream, bytes, prefer_idle);
}

/* Returns whether it freed any. */
static bool free_cached_unless(fr_device_state *device, bool (*must_stay)(const fr_block *block))
{
    fr_block *doomed = NULL;
    fr__lock(&device->lock);
    for (fr_stream_state *stream = device->streams; stream; stream = stream->next) {
        for (size_t i = 0; i < FR_SIZE_CLASSES; i++) {
            for (fr_block **link = &stream->free_blocks[i], *block; (block = *link);) {
                if (must_stay(block)) {
                    link = &block->next;
                } else {
                    *link = block->next;
                    doom(block, &doomed);
                }
            }
        }
    }
    fr__unlock(&device->lock);
    bool has_any = doomed;
    free_blocks(device, doomed);
    return has_any;
}

void fr__pool_free_cached(fr_device_state *device)
{
    fr__pool_end_quarantine(device);
    free_cached_unless(device, is_held);
}

static bool awaits_launch(const fr_block *block)
{
    return block->last_ticket > block->stream->launched;
}

/* An interpreter's kernel may have begun to work in place, and cannot be repeated. */
bool fr__pool_relieves(fr_device_state *device, fr_error *error)
{
    if (!error || error->status != FR_ERROR_NO_MEMORY || fr__is_interpreter(device) ||
        !free_cached_unless(device, awaits_launch))
        return false;
    fr__error_release(error);
    return true;
}

fr_error *fr__pool_trim(fr_device_state *device)
{
    FR_TRY(fr__device_enter(device));
    /* Unfinished jobs may hold blocks of other streams. */
    fr_error *error = fr__device_wait(device);
    if (!error) fr__pool_free_cached(device);
    fr__device_leave(device);
    return error;
}

fr_error *fr__check_allocation(const fr_device_state *device, uint64_t bytes)
{
    if (bytes <= device->capabilities.max_allocation_bytes) return NULL;
    return fr__error(FR_ERROR_NO_MEMORY,
                     "out of memory on %s: %" PRIu64
                     " bytes are needed, and its largest allocation is %" PRIu64,
                     device->name, bytes, device->capabilities.max_allocation_bytes);
}

/* Counts the bytes before the driver is asked, so that racing threads cannot pass the limit. */
static fr_error *reserve(fr_device_state *device, uint64_t capacity)
{
    fr__lock(&device->lock);
    uint64_t held = device->memory.reserved, limit = device->memory_limit;
    bool fits = !limit || held + capacity <= limit;
    if (fits) device->memory.reserved += capacity;
    fr__unlock(&device->lock);
    if (!fits)
        return fr__error(FR_ERROR_NO_MEMORY,
                         "%" PRIu64 " bytes are held, and the limit is %" PRIu64, held, limit);
    fr_error *error = fr__check_host_room(&device->capabilities, held, capacity);
    if (error) unreserve(device, capacity);
    return error;
}

static fr_error *allocate(fr_device_state *device, uint64_t capacity, fr_block *block)
{
    FR_TRY(reserve(device, capacity));
    fr_error *error = fr__fault(FR_FAULT_DEVICE_MEMORY)
                          ? fr__error(FR_ERROR_NO_MEMORY, "injected fault")
                          : device->backend->allocate(device->context, capacity, &block->memory);
    if (error) unreserve(device, capacity);
    block->capacity = capacity;
    return error;
}

/* What held jobs use cannot be freed. It counts as in use here, or each new block would bring
 * another search. */
static void free_cached_if_excessive(fr_device_state *device)
{
    fr_memory_counts *counts = &device->memory;
    fr__lock(&device->lock);
    bool is_excessive = counts->cached > CACHE_ALLOWANCE + 2 * counts->highest_ever;
    fr__unlock(&device->lock);
    if (!is_excessive) return;
    fr__pool_free_cached(device);
    fr__lock(&device->lock);
    if (counts->highest_ever < counts->cached) counts->highest_ever = counts->cached;
    fr__unlock(&device->lock);
}

static fr_error *allocate_or_make_room(fr_device_state *device, uint64_t bytes, fr_block *block)
{
    free_cached_if_excessive(device);
    uint64_t rounded = rounded_size(bytes);
    fr_error *error = allocate(
        device, rounded <= device->capabilities.max_allocation_bytes ? rounded : bytes, block);
    if (error && error->status == FR_ERROR_NO_MEMORY) {
        fr__error_release(error);
        FR_TRY(fr__pool_trim(device));
        error = allocate(device, bytes, block);
    }
    if (!error || error->status != FR_ERROR_NO_MEMORY) return fr__device_error(device, error);
    return fr__error_within(error, "out of memory on %s: %" PRIu64 " more bytes are needed",
                            device->name, bytes);
}

static fr_error *take_new(fr_stream_state *stream, uint64_t bytes, fr_block **taken)
{
    fr_device_state *device = stream->device;
    FR_TRY(fr__check_allocation(device, bytes));
    fr_block *block = fr__alloc_zeroed(1, sizeof *block);
    if (!block) return fr__no_memory();
    block->stream = stream;
    fr_error *error = allocate_or_make_room(device, bytes, block);
    if (error) {
        fr__free(block);
        return error;
    }
    fr__lock(&device->lock);
    count_in_use(&device->memory, block, bytes);
    fr__unlock(&device->lock);
    *taken = block;
    return NULL;
}

static fr_error *take(fr_stream_state *stream, uint64_t bytes, bool prefer_idle, fr_block **block)
{
    *block = take_cached(stream, bytes, prefer_idle);
    if (*block) return NULL;
    FR_TRY(fr__device_enter(stream->device));
    *block = take_from_quarantine(stream, bytes, prefer_idle);
    fr_error *error = *block ? NULL : take_new(stream, bytes, block);
    fr__device_leave(stream->device);
    return error;
}

fr_error *fr__pool_take(fr_stream_state *stream, uint64_t bytes, fr_block **block)
{
    return take(stream, bytes, false, block);
}

fr_error *fr__pool_take_idle(fr_stream_state *stream, uint64_t bytes, fr_block **block)
{
    FR_TRY(take(stream, bytes, true, block));
    fr_error *failure = fr__stream_wait_interruptibly(stream, (*block)->last_ticket);
    if (failure) {
        fr__pool_give(*block);
        *block = NULL;
    }
    return failure;
}
