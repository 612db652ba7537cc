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
 * first. The error says why the first did not; the caller adds what to install.
 * That is FR_ERROR_NO_MEMORY if descriptors or memory ran out, which says nothing of the library.
 */
fr_error *fr__library_open(const char *const *names, size_t count, void **library);

/* Starts as zero. */
typedef struct {
    atomic_int state; /* While a thread is loading, its process's id. */
    fr_error *error;
} fr_loading;

/* Gives what `load` gave, having called it once; or again, while that is FR_ERROR_NO_MEMORY. */
fr_error *fr__load_once(fr_loading *loading, fr_error *(*load)(void));

/* The program and everything linked to or preloaded into it, as one library. May be NULL. */
void *fr__library_of_process(void);

/* NULL when the library lacks it. */
void *fr__library_symbol(void *library, const char *name);

/* Appends the absolute path of the library that holds `function`, if it can be told. */
void fr__library_path(const void *function, fr_text *path);

/* Fills `table`; a missing symbol is an error that names it. */
fr_error *fr__library_bind(void *library, const fr_symbol *symbols, size_t count, void *table);

#endif
