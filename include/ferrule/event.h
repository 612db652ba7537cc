/* Events: the end of submitted work, or of something that the host does.
 *
 * An event ends once, well or with an error. A function that gives an event and fails gives one
 * that carries the error, to be released like any other. Releasing an event stops no work, and
 * cancels no callback. */
#ifndef FERRULE_EVENT_H
#define FERRULE_EVENT_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

/* A time-out, in seconds, that never passes. */
#define FR_FOREVER 1e300

/* Starts the arrays once the events in `after` have ended, and gives an event for all of that
 * together, with the first error. Either list may be empty, and may span streams and devices.
 *
 * Each array runs on its own stream, whose later work stays behind it. If an event in `after`
 * fails, the arrays that this call started fail with its error, and nothing else does.
 *
 * It plans the kernels and sets their memory aside, and waits for no compiler and no device,
 * however much is queued. Only when memory is short does it wait, for running work to give some
 * back; FR_ERROR_NO_MEMORY leaves the arrays pending. */
FR_API fr_event fr_submit(const fr_array *arrays, size_t count, const fr_event *after,
                          size_t after_count);

/* A marker, which ends when the stream has done all that it was given so far. It fails if the
 * device is lost, or as fr_stream_wait_event says; an array's own failure stays with that array. */
FR_API fr_event fr_stream_mark(fr_stream stream);

/* Holds back what is submitted to the stream from now on, until the event has ended. The caller
 * does not wait.
 *
 * If the event fails, so do the arrays, copies and markers that were submitted to the stream until
 * then. If there were none, the next submission or fr_stream_synchronize gets the error. After that
 * the stream works as before. */
FR_API fr_status fr_stream_wait_event(fr_stream stream, fr_event event);

/* An event that the host ends. Releasing its last handle before that fails it with
 * FR_ERROR_CANCELLED. Work behind it waits in Ferrule's queue, and holds up no driver, no other
 * stream, no fork and no exit. */
FR_API fr_event fr_user_event_create(void);

/* Each user event is ended once; a second time is FR_ERROR_ARGUMENT. Neither runs a callback or
 * calls a driver, so a driver's own callback may call them.
 * `status` is any error but FR_ERROR_TIMEOUT and FR_ERROR_INTERRUPTED, which are a wait's own.
 * `message` may be NULL. */
FR_API fr_status fr_user_event_complete(fr_event event);
FR_API fr_status fr_user_event_fail(fr_event event, fr_status status, const char *message);

/* A second handle to the same event. */
FR_API fr_event fr_event_dup(fr_event event);
FR_API fr_status fr_event_release(fr_event event);

/* Never waits. Gives the event's error if it has ended with one, and otherwise FR_OK. `has_ended`
 * is false only while there is something to wait for. */
FR_API fr_status fr_event_poll(fr_event event, bool *has_ended);

/* Waits, and gives the event's error; or FR_ERROR_TIMEOUT once `seconds` have passed. */
FR_API fr_status fr_event_wait(fr_event event, double seconds);

/* Copies the message of the event's error, or "", as snprintf would, and returns its length. */
FR_API size_t fr_event_error(fr_event event, char *text, size_t capacity);

/* The time from one event's end to another's, which may be negative. Both must have ended well; one
 * that has not ended gives FR_ERROR_BUSY. Two events of one stream are timed by the device, if it
 * has a clock. Others are timed by when the host saw them end. */
FR_API fr_status fr_event_elapsed(fr_event start, fr_event end, double *seconds);

FR_END_DECLS

#endif
