/* The system's C compiler: the one that FERRULE_CC names, or else cc, gcc or clang. */
#ifndef FR_BACKEND_CPU_COMPILER_H
#define FR_BACKEND_CPU_COMPILER_H

#include "base/code.h"
#include "emit/host.h"

/* The first call looks for it, and runs nothing. False too once it has failed too often. */
bool fr__has_compiler(void);

/* Whether a build failed for want of something that may be there next time. */
bool fr__is_shortage(const fr_error *error);

/* For fr_component. Builds a small program. */
fr_error *fr__compiler_probe(fr_text *description);

/* Loads what was built from `source` before, if the disk cache has it. */
bool fr__load_cached(fr_isa isa, const char *source, fr_code *code);

/* Builds `source`, loads it, and keeps it in the disk cache. */
fr_error *fr__compile_and_load(fr_isa isa, const char *source, fr_code *code);

#endif
