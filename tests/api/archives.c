/* Files of named arrays: round trips, handles and arguments. */
#include "support/arrays.h"
#include "support/scratch.h"
#include "support/start.h"
#include "support/test.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NAMES(...) ((const char *const[]){__VA_ARGS__})
#define CHECK_REFUSAL(call, status, words) \
    (CHECK_STATUS(call, status), CHECK_THAT(strstr(fr_last_error(), words), "%s", fr_last_error()))

static const fr_save_options plain = {.struct_size = sizeof plain};
static const fr_save_options deflated = {.struct_size = sizeof deflated, .compress = true};

static const struct {
    const char *path;
    const fr_save_options *options;
    fr_file_format format;
    fr_dtype lacks;
} kinds[] = {
    {"stored.npz", NULL, FR_FORMAT_NPZ, FR_BFLOAT16},
    {"deflated.NPZ", &deflated, FR_FORMAT_NPZ, FR_BFLOAT16},
    {"a.safetensors", &plain, FR_FORMAT_SAFETENSORS, FR_COMPLEX128},
};

static bool holds(fr_array array, const void *expected, size_t bytes)
{
    char *data = malloc(bytes + 1);
    bool same = CHECK_OK(fr_to_host(array, data, bytes)) && memcmp(data, expected, bytes) == 0;
    free(data);
    return same;
}

static fr_array text_array(fr_scope s, const char *text)
{
    return fr_from_host(s, text, strlen(text), FR_SHAPE((int64_t)strlen(text)), FR_UINT8);
}

static void check_types(fr_scope s, size_t kind, fr_ints shape)
{
    static const char data[6 * 16] = {1, 0, 1, 1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
    const char *names[16];
    fr_array arrays[16];
    size_t count = 0, size = (size_t)test_shape_size(shape);
    for (fr_dtype dtype = FR_BOOL; dtype <= FR_COMPLEX128; dtype++) {
        if (dtype == kinds[kind].lacks) continue;
        names[count] = fr_dtype_name(dtype);
        arrays[count++] = fr_from_host(s, data, size * fr_dtype_size(dtype), shape, dtype);
    }
    fr_archive archive;
    fr_archive_info info = {.struct_size = sizeof info};
    REQUIRE(CHECK_OK(fr_save_archive(names, arrays, count, kinds[kind].path, kinds[kind].options)));
    REQUIRE(rename(kinds[kind].path, "unnamed") == 0);
    REQUIRE(CHECK_OK(fr_archive_open("unnamed", &archive)));
    CHECK_OK(fr_archive_get_info(archive, &info));
    CHECK(info.format == kinds[kind].format && info.entry_count == count);
    for (size_t i = 0; i < info.entry_count; i++) {
        char name[16];
        fr_entry_info entry = {.struct_size = sizeof entry};
        CHECK_OK(fr_archive_get_name(archive, i, name, sizeof name, NULL));
        CHECK_OK(fr_archive_get_entry(archive, i, &entry));
        CHECK(strcmp(name, names[i]) == 0 && strcmp(entry.type_name, name) == 0);
        CHECK(entry.rank == shape.count && entry.bytes == size * fr_dtype_size(entry.dtype));
        for (int64_t axis = 0; axis < shape.count; axis++)
            CHECK(entry.shape[axis] == shape.items[axis]);
        CHECK(entry.is_compressed == (kinds[kind].options == &deflated));
        CHECK(holds(fr_archive_load_at(s, archive, i), data, entry.bytes));
        CHECK(holds(fr_archive_load(s, archive, name), data, entry.bytes));
    }
    CHECK_OK(fr_archive_release(archive));
}

TEST(every_type_and_rank_round_trips_in_order)
{
    scratch_enter();
    int64_t tallest[FR_MAX_RANK];
    for (int axis = 0; axis < FR_MAX_RANK; axis++)
        tallest[axis] = axis ? 1 : 6;
    const fr_ints shapes[] = {
        FR_SCALAR_SHAPE, FR_SHAPE(2, 3), FR_SHAPE(3, 0), {tallest, FR_MAX_RANK}};
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    for (size_t kind = 0; kind < COUNT(kinds); kind++)
        for (size_t i = 0; i < COUNT(shapes); i++)
            check_types(s, kind, shapes[i]);
    fr_scope_close(s);
}

TEST(large_arrays_cross_in_parts)
{
    enum { BYTES = (2 << 20) + 24 };
    static unsigned char data[BYTES];
    for (size_t i = 0; i < BYTES; i++)
        data[i] = (unsigned char)(i % 251 + i / 100000);
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array arrays[] = {text_array(s, "odd"),
                         fr_from_host(s, data, BYTES, FR_SHAPE(BYTES / 8), FR_INT64)};
    for (size_t k = 0; k < COUNT(kinds); k++) {
        fr_archive archive;
        CHECK_OK(fr_save_archive(NAMES("a", "b"), arrays, 2, kinds[k].path, kinds[k].options));
        CHECK_OK(fr_archive_open(kinds[k].path, &archive));
        CHECK(holds(fr_archive_load(s, archive, "b"), data, BYTES));
        fr_archive_release(archive);
    }
    fr_scope_close(s);
}

TEST(arrays_are_computed_together)
{
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = text_array(s, "abc");
    fr_array arrays[] = {fr_add(s, x, fr_int(s, 1)), fr_subtract(s, x, fr_int(s, 32))};
    uint64_t launched = test_stats(FR_DEFAULT_DEVICE).kernels_launched;
    CHECK_OK(fr_save_archive(NAMES("next", "upper"), arrays, 2, "a.npz", NULL));
    CHECK(test_stats(FR_DEFAULT_DEVICE).kernels_launched == launched + 1);
    fr_archive archive;
    CHECK_OK(fr_archive_open("a.npz", &archive));
    CHECK(holds(fr_archive_load(s, archive, "next"), "bcd", 3));
    CHECK(holds(fr_archive_load(s, archive, "upper"), "ABC", 3));
    fr_archive_release(archive);
    fr_scope_close(s);
}

TEST(strings_are_copied_as_snprintf_would)
{
    scratch_enter();
    fr_save_options options = {sizeof options, false, NAMES("key", ""), NAMES("a \"b\"\n", ""), 2};
    REQUIRE(CHECK_OK(fr_save_archive(NULL, NULL, 0, "a.safetensors", &options)));
    fr_archive archive;
    fr_archive_info info = {.struct_size = sizeof info};
    char text[8];
    size_t length;
    CHECK_OK(fr_archive_open("a.safetensors", &archive));
    CHECK_OK(fr_archive_get_info(archive, &info));
    CHECK(info.entry_count == 0 && info.metadata_count == 2);
    CHECK_OK(fr_archive_get_metadata_key(archive, 0, text, 3, &length));
    CHECK(strcmp(text, "ke") == 0 && length == 3);
    CHECK_OK(fr_archive_get_metadata_value(archive, 0, NULL, 0, &length));
    CHECK_OK(fr_archive_get_metadata_value(archive, 0, text, sizeof text, NULL));
    CHECK(strcmp(text, "a \"b\"\n") == 0 && length == 6);
    CHECK_STATUS(fr_archive_get_metadata_key(archive, 2, text, 8, &length), FR_ERROR_INDEX);
    CHECK(text[0] == '\0' && length == 0);
    CHECK_STATUS(fr_archive_get_name(archive, 0, text, 8, NULL), FR_ERROR_INDEX);
    fr_archive_release(archive);
}

TEST(an_open_archive_outlives_its_path_but_not_a_change)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array old = text_array(s, "old"), newer = text_array(s, "new");
    for (size_t k = 0; k < COUNT(kinds); k++) {
        scratch_enter();
        const char *path = kinds[k].path;
        fr_archive first, second;
        CHECK_OK(fr_save_archive(NAMES("x"), &old, 1, path, kinds[k].options));
        CHECK_OK(fr_archive_open(path, &first));
        CHECK_OK(fr_save_archive(NAMES("x"), &newer, 1, path, kinds[k].options));
        CHECK(holds(fr_archive_load(s, first, "x"), "old", 3));

        CHECK_OK(fr_archive_open(path, &second));
        fr_array loaded = fr_archive_load(s, second, "x");
        FILE *file = fopen(path, "ab");
        REQUIRE(file && fputc('!', file) == '!' && fclose(file) == 0);
        CHECK_REFUSAL(fr_array_status(fr_archive_load(s, second, "x")), FR_ERROR_IO, "has changed");
        REQUIRE(truncate(path, 0) == 0 && unlink(path) == 0);
        CHECK(fr_array_status(fr_archive_load(s, second, "x")) != FR_OK);
        fr_archive_release(first);
        fr_archive_release(second);
        CHECK(holds(loaded, "new", 3));
    }
    fr_scope_close(s);
}

TEST(bad_handles_and_positions_are_errors)
{
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = text_array(s, "x");
    fr_archive archive = {1};
    fr_entry_info entry = {.struct_size = sizeof entry};
    CHECK_OK(fr_save(x, "a.npy"));
    CHECK_STATUS(fr_archive_open("absent", &archive), FR_ERROR_IO);
    CHECK(fr_last_errno() == ENOENT && archive.id == 0);
    CHECK_STATUS(fr_archive_open(NULL, &archive), FR_ERROR_ARGUMENT);
    CHECK(fr_last_errno() == 0);
    CHECK_STATUS(fr_archive_open("a.npy", NULL), FR_ERROR_ARGUMENT);

    CHECK_OK(fr_archive_open("a.npy", &archive));
    CHECK(holds(fr_archive_load(s, archive, ""), "x", 1));
    CHECK_REFUSAL(fr_array_status(fr_archive_load(s, archive, "y\n")), FR_ERROR_INDEX, "'y\\x0a'");
    CHECK_STATUS(fr_array_status(fr_archive_load(s, archive, NULL)), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_array_status(fr_archive_load_at(s, archive, 1)), FR_ERROR_INDEX);
    CHECK_STATUS(fr_archive_get_entry(archive, SIZE_MAX, &entry), FR_ERROR_INDEX);
    CHECK_STATUS(fr_archive_get_entry(archive, 0, NULL), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_archive_get_info(archive, NULL), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_array_release((fr_array){archive.id}), FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(fr_archive_release((fr_archive){x.id}), FR_ERROR_STALE_HANDLE);
    fr_scope_close(s);
    CHECK_STATUS(fr_array_status(fr_archive_load_at(s, archive, 0)), FR_ERROR_STALE_HANDLE);
    CHECK_OK(fr_archive_release(archive));
    CHECK_REFUSAL(fr_archive_release(archive), FR_ERROR_STALE_HANDLE, "the archive handle");
    CHECK_STATUS(fr_archive_get_entry(archive, 0, &entry), FR_ERROR_STALE_HANDLE);
}

static fr_archive shared;
static _Atomic int loads, wrong_loads;

static void *load_until_released(void *unused)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    for (fr_status status = FR_OK; status == FR_OK; loads++) {
        char text[6] = "";
        fr_array array = fr_archive_load_at(s, shared, 0);
        status = fr_to_host(array, text, 5);
        wrong_loads +=
            status == FR_OK ? strcmp(text, "hello") != 0 : status != FR_ERROR_STALE_HANDLE;
        fr_array_release(array);
    }
    fr_scope_close(s);
    return unused;
}

TEST(threads_load_while_another_releases)
{
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    CHECK_OK(
        fr_save_archive(NAMES("x"), (fr_array[]){text_array(s, "hello")}, 1, "a.npz", &deflated));
    fr_scope_close(s);
    REQUIRE(CHECK_OK(fr_archive_open("a.npz", &shared)));
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, load_until_released, NULL) == 0);
    while (loads < 100 && !wrong_loads)
        usleep(100);
    CHECK_OK(fr_archive_release(shared));
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    CHECK(wrong_loads == 0);
}

TEST(a_refused_save_says_why_and_keeps_the_file)
{
    static char long_name[65533];
    memset(long_name, 'n', sizeof long_name - 1);
    scratch_enter();
    const char *npz = "a.npz", *tensors = "a.safetensors";
    REQUIRE(scratch_write(npz, "old", 3) && scratch_write(tensors, "old", 3));
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = text_array(s, "x"), far = fr_take(s, x, x, 0);
    fr_array half = fr_zeros(s, FR_SHAPE(1), FR_BFLOAT16);
    fr_array wide = fr_zeros(s, FR_SHAPE(1), FR_COMPLEX128);
    const fr_save_options twice = {sizeof twice, false, NAMES("k", "k"), NAMES("1", "2"), 2};
    const fr_save_options once = {sizeof once, false, NAMES("k"), NAMES("1"), 1};
    const fr_save_options no_value = {sizeof once, false, NAMES("k"), NAMES(NULL), 1};
    const fr_save_options no_lists = {.struct_size = sizeof once, .metadata_count = 1};
    const struct {
        const char *name;
        fr_array array;
        const char *path;
        const fr_save_options *options;
        fr_status status;
        const char *words;
    } cases[] = {
        {"b", x, NULL, NULL, FR_ERROR_ARGUMENT, "the path is NULL"},
        {"b", x, "a.npy", NULL, FR_ERROR_ARGUMENT, "need the extension"},
        {"b", x, "absent/a.npz", NULL, FR_ERROR_IO, "No such file"},
        {NULL, x, npz, NULL, FR_ERROR_ARGUMENT, "name 1 is NULL"},
        {"a", x, npz, NULL, FR_ERROR_ARGUMENT, "the name 'a' is repeated"},
        {"\xc0\xaf", x, npz, NULL, FR_ERROR_ARGUMENT, "'\\xc0\\xaf' is not UTF-8"},
        {"\xed\xa0\x80", x, tensors, NULL, FR_ERROR_ARGUMENT, "not UTF-8"},
        {long_name, x, npz, NULL, FR_ERROR_LIMIT, "65532 bytes"},
        {"__metadata__", x, tensors, NULL, FR_ERROR_ARGUMENT, "keeps this name"},
        {"b", half, npz, NULL, FR_ERROR_TYPE, "array 'b': NumPy has no code for bfloat16"},
        {"b", wide, tensors, NULL, FR_ERROR_TYPE,
         "array 'b': .safetensors has no code for complex128"},
        {"b", {0}, npz, NULL, FR_ERROR_STALE_HANDLE, "stale"},
        {"b", far, npz, NULL, FR_ERROR_INDEX, "take"},
        {"b", x, tensors, &deflated, FR_ERROR_ARGUMENT, "cannot be compressed"},
        {"b", x, npz, &once, FR_ERROR_ARGUMENT, "cannot hold metadata"},
        {"b", x, tensors, &twice, FR_ERROR_ARGUMENT, "key 'k' is repeated"},
        {"b", x, tensors, &no_value, FR_ERROR_ARGUMENT, "value 0 is NULL"},
        {"b", x, tensors, &no_lists, FR_ERROR_ARGUMENT, "are NULL"},
        {"b", x, npz, &(fr_save_options){0}, FR_ERROR_ARGUMENT, "struct_size"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_REFUSAL(fr_save_archive(NAMES("a", cases[i].name), (fr_array[]){x, cases[i].array}, 2,
                                      cases[i].path, cases[i].options),
                      cases[i].status, cases[i].words);
    CHECK_STATUS(fr_save_archive(NULL, &x, 1, npz, NULL), FR_ERROR_ARGUMENT);
    CHECK_REFUSAL(fr_save(x, npz), FR_ERROR_ARGUMENT, "holds named arrays");
    CHECK(scratch_holds(npz, "old") && scratch_holds(tensors, "old") && scratch_count(".") == 2);
    fr_scope_close(s);
}

static void check_without_zlib(void)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = text_array(s, "x");
    fr_archive archive;
    CHECK_REFUSAL(fr_archive_open("deflated.npz", &archive), FR_ERROR_UNAVAILABLE, "install zlib");
    CHECK_REFUSAL(fr_save_archive(NAMES("x"), &x, 1, "a.npz", &deflated), FR_ERROR_UNAVAILABLE,
                  "install zlib");
    CHECK_OK(fr_save_archive(NAMES("x"), &x, 1, "a.npz", NULL));
    CHECK_OK(fr_archive_open("a.npz", &archive));
    CHECK(holds(fr_archive_load(s, archive, "x"), "x", 1));
    fr_archive_release(archive);
    fr_scope_close(s);
}

/* Only an ELF header. An emulator, which needs zlib itself, passes over another machine's. */
static bool write_broken_library(const char *path)
{
    enum { HEADER_BYTES = 64 };
    size_t count = 0;
    char *program = scratch_read("/proc/self/exe", &count);
    bool is_written = count >= HEADER_BYTES && scratch_write(path, program, HEADER_BYTES);
    free(program);
    return is_written;
}

/* Runs itself again, where the loader meets a broken zlib first. */
TEST(only_deflate_needs_zlib)
{
    if (getenv("HAS_BROKEN_ZLIB")) {
        check_without_zlib();
        return;
    }
    char search[4200];
    snprintf(search, sizeof search, "LD_LIBRARY_PATH=%s", scratch_enter());
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    CHECK_OK(fr_save_archive(NAMES("x"), (fr_array[]){text_array(s, "x")}, 1, "deflated.npz",
                             &deflated));
    fr_scope_close(s);
    REQUIRE(write_broken_library("libz.so.1"));
    char *arguments[] = {"archives", "only_deflate_needs_zlib", NULL};
    char *environment[] = {"HAS_BROKEN_ZLIB=1", "FERRULE_DEVICE=cpu", search, NULL};
    pid_t child;
    int status = -1;
    REQUIRE(test_start(&child, THIS_PROGRAM, NULL, arguments, environment));
    CHECK(waitpid(child, &status, 0) == child && status == 0 && access("a.npz", F_OK) == 0);
}
