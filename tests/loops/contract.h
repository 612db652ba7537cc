/* contract.c tests what every adapter promises. A loop's own file gives it the loop_ functions. */
#ifndef FR_TESTS_LOOPS_CONTRACT_H
#define FR_TESTS_LOOPS_CONTRACT_H

#include <ferrule/ferrule.h>
#include <pthread.h>

/* Makes the one loop, and has the adapter take the port. */
void loop_open(fr_port port);

/* One iteration, which blocks until something happens. */
void loop_turn(void);

/* Runs the loop until a timer fires, and gives the number of iterations. */
int loop_run_for(int milliseconds);

void loop_resume_after_fork(void);

/* Ends the adapter, if that has not been done. */
void loop_stop_polling(void);

/* The same, and then frees the loop. */
void loop_close(void);

/* What happened to one registration. */
typedef struct {
    void (*action)(void); /* If not NULL, the callback does this. */
    int calls, destructions;
    fr_status status;
    char message[256];
    pthread_t thread;
} outcome;

fr_port open_port(void);
bool is_open(fr_port port);
void watch(fr_port port, fr_event event, outcome *o);

/* Watches an event that has ended well already. */
void watch_ended(fr_port port, outcome *o);

/* Whether the callback and then the destructor ran once, with this status and on this thread. */
bool ran_once(const outcome *o, fr_status status);

#endif
