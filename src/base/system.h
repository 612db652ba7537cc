/* Facts about the process and the machine, and the log. */
#ifndef FR_BASE_SYSTEM_H
#define FR_BASE_SYSTEM_H

#include "base/macros.h"

#include <stdbool.h>
#include <stddef.h>

/* NULL when the variable is unset or empty, or the process runs with raised privileges. */
const char *fr__getenv(const char *name);

/* Whether it is a regular file that this process may execute. */
bool fr__is_executable(const char *path);

/* Whether it is an ordinary file, which can be opened and read without waiting for anyone. */
bool fr__is_regular_file(const char *path);

bool fr__is_same_file(const char *path, const char *other);

/* Runs `call` with the C locale as this thread's. False, without running it, if memory is short. */
bool fr__call_in_c_locale(void (*call)(void *argument), void *argument);

/* Writes the path of the next executable called `name` in `*folders`, a list like PATH or NULL, and
 * steps past its folder. Relative folders are passed over: they would run code from wherever the
 * host happens to be. */
bool fr__next_on_path(const char **folders, const char *name, char *found, size_t capacity);

/* False if the system has no device file of any kind that GPU drivers work through. */
bool fr__has_gpu_device_file(void);

/* The processors that this process may run on, or fewer if its control groups give it time for
 * fewer. */
int fr__processor_count(void);

/* The machine's, or less if the process's control groups allow less. Swap does not count. */
uint64_t fr__physical_memory(void);

/* Copies a few bytes from an address that may not be readable, and says whether it was. If the
 * system will not tell, it is read in the ordinary way. */
bool fr__peek(const void *address, void *bytes, size_t count);

/* Seconds on a steady clock. */
double fr__now(void);

/* Writes a line to standard error if FERRULE_LOG is set and not "0". */
void fr__log(const char *format, ...) FR_PRINTF(1, 2);

#endif
