/* The examples that need GLib and libuv. Each ends by closing the port that it is given. */
#include "support/arrays.h"
#include "support/test.h"

#include <ferrule/loops/glib.h>
#include <ferrule/loops/libuv.h>

TEST(embedding_glib)
{
    fr_port port;
    CHECK_OK(fr_port_open(&port));
#include "embedding_3.inc"
    CHECK_STATUS(fr_port_dispatch(port, NULL), FR_ERROR_STALE_HANDLE);
}

static int closings;

static void on_closed(uv_handle_t *handle)
{
    closings += fr_port_dispatch(((fr_uv_poller *)handle)->port, NULL) == FR_ERROR_STALE_HANDLE;
}

TEST(embedding_libuv)
{
    uv_loop_t *loop = uv_default_loop();
    fr_uv_poller poller;
    fr_port port;
    CHECK_OK(fr_port_open(&port));
#include "embedding_4.inc"
    uv_run(loop, UV_RUN_DEFAULT);
    CHECK(closings == 1 && uv_loop_close(loop) == 0);
}
