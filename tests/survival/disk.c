/* Files that change or fall short, disks that fill up, and readers that leave. */
#include "hooks.h"
#include "host.h"
#include "support/kernels.h"
#include "support/scratch.h"
#include "work.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LENGTH = 8 * FEW };

static off_t size_of(const char *path)
{
    struct stat facts = {0};
    CHECK(stat(path, &facts) == 0);
    return facts.st_size;
}

CASE(a_loaded_array_owes_nothing_to_its_file)
{
    static const char zeros[sizeof(float) * 2 * LENGTH];
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    for (int format = 0; format < FORMAT_COUNT; format++) {
        const char *path = format_paths[format];
        CHECK_OK(save_as(format, counting(s, LENGTH)));
        fr_array deleted = load_as(s, format);
        CHECK(unlink(path) == 0);
        CHECK_OK(save_as(format, counting(s, LENGTH)));
        fr_array overwritten = load_as(s, format);
        CHECK(scratch_write(path, zeros, sizeof zeros));
        CHECK_OK(read_multiples(deleted, LENGTH, 1));
        CHECK_OK(read_multiples(overwritten, LENGTH, 1));

        CHECK_OK(save_as(format, counting(s, LENGTH)));
        fr_array saved_over = load_as(s, format);
        CHECK_OK(save_as(format, scaled(s, saved_over)));
        CHECK_OK(read_multiples(saved_over, LENGTH, 1));
        CHECK_OK(read_multiples(load_as(s, format), LENGTH, 1.25f));
    }
    CHECK_OK(fr_scope_close(s));
}

static fr_status status_of_loading(fr_scope s, int format)
{
    fr_archive archive;
    if (format == NPY) return fr_array_status(load_as(s, format));
    TRY(fr_archive_open(format_paths[format], &archive));
    fr_array x = fr_archive_load(s, archive, "x");
    CHECK_OK(fr_archive_release(archive));
    return fr_array_status(x);
}

CASE(a_file_that_lacks_8000_bytes_is_called_truncated)
{
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    for (int format = 0; format < FORMAT_COUNT; format++) {
        CHECK_OK(save_as(format, counting(s, LENGTH)));
        REQUIRE(truncate(format_paths[format], size_of(format_paths[format]) - 8000) == 0);
        FAILS_WITH(status_of_loading(s, format), FORMAT, "truncated", format_paths[format]);
    }
    CHECK_OK(fr_scope_close(s));
}

static struct {
    int reads_left;
    void (*change)(const char *path);
    const char *path;
} meddler;

static void meddle(void)
{
    if (--meddler.reads_left == 0) meddler.change(meddler.path);
}

static void cut_in_half(const char *path)
{
    CHECK(truncate(path, size_of(path) / 2) == 0);
}

/* As another program's save does, which keeps the size. Clocks are coarse, so it sets the time. */
static void rewrite_the_middle(const char *path)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    CHECK(pwrite(file, "new contents", 12, size_of(path) / 2) == 12);
    CHECK(futimens(file, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_sec = 1}}) == 0);
    close(file);
}

/* Before each read in turn. The array is longer than one read. */
static void load_while_meddling(fr_scope s, int format, void (*change)(const char *path))
{
    enum { LONGER = 300 * FEW };
    size_t count = 0;
    int refusals = 0;
    CHECK_OK(save_as(format, counting(s, LONGER)));
    char *whole = scratch_read(format_paths[format], &count);
    meddler.reads_left = 0;
    for (int nth = 1; meddler.reads_left <= 0 && CHECK(whole); nth++) {
        CHECK(scratch_write(format_paths[format], whole, count));
        meddler.reads_left = nth;
        meddler.change = change;
        meddler.path = format_paths[format];
        hooks.before_read = meddle;
        fr_array x = load_as(s, format);
        hooks.before_read = NULL;
        fr_status status = read_multiples(x, LONGER, 1);
        CHECK_THAT(status == FR_OK || status == FR_ERROR_FORMAT || status == FR_ERROR_IO, "%s",
                   fr_last_error());
        refusals += status != FR_OK;
        CHECK_OK(fr_array_release(x));
    }
    CHECK(refusals > 0);
    free(whole);
}

CASE(a_file_that_changes_as_it_loads_gives_its_old_values_or_an_error)
{
    if (!applies(affords_kernels())) return;
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    for (int format = 0; format < FORMAT_COUNT; format++) {
        load_while_meddling(s, format, cut_in_half);
        load_while_meddling(s, format, rewrite_the_middle);
    }
    CHECK_OK(fr_scope_close(s));
}

/* Negative for no limit. */
static void limit_file_size(int64_t bytes)
{
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    limit.rlim_cur = bytes < 0 ? limit.rlim_max : (rlim_t)bytes;
    CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
}

static void limit_disk(int64_t bytes)
{
    hooks.disk_room = bytes;
}

static const struct {
    void (*set)(int64_t bytes);
    int cause;
} shortages[] = {{limit_disk, ENOSPC}, {limit_file_size, EFBIG}};

static void save_without_room(fr_scope s, int format, int shortage)
{
    fr_array old = counting(s, FEW), longer = counting(s, LENGTH);
    CHECK_OK(save_as(format, longer));
    int64_t size = size_of(format_paths[format]);
    const int64_t rooms[] = {0, 1, 100, size / 2, size - 30, size - 1};
    CHECK_OK(save_as(format, old));
    for (int i = 0; i < COUNT(rooms); i++) {
        shortages[shortage].set(rooms[i]);
        FAILS_WITH(save_as(format, longer), IO, format_paths[format]);
        CHECK(fr_last_errno() == shortages[shortage].cause);
        shortages[shortage].set(-1);
        CHECK_OK(read_multiples(load_as(s, format), FEW, 1));
        CHECK(scratch_count(".") == 1);
    }
    CHECK(unlink(format_paths[format]) == 0);
}

HOSTED_CASE(a_save_without_room_keeps_the_old_file_and_leaves_no_other, 1)
{
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    for (int format = 0; format < FORMAT_COUNT; format++) {
        for (int shortage = 0; shortage < COUNT(shortages); shortage++)
            save_without_room(s, format, shortage);

        int ends[2];
        char unread[32];
        REQUIRE(pipe(ends) == 0 && close(ends[0]) == 0);
        (void)snprintf(unread, sizeof unread, "/dev/fd/%d", ends[1]);
        REQUIRE(symlink(unread, format_paths[format]) == 0);
        FAILS_WITH(save_as(format, counting(s, LENGTH)), IO, "Broken pipe");
        CHECK(unlink(format_paths[format]) == 0 && close(ends[1]) == 0);
    }
    CHECK_OK(fr_scope_close(s));
}

HOSTED_CASE(a_cache_without_room_only_misses, 1)
{
    scratch_enter();
    REQUIRE(setenv("FERRULE_CACHE_DIR", "cache", true) == 0);
    limit_disk(100);
    computes_on(NULL, FEW);
    for (int i = 0; i < 20 && runs_on("cpu"); i++)
        computes_on(NULL, MANY);
    fr_cache_info info = {.struct_size = sizeof info};
    CHECK_OK(fr_cache_get_info(&info));
    CHECK(info.entries == 0 && scratch_count("cache") <= 1); /* Its tally. */
}

/* The limit may be above the trace's size or, if the host lowers it late, below. */
HOSTED_CASE(a_trace_without_room_stops_and_is_whole, runs_on("cpu") ? 4 : 0)
{
    scratch_enter();
    REQUIRE(setenv("FERRULE_TRACE", "trace", true) == 0);
    computes_on(NULL, FEW);
    int64_t size = size_of("trace");
    shortages[variant % 2].set(variant / 2 ? size + 10 : 10);
    for (int i = 0; i < 20; i++)
        computes_on(NULL, FEW);
    shortages[variant % 2].set(-1);
    size_t count = 0;
    char *trace = scratch_read("trace", &count);
    CHECK(trace && count >= (size_t)size && strcmp(trace + count - 6, "}}\n]}\n") == 0);
    free(trace);
}

HOSTED_CASE(printing_and_logging_to_a_reader_that_has_left_do_no_harm, runs_on("cpu"))
{
    int ends[2], report = dup(STDOUT_FILENO);
    REQUIRE(setenv("FERRULE_LOG", "1", true) == 0 && pipe(ends) == 0 && close(ends[0]) == 0);
    REQUIRE(dup2(ends[1], STDOUT_FILENO) >= 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel kernel = test_kernel("kernel void k(global float *x) { printf(\"%f\\n\", x[0]); }");
    fr_status status =
        read_multiples(LAUNCH(kernel, FR_INTS(2), FR_ANY_GROUP, ARRAY(counting(s, 2))), 2, 1);
    REQUIRE(dup2(report, STDOUT_FILENO) >= 0);
    CHECK_OK(status);
    CHECK_OK(fr_kernel_release(kernel));
    CHECK_OK(fr_scope_close(s));
}
