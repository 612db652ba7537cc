/* The host's side of <ferrule/buffer.h>. A failure inside any of these fails the running test. */
#ifndef FR_TESTS_SUPPORT_BUFFERS_H
#define FR_TESTS_SUPPORT_BUFFERS_H

#include "support/events.h"

#include <stdatomic.h>

#define BUFFER(...) (&(fr_buffer){.struct_size = sizeof(fr_buffer), __VA_ARGS__})
#define LEASE_OPTIONS(...) (&(fr_lease_options){sizeof(fr_lease_options), __VA_ARGS__})

/* The fields of a buffer whose deleter adds one to an atomic_int. */
#define COUNTED(deletions) .deleter = test_count_deletion, .context = (deletions)

void test_count_deletion(void *deletions);

fr_lease_info test_lease(fr_array array, const fr_lease_options *options, fr_lease *lease);

/* A scope on the device's default stream. */
fr_scope test_scope_on(fr_device device);

/* Closes the last scope. One wait must then give everything back, with this many deletions. */
void test_close_and_collect(fr_scope scope, const atomic_int *deletions, int expected);

/* Collects until nothing is left waiting for a device. */
void test_collect_all(void);

#endif
