#include "outcome.h"

#include "inject.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_SIGHTS = 256, MOST_BYTES = 64 << 20 };

/* A line that runs several times has a sight for each. */
typedef struct {
    const char *file;
    int line;
    size_t start, count;
} sight;

static struct {
    int count;
    size_t bytes_used;
    sight sights[MOST_SIGHTS];
    char bytes[MOST_BYTES];
} * first;

static bool is_compared[MOST_SIGHTS], was_error;

void outcome_forget(void)
{
    if (!first)
        first =
            mmap(NULL, sizeof *first, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (first == MAP_FAILED) abort();
    first->count = 0;
    first->bytes_used = 0;
}

void outcome_begin_run(void)
{
    memset(is_compared, 0, sizeof is_compared);
    was_error = false;
}

bool outcome_was_error(void)
{
    return was_error;
}

bool outcome_has_values(void)
{
    const char *setting = getenv("FERRULE_TEST_VALUES");
    return !setting || strcmp(setting, "0") != 0;
}

bool outcome_of(fr_status status, fr_status meant, const char *file, int line, const char *call)
{
    if (status == meant) return true;
    if (status == FR_ERROR_NUMERIC && !outcome_has_values()) return false;
    was_error = true;
    test_check(inject_explains(status), file, line, "%s gave %s: %.400s", call,
               fr_status_name(status), fr_last_error());
    return false;
}

/* The line's next sight. Without `start` it is passed over. NULL if this is the first. */
static const sight *next_sight(const void *start, size_t count, const char *file, int line)
{
    for (int i = 0; i < first->count; i++) {
        const sight *s = &first->sights[i];
        if (s->file != file || s->line != line || is_compared[i]) continue;
        is_compared[i] = true;
        return s;
    }
    if (!start) return NULL;
    if (test_check(!inject_has_fired() && first->count < MOST_SIGHTS &&
                       count <= MOST_BYTES - first->bytes_used,
                   file, line, "this cannot be compared with anything")) {
        is_compared[first->count] = true;
        first->sights[first->count++] = (sight){file, line, first->bytes_used, count};
        memcpy(first->bytes + first->bytes_used, start, count);
        first->bytes_used += count;
    }
    return NULL;
}

static double real_at(const char *bytes, size_t size)
{
    float narrow;
    double wide;
    memcpy(size == sizeof narrow ? (void *)&narrow : (void *)&wide, bytes, size);
    return size == sizeof narrow ? narrow : wide;
}

/* Without a vendor's library, something else does the work, and rounds otherwise. */
static bool are_near(const char *got, const char *wanted, size_t bytes, fr_dtype dtype)
{
    if (dtype < FR_FLOAT32) return false;
    size_t size = dtype == FR_FLOAT32 || dtype == FR_COMPLEX64 ? sizeof(float) : sizeof(double);
    for (size_t at = 0; at < bytes; at += size) {
        double a = real_at(got + at, size), b = real_at(wanted + at, size);
        if (!(fabs(a - b) <= 1e-4 * (1 + fabs(b)))) return false;
    }
    return true;
}

static void compare(const void *start, size_t count, fr_dtype dtype, const char *file, int line)
{
    const sight *s = next_sight(start, count, file, line);
    if (!s) return;
    const char *wanted = first->bytes + s->start;
    bool is_same = count == s->count &&
                   (memcmp(start, wanted, count) == 0 || are_near(start, wanted, count, dtype));
    test_check(is_same, file, line, "this differs from what it is when nothing fails");
}

void outcome_compare(const void *start, size_t count, const char *file, int line)
{
    compare(start, count, FR_UINT8, file, line);
}

static bool read_again(fr_array array, void *values, size_t bytes, const char *file, int line)
{
    inject_pause();
    bool is_pending = fr_array_status(array) == FR_OK;
    fr_status status = is_pending ? fr_to_host(array, values, bytes) : FR_OK;
    /* Work that had started may have failed since. */
    if (status != FR_OK && fr_array_status(array) == FR_OK && status != FR_ERROR_DEVICE_LOST)
        test_check(false, file, line, "a second try failed too: %s", fr_last_error());
    inject_resume();
    return is_pending && outcome_of(status, FR_OK, file, line, "a second try");
}

bool outcome_observe(fr_array array, const char *file, int line)
{
    fr_array_info info = {.struct_size = sizeof info};
    if (!outcome_of(fr_array_get_info(array, &info), FR_OK, file, line, "recording")) {
        next_sight(NULL, 0, file, line);
        return false;
    }
    size_t bytes = (size_t)info.size * fr_dtype_size(info.dtype);
    void *values = malloc(bytes + 1);
    if (!values) abort();
    bool is_read = outcome_of(fr_to_host(array, values, bytes), FR_OK, file, line, "reading");
    if ((is_read || read_again(array, values, bytes, file, line)) && outcome_has_values())
        compare(values, bytes, info.dtype, file, line);
    else
        next_sight(NULL, 0, file, line);
    free(values);
    return is_read;
}
