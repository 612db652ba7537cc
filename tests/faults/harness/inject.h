/* Making calls fail: those that base/fault.h has hooks for, and the C library's and the drivers'.
 */
#ifndef FR_TESTS_FAULTS_HARNESS_INJECT_H
#define FR_TESTS_FAULTS_HARNESS_INJECT_H

#include "base/fault.h"

#include <ferrule/types.h>

/* Kinds that follow fr_fault's own. */
enum {
    FAULT_LOADING = FR_FAULT_FILE + 1, /* dlopen has no descriptor. */
    FAULT_GROWTH,                      /* Something that grows in steps has no room for more. */
    FAULT_DRIVER,                      /* A driver or a vendor's library has no memory. */
    FAULT_LOSS,                        /* The device is lost, from some call of its driver on. */
    FAULT_KINDS
};

typedef struct {
    int kind;
    uint32_t nth; /* From 1. */
    bool is_persistent;
} fault;

const char *fault_name(int kind);

void inject_arm(fault armed);
void inject_disarm(void);

/* For wrappers: whether this call should fail. */
static inline bool inject_is_due(int kind)
{
    return fr__fault((fr_fault)kind);
}

/* Whether a call has failed since the arming. */
bool inject_has_fired(void);

/* Whether such a failure can be the cause of this status. */
bool inject_explains(fr_status status);

/* Between these two, calls neither fail nor count. They are for the host's own work. */
void inject_pause(void);
void inject_resume(void);

enum { MOST_SURVEYED_CALLS = 1 << 20 };

/* Fails nothing, but notes the place of each call of the kind: a hash of its `depth` callers. */
void inject_survey(int kind, int depth);
uint32_t inject_surveyed_count(void);
uint64_t inject_surveyed_place(uint32_t nth);

#endif
