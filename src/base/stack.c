#include "base/stack.h"

#include "base/thread.h"

/* Kept, because finding the main thread's bounds reads a file. */
static fr_thread_slot stack_low, stack_high;

static void find_bounds(void)
{
#ifdef __linux__
    pthread_attr_t attributes;
    void *low;
    size_t bytes;
    if (pthread_getattr_np(pthread_self(), &attributes)) return;
    if (!pthread_attr_getstack(&attributes, &low, &bytes) && fr__thread_slot_set(&stack_low, low))
        fr__thread_slot_set(&stack_high, (char *)low + bytes);
    pthread_attr_destroy(&attributes);
#endif
}

/* A coroutine's stack lies outside its thread's bounds. */
static bool has_room(size_t bytes)
{
    if (!fr__thread_slot_get(&stack_high)) find_bounds();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return here < (uintptr_t)fr__thread_slot_get(&stack_high) &&
           here >= (uintptr_t)fr__thread_slot_get(&stack_low) + bytes;
}

fr_error *fr__call_with_stack(size_t bytes, fr_foreign_call *call, void *argument)
{
    return !bytes || has_room(bytes) ? call(argument) : fr__call_apart(call, argument);
}

size_t fr__default_stack_bytes(void)
{
    size_t bytes = 128 << 10; /* The least that any C library gives. */
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes)) return bytes;
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return bytes;
}
