#include "loops/screen.h"

#include "loops/child.h"

#include <X11/Xlib.h>
#include <X11/Xutil.h>
#include <cairo.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static child server;
static Display *display;
static int screen_width, screen_height;

bool screen_open(int width, int height)
{
    screen_width = width;
    screen_height = height;
    char size[32], name[32] = ":";
    snprintf(size, sizeof size, "%dx%dx24", width, height);
    /* Without GLX it starts sooner, as it loads no software renderer. */
    const char *arguments[] = {XVFB, "-displayfd", "1",          "-nolisten", "tcp", "-screen",
                               "0",  size,         "-extension", "GLX",       NULL};
    if (!child_start(&server, arguments)) return false;
    /* It writes the display's number when it is ready for clients. */
    if (fgets(name + 1, sizeof name - 1, server.output)) {
        name[strcspn(name, "\n")] = '\0';
        setenv("DISPLAY", name, true);
        display = XOpenDisplay(name);
    }
    if (!display) child_finish(&server, SIGTERM);
    return display != NULL;
}

void screen_close(void)
{
    XCloseDisplay(display);
    display = NULL;
    child_finish(&server, SIGTERM);
}

bool screen_capture(int first_row, int row_count, uint32_t *pixels)
{
    XImage *image = XGetImage(display, DefaultRootWindow(display), 0, first_row, screen_width,
                              row_count, AllPlanes, ZPixmap);
    if (!image) return false;
    for (int y = 0; y < row_count; y++)
        for (int x = 0; x < screen_width; x++)
            *pixels++ = XGetPixel(image, x, y) & 0xffffff;
    XDestroyImage(image);
    return true;
}

bool screen_save(uint32_t *pixels, const char *path)
{
    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        (unsigned char *)pixels, CAIRO_FORMAT_RGB24, screen_width, screen_height, screen_width * 4);
    bool is_saved = cairo_surface_write_to_png(surface, path) == CAIRO_STATUS_SUCCESS;
    cairo_surface_destroy(surface);
    return is_saved;
}
