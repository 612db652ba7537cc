/* .npy files, also with the header's length repaired, and also through a pipe. */
#include "fuzz/array_file.h"
#include "io/bytes.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VERSION_AT = 6, LENGTH_AT = 8, LONGEST_START = 12, PIPE_MEMORY_BYTES = 256 << 10 };

void fuzz_prepare(void)
{
    prepare_array_files();
}

static int length_bytes(const uint8_t *data)
{
    return data[VERSION_AT] == 1 ? 2 : 4;
}

/* Neither order of bytes nor of elements changes how often each byte occurs. */
static void expect_bytes_of_file(fr_array array, const uint8_t *data, size_t size)
{
    fr_array_info info = {.struct_size = sizeof info};
    EXPECT_OK(fr_array_get_info(array, &info));
    size_t start = LENGTH_AT + length_bytes(data);
    start += fr__get_little(data + LENGTH_AT, length_bytes(data));
    size_t bytes;
    uint8_t *elements = elements_of(array, &bytes);
    EXPECT(start + bytes <= size);
    int surplus[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < bytes; i++) {
        surplus[elements[i]]++;
        surplus[info.dtype == FR_BOOL ? data[start + i] != 0 : data[start + i]]--;
    }
    for (int byte = 0; byte <= UINT8_MAX; byte++)
        EXPECT(surplus[byte] == 0);
    free(elements);
}

/* A pipe has no size to hold the header's claims against. */
static void expect_same_from_pipe(fr_scope scope, fr_array from_file, const uint8_t *data,
                                  size_t size)
{
    int ends[2];
    EXPECT(pipe2(ends, O_NONBLOCK) == 0);
    bool fits = write(ends[1], data, size) == (ssize_t)size;
    close(ends[1]);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", ends[0]);
    watch_memory();
    fr_array piped = fr_load(scope, path);
    expect_memory_within(PIPE_MEMORY_BYTES + 4 * size);
    close(ends[0]);
    fr_status status = fr_array_status(piped);
    if (status != FR_OK) expect_file_refusal(status);
    if (!fits) return;
    EXPECT((status == FR_OK) == (fr_array_status(from_file) == FR_OK));
    if (status == FR_OK) expect_same_array(piped, from_file);
}

static bool check(const uint8_t *data, size_t size)
{
    bool is_loaded = check_array_file(data, size);
    fr_scope scope = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array array = fr_load(scope, INPUT_PATH);
    if (fr_array_status(array) == FR_OK) expect_bytes_of_file(array, data, size);
    expect_same_from_pipe(scope, array, data, size);
    EXPECT_OK(fr_scope_close(scope));
    return is_loaded;
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    if (check(data, size)) return true;
    const uint8_t *newline =
        size > LONGEST_START ? memchr(data + LONGEST_START, '\n', size - LONGEST_START) : NULL;
    if (!newline) return false;
    uint8_t *repaired = copy_of(data, size);
    size_t length = (size_t)(newline + 1 - data) - LENGTH_AT - length_bytes(data);
    fr__set_little(repaired + LENGTH_AT, length_bytes(data), length);
    bool is_loaded = memcmp(repaired, data, size) != 0 && check(repaired, size);
    free(repaired);
    return is_loaded;
}
