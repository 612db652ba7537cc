/* Dispatches a completion port from GLib's main loop. All of it is in this header: the program
 * links GLib 2.36 or later, and Ferrule does not. */
#ifndef FERRULE_LOOPS_GLIB_H
#define FERRULE_LOOPS_GLIB_H

#include <ferrule/port.h>
#include <glib.h>

FR_BEGIN_DECLS

/* Names with `impl` are not part of the interface. */
typedef struct fr_glib_impl_source {
    GSource base;
    fr_port port;
} fr_glib_impl_source;

static inline gboolean fr_glib_impl_dispatch(GSource *source, GSourceFunc callback, gpointer data)
{
    (void)callback;
    (void)data;
    /* A port that fails, as in the child of a fork, would stay readable for ever. */
    return fr_port_dispatch(((fr_glib_impl_source *)source)->port, NULL) == FR_OK;
}

static inline void fr_glib_impl_finalize(GSource *source)
{
    fr_port_close(((fr_glib_impl_source *)source)->port);
}

/* A source that runs the port's callbacks on the thread of whichever GMainContext it is attached
 * to. It needs no g_source_set_callback. NULL if the port is not open; fr_last_error says why.
 *
 * The source owns the port: go on using the handle, but do not close it. g_source_destroy stops the
 * polling, as does freeing the context. The port closes after that, with the source's last
 * reference. What is left in it then runs as fr_port_close says, on the thread that dropped the
 * reference, and must not use the source.
 *
 * A callback may destroy and unref the source. The port then closes as that dispatch returns. */
static inline GSource *fr_glib_source_new(fr_port port)
{
    static GSourceFuncs functions = {NULL, NULL, fr_glib_impl_dispatch, fr_glib_impl_finalize,
                                     NULL, NULL};
    int descriptor;
    if (fr_port_get_descriptor(port, &descriptor) != FR_OK) return NULL;
    GSource *source = g_source_new(&functions, sizeof(fr_glib_impl_source));
    ((fr_glib_impl_source *)source)->port = port;
    g_source_set_name(source, "Ferrule port");
    g_source_add_unix_fd(source, descriptor, G_IO_IN);
    return source;
}

FR_END_DECLS

#endif
