/* Usage: band [--step]
 *
 * A GTK 4 window in which a coloured band moves across an image that Ferrule computes. The main
 * loop never waits for the device: a completion port tells it when a frame's pixels are there.
 * It prints Ferrule's counters after each frame; with --step it then waits for Enter.
 *
 *     cc band.c collector.c -pthread $(pkg-config --cflags --libs ferrule gtk4) */
#include "collector.h"

#include <ferrule/ferrule.h>
#include <ferrule/loops/glib.h>
#include <glib-unix.h>
#include <gtk/gtk.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WIDTH = 800, HEIGHT = 600, ROW_BYTES = WIDTH * 3, FRAME_COUNT = 400 };

typedef struct {
    GtkPicture *picture;
    fr_port port;
    GBytes *pixels; /* Of the frame that is being computed. */
    int frames_shown;
    bool has_new_frame, is_stepping, is_done, has_failed;
} viewer;

static void fail(viewer *v, const char *message)
{
    fprintf(stderr, "band: %s\n", message);
    v->has_failed = v->is_done = true;
}

static fr_array rgb(fr_scope s, float red, float green, float blue)
{
    const float channels[] = {red, green, blue};
    return fr_from_host(s, channels, sizeof channels, FR_SHAPE(3), FR_FLOAT32);
}

static fr_array mix(fr_scope s, fr_array from, fr_array to, fr_array share)
{
    return fr_add(s, from, fr_multiply(s, share, fr_subtract(s, to, from)));
}

/* Records a frame and has it written to `target`. An error on the way ends up in the callback. */
static fr_status compute(viewer *v, const fr_buffer *target, fr_callback on_computed)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_reshape(s, fr_arange(s, 0, WIDTH, 1, FR_FLOAT32), FR_SHAPE(1, WIDTH, 1));
    fr_array y = fr_reshape(s, fr_arange(s, 0, HEIGHT, 1, FR_FLOAT32), FR_SHAPE(HEIGHT, 1, 1));

    /* Scalars are passed to kernels as arguments, so only the first frame compiles any. */
    fr_array top = fr_float(s, 175 + 1.25 * v->frames_shown);
    fr_array centre = fr_subtract(s, top, fr_multiply(s, y, fr_float(s, 0.25)));
    fr_array distance = fr_divide(s, fr_abs(s, fr_subtract(s, x, centre)), fr_float(s, 80));
    fr_array colour =
        mix(s, rgb(s, 255, 170, 30), rgb(s, 230, 40, 160), fr_divide(s, y, fr_float(s, HEIGHT)));
    fr_array shade = mix(s, colour, rgb(s, 16, 24, 48), fr_minimum(s, distance, fr_float(s, 1)));
    fr_array image = fr_astype(s, fr_round(s, shade), FR_UINT8);

    fr_event copied = fr_copy_into(image, target, NULL, 0);
    fr_status status = fr_port_watch_event(v->port, copied, on_computed, v, NULL);

    /* Releasing handles stops no work and cancels no callback. */
    const fr_array arrays[] = {x, y, top, centre, distance, colour, shade, image};
    collector_give(s, arrays, G_N_ELEMENTS(arrays), copied);
    return status;
}

/* The port runs this on the main loop's thread, so it may call GTK. */
static void show_frame(void *context, fr_status status, const char *message)
{
    viewer *v = context;
    if (v->is_done) return;
    if (status != FR_OK) {
        fail(v, message);
        return;
    }
    GdkTexture *texture =
        gdk_memory_texture_new(WIDTH, HEIGHT, GDK_MEMORY_R8G8B8, v->pixels, ROW_BYTES);
    gtk_picture_set_paintable(v->picture, GDK_PAINTABLE(texture));
    g_object_unref(texture);
    v->has_new_frame = true;
}

static void drop_pixels(void *pixels)
{
    g_bytes_unref(pixels);
}

static void start_frame(viewer *v)
{
    if (v->frames_shown == FRAME_COUNT) v->is_done = true;
    if (v->is_done) return;

    /* Ferrule gets a reference of its own, since the window may close while it is writing. */
    size_t bytes = (size_t)HEIGHT * ROW_BYTES;
    void *memory = g_malloc(bytes);
    g_bytes_unref(v->pixels);
    v->pixels = g_bytes_new_take(memory, bytes);
    fr_buffer target = {.struct_size = sizeof target,
                        .memory = memory,
                        .bytes = bytes,
                        .ownership = FR_GIVEN,
                        .deleter = drop_pixels,
                        .context = g_bytes_ref(v->pixels)};
    if (compute(v, &target, show_frame) != FR_OK) fail(v, fr_last_error());
}

static void print_counters(int frame)
{
    fr_stats stats = {.struct_size = sizeof stats};
    fr_device_get_stats(FR_DEFAULT_DEVICE, &stats);
    printf("frame=%d bytes_in_use=%" PRIu64 " bytes_cached=%" PRIu64 " live_handles=%" PRIu64
           " kernels_compiled=%" PRIu64 " plans_built=%" PRIu64 "\n",
           frame, stats.bytes_in_use, stats.bytes_cached, stats.live_handles,
           stats.kernels_compiled, stats.plans_built);
    fflush(stdout);
}

static gboolean on_input(int descriptor, GIOCondition condition, void *context)
{
    (void)condition;
    char key;
    if (read(descriptor, &key, 1) == 1 && key != '\n') return G_SOURCE_CONTINUE;
    start_frame(context);
    return G_SOURCE_REMOVE;
}

/* The next frame starts when this one has been painted, so none is dropped. */
static void on_painted(viewer *v)
{
    if (!v->has_new_frame) return;
    v->has_new_frame = false;
    print_counters(v->frames_shown++);
    if (v->is_stepping)
        g_unix_fd_add(STDIN_FILENO, G_IO_IN, on_input, v);
    else
        start_frame(v);
}

static gboolean on_close_request(viewer *v)
{
    v->is_done = true;
    return TRUE;
}

static GtkWindow *open_window(viewer *v)
{
    GtkWindow *window = GTK_WINDOW(gtk_window_new());
    v->picture = GTK_PICTURE(gtk_picture_new());
    gtk_widget_set_size_request(GTK_WIDGET(v->picture), WIDTH, HEIGHT);
    gtk_window_set_child(window, GTK_WIDGET(v->picture));
    gtk_window_set_title(window, "Ferrule");
    gtk_window_set_resizable(window, FALSE);
    gtk_window_present(window);
    g_signal_connect_swapped(window, "close-request", G_CALLBACK(on_close_request), v);
    g_signal_connect_data(gtk_widget_get_frame_clock(GTK_WIDGET(window)), "after-paint",
                          G_CALLBACK(on_painted), v, NULL, G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    return window;
}

int main(int argc, char **argv)
{
    viewer v = {.is_stepping = argc == 2 && strcmp(argv[1], "--step") == 0};
    if (argc > 1 && !v.is_stepping) {
        fprintf(stderr, "usage: band [--step]\n");
        return 2;
    }
    gtk_init();
    if (fr_port_open(&v.port) != FR_OK) fail(&v, fr_last_error());
    if (!collector_start()) fail(&v, "no thread could be started");
    if (v.has_failed) return 1;

    GSource *source = fr_glib_source_new(v.port);
    g_source_attach(source, NULL);
    GtkWindow *window = open_window(&v);
    start_frame(&v);
    while (!v.is_done)
        g_main_context_iteration(NULL, TRUE);

    g_source_destroy(source);
    g_source_unref(source); /* Closes the port. */
    gtk_window_destroy(window);
    g_bytes_unref(v.pixels);
    return !collector_finish() || v.has_failed;
}
