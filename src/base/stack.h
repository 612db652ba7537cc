/* Calling foreign code that needs more stack than the host's thread may have. */
#ifndef FR_BASE_STACK_H
#define FR_BASE_STACK_H

#include "base/signals.h"

/* Runs `call` here if this stack is known to have `bytes` left, and otherwise as fr__call_apart. */
fr_error *fr__call_with_stack(size_t bytes, fr_foreign_call *call, void *argument);

/* What a thread gets whose creator asks for no size. */
size_t fr__default_stack_bytes(void);

#endif
