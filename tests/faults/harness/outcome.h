/* What a scenario may see: what its first run saw, in which nothing failed, or the injected error.
 * Anything else fails the test. */
#ifndef FR_TESTS_FAULTS_HARNESS_OUTCOME_H
#define FR_TESTS_FAULTS_HARNESS_OUTCOME_H

#include <ferrule/ferrule.h>

/* Whether the call gave FR_OK, or the error that it is meant to. */
#define SUCCEEDS(call) outcome_of((call), FR_OK, __FILE__, __LINE__, #call)
#define ENDS_WITH(call, status) outcome_of((call), (status), __FILE__, __LINE__, #call)
bool outcome_of(fr_status status, fr_status meant, const char *file, int line, const char *call);

/* Computes an array, and compares it with what this line saw first. If that fails and leaves the
 * array pending, a second try must be right. Returns whether the first succeeded. */
#define OBSERVE(array) outcome_observe((array), __FILE__, __LINE__)
bool outcome_observe(fr_array array, const char *file, int line);

/* The same comparison for anything else. */
#define OBSERVE_BYTES(start, count) outcome_compare((start), (count), __FILE__, __LINE__)
void outcome_compare(const void *start, size_t count, const char *file, int line);

/* False on the mock driver, whose kernels do nothing. */
bool outcome_has_values(void);

/* For the sweep. What was seen is shared with the children that are forked after the first call. */
void outcome_forget(void);
void outcome_begin_run(void);

/* Whether the scenario has seen the injected error since this run began. */
bool outcome_was_error(void);

#endif
