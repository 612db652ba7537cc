/* What a scope's handle names. The handle table keeps the list of what it owns. */
#ifndef FR_OPS_SCOPE_H
#define FR_OPS_SCOPE_H

#include "runtime/stream.h"

typedef struct fr_scope_state {
    fr_stream_state *stream; /* NULL if opening it failed, */
    fr_error *error;         /* and then this is why. */
} fr_scope_state;

/* The scope's stream, for work that cannot be done under the handle lock. Call under no lock. */
fr_error *fr__scope_stream(const char *operation, fr_scope scope, fr_stream_state **stream);

/* The same, and gives the stream one more user. */
fr_error *fr__scope_use_stream(const char *operation, fr_scope scope, fr_stream_state **stream);

#endif
