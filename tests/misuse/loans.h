/* What the host hands to Ferrule with a deleter or a callback, and the count of how often those
 * ran. Each of them makes random calls of its own. */
#ifndef FR_TESTS_MISUSE_LOANS_H
#define FR_TESTS_MISUSE_LOANS_H

#include "misuse/call.h"

/* Starts the message of each event that the host fails. */
#define HOST_FAILURE "the host says no"

typedef struct loan {
    struct loan *next;
    const char *lent_to;
    void *blocks[2]; /* The deleter frees these, and releases the lease. */
    fr_lease lease;
    bool is_watch, has_had_last_callback;
    atomic_int deletions;
} loan;

loan *new_loan(const call *c);

/* An fr_destructor, whose context is a loan. */
void end_loan(void *context);

/* An fr_callback for one event, and one for a device's notifications. */
void on_event(void *context, fr_status status, const char *message);
void on_notice(void *context, fr_status status, const char *message);

/* Checks that the host's code may run here and now, and makes some calls from inside it. */
void run_as_host_code(void);

/* Complains of each loan that has not ended exactly once, and frees them all. */
void settle_loans(void);

#endif
