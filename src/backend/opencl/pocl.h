/* On a processor, PoCL makes a kernel's machine code at its first launch, in the host's process:
 * once for narrow grids and once for wide ones. It writes files, runs the linker and loads the
 * result, and aborts if any of that fails. Then it runs each group on one thread's stack. */
#ifndef FR_BACKEND_OPENCL_POCL_H
#define FR_BACKEND_OPENCL_POCL_H

#include "backend/opencl/opencl.h"

#include <stdio.h>

/* A grid is wide from this many items along a dimension. */
enum { FR_POCL_WIDE_ITEMS = 65535 };

/* How PoCL names one form of a kernel's machine code, in its settings and its binaries. */
typedef struct {
    char text[64];
} fr_pocl_form;

static inline fr_pocl_form fr__pocl_form(const uint32_t group[3], bool is_wide)
{
    fr_pocl_form form;
    snprintf(form.text, sizeof form.text, "%u-%u-%u-goffs0%s", group[0], group[1], group[2],
             is_wide ? "" : "-smallgrid");
    return form;
}

/* NULL, unless this is PoCL and the process is in a state in which compiling might abort it; then
 * that state, in words. ferrule-compiler does the work instead, or says what is wrong. */
const char *fr__pocl_obstacle(const fr_opencl_context *context);

/* Each form keeps four of the process's mappings for good, even after its kernel is released. So
 * this refuses a new one while the host still has some left. */
fr_error *fr__pocl_check_mappings(void);

bool fr__pocl_has_form(const fr_text *binary, fr_pocl_form form);

/* The stack that a group needs, by the machine code in a binary; 0 if that cannot be told. */
uint64_t fr__pocl_stack_bytes(const fr_text *binary, const char *entry, fr_pocl_form form);

#endif
