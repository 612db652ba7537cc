#include "ops/scope.h"

#include "base/handle.h"
#include "base/memory.h"
#include "graph/node.h"

#include <ferrule/scope.h>

/* Closing a large scope lets other threads have the lock after this many releases. */
enum { RELEASES_A_TURN = 1024 };

static void free_scope(fr_scope_state *scope)
{
    if (scope->stream) scope->stream->users--;
    fr__error_release(scope->error);
    fr__free(scope);
}

fr_scope fr_scope_open(fr_stream stream)
{
    fr_scope_state *scope = fr__alloc(sizeof *scope);
    uint64_t id = 0;
    if (scope) {
        scope->stream = NULL;
        scope->error = fr__resolve_stream("scope_open", stream, &scope->stream);
        fr__report(fr__error_retain(scope->error));
        fr__lock_handles();
        id = fr__handle_open(FR_HANDLE_SCOPE, scope, 0);
        fr__unlock_handles();
        if (!id) free_scope(scope);
    }
    return (fr_scope){id ? id : fr__status_handle(fr__report(fr__no_memory()))};
}

static fr_error *find_stream(const char *operation, fr_scope handle, bool adds_user,
                             fr_stream_state **stream)
{
    fr__lock_handles();
    fr_scope_state *scope = fr__handle_object(handle.id, FR_HANDLE_SCOPE);
    fr_error *error = scope ? fr__error_retain(scope->error)
                            : fr__handle_error(operation, handle.id, FR_HANDLE_SCOPE);
    *stream = scope ? scope->stream : NULL;
    if (*stream && adds_user) (*stream)->users++;
    fr__unlock_handles();
    return error;
}

fr_error *fr__scope_stream(const char *operation, fr_scope scope, fr_stream_state **stream)
{
    return find_stream(operation, scope, false, stream);
}

fr_error *fr__scope_use_stream(const char *operation, fr_scope scope, fr_stream_state **stream)
{
    return find_stream(operation, scope, true, stream);
}

fr_status fr_scope_status(fr_scope scope)
{
    fr_stream_state *stream;
    return fr__report(fr__scope_stream("scope_status", scope, &stream));
}

/* Returns whether the scope is now empty. */
static bool release_some(fr_scope scope)
{
    for (int i = 0; i < RELEASES_A_TURN; i++) {
        uint64_t array = fr__handle_last_owned(scope.id);
        if (!array) return true;
        fr__node_release(fr__handle_close(array, FR_HANDLE_ARRAY));
    }
    return false;
}

fr_status fr_scope_close(fr_scope handle)
{
    if (fr__is_status_handle(handle.id)) return FR_OK;
    fr__lock_handles();
    while (fr__handle_object(handle.id, FR_HANDLE_SCOPE) && !release_some(handle)) {
        fr__unlock_handles();
        fr__lock_handles();
    }
    fr_scope_state *scope = fr__handle_close(handle.id, FR_HANDLE_SCOPE);
    fr__unlock_handles();
    if (!scope) return fr__report(fr__handle_error("scope_close", handle.id, FR_HANDLE_SCOPE));
    free_scope(scope);
    return FR_OK;
}
