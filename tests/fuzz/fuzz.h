/* What the fuzz targets share. A broken expectation aborts, as libFuzzer needs. */
#ifndef FR_TESTS_FUZZ_FUZZ_H
#define FR_TESTS_FUZZ_FUZZ_H

#include <ferrule/types.h>

/* Each target defines these. The first runs once, in an empty working directory. */
void fuzz_prepare(void);

/* Returns whether the parser accepted the input, as it is or once repaired. */
bool fuzz_one(const uint8_t *data, size_t size);

/* The same two, as libFuzzer calls them. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fuzz_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define EXPECT_THAT(condition, ...) \
    ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, __VA_ARGS__))
#define EXPECT(condition) EXPECT_THAT(condition, "%s", #condition)
#define EXPECT_OK(call) EXPECT_THAT((call) == FR_OK, "%s: %s", #call, fr_last_error())

/* A refusal has one of the `allowed` statuses, and a short message in UTF-8 that does nothing to a
 * terminal. */
#define STATUS_BIT(status) (1u << (status))
void expect_refusal(fr_status status, const char *message, unsigned allowed);

/* The heap never grew by more than `most_bytes` between the two calls. */
void watch_memory(void);
void expect_memory_within(uint64_t most_bytes);

/* A copy that is followed by a NUL. The caller frees it. */
void *copy_of(const void *bytes, size_t count);

/* Makes `path` lead to a file in memory, so that no run waits for a disk. */
void make_memory_file(const char *path);

#endif
