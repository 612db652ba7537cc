#include "base/handle.h"

#include "base/memory.h"
#include "base/thread.h"

#include <inttypes.h>

/* A handle and those that it owns form a ring. Free slots form a list through `next`. */
typedef struct {
    void *object;
    uint32_t generation;
    uint32_t kind; /* 0 when free. */
    uint32_t previous, next;
} slot;

/* Slot 0 is never used: its ids are zero and the status handles. */
static const uint32_t status_generation = 0xfe770000;
static const uint32_t max_slots = 1u << 31;

static fr_mutex lock = FR_MUTEX_INIT;
static slot *slots;
static uint32_t slot_count, slot_capacity, first_free;
static uint64_t live_count;

void fr__lock_handles(void)
{
    fr__lock(&lock);
}

void fr__unlock_handles(void)
{
    fr__unlock(&lock);
}

static uint64_t id_of(uint32_t index)
{
    return (uint64_t)slots[index].generation << 32 | index;
}

static uint32_t take_slot(void)
{
    if (first_free) {
        uint32_t index = first_free;
        first_free = slots[index].next;
        return index;
    }
    if (slot_count == slot_capacity) {
        if (slot_capacity == max_slots) return 0;
        uint32_t capacity = slot_capacity ? 2 * slot_capacity : 1024;
        slot *grown = fr__realloc(slots, capacity * sizeof *grown);
        if (!grown) return 0;
        slots = grown;
        slot_capacity = capacity;
        if (slot_count == 0) slots[slot_count++] = (slot){0};
    }
    slots[slot_count].generation = 1;
    return slot_count++;
}

uint64_t fr__handle_open(fr_handle_kind kind, void *object, uint64_t owner)
{
    uint32_t index = take_slot();
    if (!index) return 0;
    uint32_t next = owner ? (uint32_t)owner : index;
    uint32_t previous = owner ? slots[next].previous : index;
    slots[index] = (slot){object, slots[index].generation, kind, previous, next};
    slots[previous].next = slots[next].previous = index;
    live_count++;
    return id_of(index);
}

void *fr__handle_object(uint64_t id, fr_handle_kind kind)
{
    uint32_t index = (uint32_t)id;
    bool is_live = index < slot_count && id_of(index) == id && slots[index].kind == kind;
    return is_live ? slots[index].object : NULL;
}

void *fr__handle_close(uint64_t id, fr_handle_kind kind)
{
    void *object = fr__handle_object(id, kind);
    if (!object) return NULL;
    slot *closed = &slots[(uint32_t)id];
    slots[closed->previous].next = closed->next;
    slots[closed->next].previous = closed->previous;
    closed->kind = 0;
    closed->object = NULL;
    live_count--;
    /* A slot whose generations are used up is retired. */
    if (++closed->generation != UINT32_MAX) {
        closed->next = first_free;
        first_free = (uint32_t)id;
    }
    return object;
}

uint64_t fr__handle_last_owned(uint64_t owner)
{
    uint32_t last = slots[(uint32_t)owner].previous;
    return last == (uint32_t)owner ? 0 : id_of(last);
}

uint64_t fr__live_handle_count(void)
{
    return live_count;
}

uint64_t fr__status_handle(fr_status status)
{
    return (uint64_t)(status_generation + status) << 32;
}

bool fr__is_status_handle(uint64_t id)
{
    return (uint32_t)id == 0 && id > fr__status_handle(FR_OK) &&
           id <= fr__status_handle(FR_LAST_STATUS);
}

fr_error *fr__handle_error(const char *operation, uint64_t id, fr_handle_kind kind)
{
    static const char *const names[] = {NULL,      "device",   "stream",        "scope",
                                        "archive", "function", "array",         "event",
                                        "port",    "lease",    "pinned buffer", "kernel"};
    if (fr__is_status_handle(id))
        return fr__static_error((fr_status)((id >> 32) - status_generation));
    return fr__error(FR_ERROR_STALE_HANDLE,
                     "%s: the %s handle 0x%" PRIx64 " is stale: it was released, or never was one",
                     operation, names[kind], id);
}
