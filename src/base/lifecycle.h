/* Keeping ahead of vendors' libraries at fork and exit. They tear down their threads and state in
 * handlers of their own, which must not run while one of our threads is inside them. */
#ifndef FR_BASE_LIFECYCLE_H
#define FR_BASE_LIFECYCLE_H

#include "base/error.h"

/* As fr__on_fork, but outside the handlers of every library that we load, before or after. For one
 * caller, once. */
void fr__on_fork_outermost(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* Brackets a call into a library whose own fork handler would break it. A fork waits for those
 * under way with every lock of the runtime held, so the call must need none of them. */
void fr__hold_off_forks(void);
void fr__allow_forks(void);

/* Call after loading or starting a library, which may have registered handlers. */
void fr__outrank_library_handlers(void);

/* Brackets dlopen. If another thread forks meanwhile, the child has half a library, or one whose
 * own fork handlers have not run. So the child is refused further loads, or vendors' code. */
fr_error *fr__begin_loading(void);
void fr__end_loading(bool has_loaded);

/* Brackets a long call into a compiler or a maths library. Exit waits for those under way, and
 * other threads' later ones are refused. Any thread may end the bracket. */
fr_error *fr__enter_vendor_code(void);
void fr__leave_vendor_code(void);

/* Drivers also register handlers while they work, later than any of ours. So exit has an earlier
 * stage. It also waits for what our own threads are doing in a driver, and from then on they leave
 * that to the host's. The first of these is false by then. */
bool fr__begin_background_work(void);
void fr__end_background_work(void);
bool fr__has_exit_begun(void);

/* On the main thread, this puts that stage ahead of every handler. */
void fr__watch_exit(void);

#endif
