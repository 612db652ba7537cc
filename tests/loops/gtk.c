/* Steps examples/loops/band.c through its frames, and looks at each on the X server.
 * FERRULE_TEST_SCREENSHOT=FILE saves the last as a PNG file. */
#include "loops/child.h"
#include "loops/screen.h"
#include "support/test.h"

#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { WIDTH = 800, HEIGHT = 600, FRAME_COUNT = 400, FRAME_BYTES = WIDTH * HEIGHT * 3 };

/* The first frames warm up. The next as many are early, and the last as many are late. */
enum { SPAN = 40, EARLY = SPAN, LATE = FRAME_COUNT - SPAN };

/* For the allocator's whims, and a sanitizer's own records, which grow. Leaking each frame's pixels
 * would add 400 MB. */
enum { RESIDENT_ALLOWANCE = (IS_SANITIZED ? 64 : 8) << 20 };

typedef enum { IN_USE, HELD, HANDLES, KERNELS, PLANS, RESIDENT, MEASURE_COUNT } measure;
static long measures[MEASURE_COUNT][FRAME_COUNT];

static uint32_t pixels[HEIGHT * WIDTH];

/* The example rounds to float32 at each step, so a tie may fall either way. */
static bool is_right(uint32_t pixel, int frame, int x, int y)
{
    static const double top[] = {255, 170, 30}, bottom[] = {230, 40, 160}, ground[] = {16, 24, 48};
    double glow = fmax(0, 1 - abs(4 * x + y - 700 - 5 * frame) / 320.0);
    for (int channel = 0; channel < 3; channel++) {
        double colour = (top[channel] * (HEIGHT - y) + bottom[channel] * y) / HEIGHT;
        double expected = glow * colour + (1 - glow) * ground[channel];
        if (fabs((pixel >> (16 - 8 * channel) & 255) - expected) > 0.51) return false;
    }
    return true;
}

/* Whether the captured rows are those of this frame. */
static bool holds(int frame, int first_row, int row_count)
{
    for (int i = 0; i < row_count * WIDTH; i++)
        if (!is_right(pixels[i], frame, i % WIDTH, first_row + i / WIDTH)) return false;
    return true;
}

/* The server may get the question before it gets the frame. */
static bool appears(int frame, int first_row, int row_count)
{
    for (time_t deadline = time(NULL) + 30; time(NULL) < deadline; usleep(1000))
        if (screen_capture(first_row, row_count, pixels) && holds(frame, first_row, row_count))
            return true;
    return false;
}

/* The first and last frames are compared whole. One row of each other is, and not the same row. */
static bool check_screen(int frame)
{
    bool is_whole = frame == 0 || frame == FRAME_COUNT - 1;
    int first_row = is_whole ? 0 : frame * 7 % HEIGHT, row_count = is_whole ? HEIGHT : 1;
    return CHECK_THAT(appears(frame, first_row, row_count), "frame %d did not appear", frame) &&
           CHECK_THAT(!holds(frame - 1, first_row, row_count), "frame %d did not move", frame);
}

static long field(const char *line, const char *name)
{
    const char *found = strstr(line, name);
    CHECK_THAT(found != NULL, "no %s in: %s", name, line);
    return found ? strtol(found + strlen(name), NULL, 10) : -1;
}

static bool read_counters(const child *band, int frame)
{
    char line[256];
    if (!CHECK_THAT(fgets(line, sizeof line, band->output) && field(line, "frame=") == frame,
                    "frame %d was not reported", frame))
        return false;
    measures[IN_USE][frame] = field(line, "bytes_in_use=");
    measures[HELD][frame] = measures[IN_USE][frame] + field(line, "bytes_cached=");
    measures[HANDLES][frame] = field(line, "live_handles=");
    measures[KERNELS][frame] = field(line, "kernels_compiled=");
    measures[PLANS][frame] = field(line, "plans_built=");
    measures[RESIDENT][frame] = child_resident_bytes(band);
    return true;
}

static bool step_through_frames(const child *band)
{
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        if (!read_counters(band, frame) || !check_screen(frame)) return false;
        fputc('\n', band->input);
        fflush(band->input);
    }
    return true;
}

static void check_releases(const child *band, const char *kind, long at_least)
{
    char line[256];
    REQUIRE(fgets(line, sizeof line, band->output) && strstr(line, kind) == line);
    printf("%s", line);
    CHECK(field(line, "released=") >= at_least);
    CHECK(field(line, "stale=") >= FRAME_COUNT / 10);
    CHECK(field(line, "wrong=") == 0);
}

typedef struct {
    long least, most;
} range;

static range range_from(measure m, int first_frame)
{
    range r = {LONG_MAX, 0};
    for (int frame = first_frame; frame < first_frame + SPAN; frame++) {
        if (measures[m][frame] < r.least) r.least = measures[m][frame];
        if (measures[m][frame] > r.most) r.most = measures[m][frame];
    }
    return r;
}

/* Each measure rises and falls with the collector's batches, by amounts that depend on scheduling.
 * A leak lifts even the late troughs over the early peaks. */
static void check_flat(measure m, const char *name, long allowance)
{
    range early = range_from(m, EARLY), late = range_from(m, LATE);
    printf("%s: %ld to %ld early, %ld to %ld late\n", name, early.least, early.most, late.least,
           late.most);
    CHECK_THAT(early.most > 0, "%s: not measured", name);
    CHECK_THAT(late.least <= early.most + allowance, "%s: grew", name);
}

static void check_measures(void)
{
    check_flat(IN_USE, "bytes in use", 0);
    check_flat(HANDLES, "live handles", 0);
    /* If the collector ever lags, the pool keeps the buffers of up to two batches of four frames.
     */
    check_flat(HELD, "bytes in use or cached", 8L * 3 * FRAME_BYTES);
    /* Those are resident too, several times over with a sanitizer's shadow memory. */
    long pooled = measures[HELD][FRAME_COUNT - 1] - measures[HELD][EARLY];
    check_flat(RESIDENT, "resident bytes", RESIDENT_ALLOWANCE + 8 * (pooled > 0 ? pooled : 0));
    /* Plans count too, because a kernel from the disk cache is not compiled. */
    CHECK(measures[KERNELS][FRAME_COUNT - 1] == measures[KERNELS][3]);
    CHECK(measures[PLANS][0] > 0 && measures[PLANS][FRAME_COUNT - 1] == measures[PLANS][3]);
}

/* GTK is to draw plain pixels on this server, and to leave the user's desktop session alone. */
static void set_environment(void)
{
    static const char *const settings[][2] = {
        {"GDK_BACKEND", "x11"},
        {"GSK_RENDERER", "cairo"},
        {"GDK_DEBUG", "gl-disable"},
        {"GDK_DISABLE", "gl"}, /* The same, for later versions. */
        {"GDK_SCALE", "1"},
        {"GTK_CSD", "0"},
        {"GTK_A11Y", "none"},
        {"DBUS_SESSION_BUS_ADDRESS", "disabled:"},
        {"GSETTINGS_BACKEND", "memory"},
        {"GIO_USE_VFS", "local"},
        {"G_DEBUG", "fatal-criticals"},
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        setenv(settings[i][0], settings[i][1], true);

    /* ASan's store of freed memory must be full by the early frames, or it looks like a leak. */
    const char *inherited = getenv("ASAN_OPTIONS");
    char options[1024];
    snprintf(options, sizeof options, "%s:quarantine_size_mb=32", inherited ? inherited : "");
    setenv("ASAN_OPTIONS", options, true);
}

static void run_band(void)
{
    child band;
    REQUIRE(child_start(&band, (const char *[]){BAND, "--step", NULL}));
    if (!step_through_frames(&band)) {
        child_finish(&band, SIGKILL);
        return;
    }
    check_releases(&band, "arrays", FRAME_COUNT);
    check_releases(&band, "events", FRAME_COUNT);
    check_releases(&band, "scopes", FRAME_COUNT);
    CHECK(child_finish(&band, 0));
    check_measures();
    const char *path = getenv("FERRULE_TEST_SCREENSHOT");
    if (path) CHECK(screen_save(pixels, path));
}

TEST(every_frame_reaches_the_screen_and_memory_stays_flat)
{
    set_environment();
    REQUIRE(screen_open(WIDTH, HEIGHT));
    run_band();
    screen_close();
}
