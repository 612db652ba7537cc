/* Loading drivers and vendor libraries at run time. They are never unloaded. */
#ifndef FR_BASE_LIBRARY_H
#define FR_BASE_LIBRARY_H

#include "base/error.h"
#include "base/text.h"

/* A function to look up, and the offset of its pointer in the caller's table. */
typedef struct {
    const char *name;
    size_t offset;
} fr_symbol;

/* Opens the first of `names` (file names or paths) that loads, trying the host's added folders
 * first. The error says why the first did not; the caller adds what to install. */
fr_error *fr__library_open(const char *const *names, size_t count, void **library);

/* The program and everything linked to or preloaded into it, as one library. May be NULL. */
void *fr__library_of_process(void);

/* NULL when the library lacks it. */
void *fr__library_symbol(void *library, const char *name);

/* Appends the absolute path of the library that holds `function`, if it can be told. */
void fr__library_path(const void *function, fr_text *path);

/* Fills `table`; a missing symbol is an error that names it. */
fr_error *fr__library_bind(void *library, const fr_symbol *symbols, size_t count, void *table);

#endif
