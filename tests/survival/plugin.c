/* A plug-in that has the static library inside it, and exports the functions that it names. */
#include <ferrule/ferrule.h>

void (*const plugin_uses[])(void) = {
    (void (*)(void))fr_scope_open, (void (*)(void))fr_from_host,  (void (*)(void))fr_multiply,
    (void (*)(void))fr_float,      (void (*)(void))fr_async_eval, (void (*)(void))fr_to_host,
};
