/* The library finds drivers' functions with dlsym, and is given stand-ins that fail, count objects,
 * and otherwise call the real ones. So this works on any driver. */
#ifndef FR_TESTS_FAULTS_HARNESS_DRIVER_H
#define FR_TESTS_FAULTS_HARNESS_DRIVER_H

#include <stdint.h>

/* Those that the library has made or retained, and not released. */
long driver_objects(void);

/* How many calls of this function have succeeded. */
long driver_calls(const char *name);

/* Any function whose parameters are integers and pointers, as long as it ignores those past its
 * own, which the calling conventions of x86-64 and AArch64 allow. */
typedef uintptr_t driver_word;
#define DRIVER_EIGHT(X, n) X(n##0), X(n##1), X(n##2), X(n##3), X(n##4), X(n##5), X(n##6), X(n##7)
#define DRIVER_EACH_WORD(X) DRIVER_EIGHT(X, 00), DRIVER_EIGHT(X, 01), DRIVER_EIGHT(X, 02)
#define DRIVER_PARAMETER(n) driver_word word##n
typedef driver_word driver_function(DRIVER_EACH_WORD(DRIVER_PARAMETER));

/* programs.c: what to call in place of `function`, which is mostly that itself. */
void *driver_remember_programs(void *library, const char *name, void *function);

#endif
