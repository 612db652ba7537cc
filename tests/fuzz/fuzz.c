#include "fuzz/fuzz.h"

#include "base/utf8.h"
#include "support/scratch.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_MESSAGE_BYTES = 16 << 10 };

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    setenv("FERRULE_DEVICE", "cpu", 1);
    setenv("FERRULE_CC", "none", 1);
    scratch_enter();
    fuzz_prepare();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one(data, size);
    return 0;
}

void fuzz_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: FAILED: ", file, line);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\n");
    va_end(arguments);
    abort();
}

void expect_refusal(fr_status status, const char *message, unsigned allowed)
{
    size_t length = strlen(message);
    EXPECT_THAT(allowed & STATUS_BIT(status), "%s: %s", fr_status_name(status), message);
    EXPECT_THAT(length > 0 && length <= MOST_MESSAGE_BYTES, "a message of %zu bytes", length);
    EXPECT_THAT(fr__is_utf8(message, length), "not UTF-8: %s", message);
    for (const unsigned char *at = (const unsigned char *)message; *at; at++)
        EXPECT_THAT(*at >= ' ' || *at == '\n' || *at == '\t', "control character: %s", message);
}

void *copy_of(const void *bytes, size_t count)
{
    char *copy = calloc(count + 1, 1);
    EXPECT(copy);
    return count ? memcpy(copy, bytes, count) : copy;
}

void make_memory_file(const char *path)
{
    int descriptor = memfd_create(path, MFD_CLOEXEC);
    char target[32];
    snprintf(target, sizeof target, "/proc/self/fd/%d", descriptor);
    EXPECT(descriptor >= 0 && symlink(target, path) == 0);
}

/* ---- The linker's --wrap sends the library's allocations here. */

static _Atomic int64_t growth, peak;

void watch_memory(void)
{
    growth = peak = 0;
}

void expect_memory_within(uint64_t most_bytes)
{
    EXPECT_THAT((uint64_t)peak <= most_bytes, "%" PRId64 " bytes were taken, past %" PRIu64,
                (int64_t)peak, most_bytes);
}

/* What was asked for counts, even if the system refused it. */
static void *note(void *block, size_t asked)
{
    if (block) growth += (int64_t)malloc_usable_size(block);
    int64_t reached = growth;
    if (!block) reached += asked < INT64_MAX / 2 ? (int64_t)asked : INT64_MAX / 2;
    if (reached > peak) peak = reached;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t bytes);
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);
void __real_free(void *block);

void *__wrap_malloc(size_t bytes)
{
    return note(__real_malloc(bytes), bytes);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return note(__real_calloc(count, size), count * size);
}

void *__wrap_realloc(void *block, size_t bytes)
{
    int64_t old_bytes = (int64_t)malloc_usable_size(block);
    void *moved = __real_realloc(block, bytes);
    if (moved) growth -= old_bytes;
    return note(moved, bytes);
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes)
{
    int cause = __real_posix_memalign(block, alignment, bytes);
    note(cause ? NULL : *block, bytes);
    return cause;
}

void __wrap_free(void *block)
{
    growth -= (int64_t)malloc_usable_size(block);
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */
