/* Array files. A save that fails leaves the old file, and one that succeeds the whole new one. */
#include "inputs.h"
#include "support/scratch.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define COLUMN_MAJOR                                                                \
    "\x93NUMPY\1\0\x39\0{'descr': '>i4', 'fortran_order': True, 'shape': (2, 2)}\n" \
    "\0\0\0\1\0\0\0\3\0\0\0\2\0\0\0\4"

static const char *const names[] = {"first", "second", "third"};

static void write_old(const char *path)
{
    CHECK(scratch_write(path, "old", 3));
}

static bool check_saved(fr_status status, const char *path)
{
    if (SUCCEEDS(status)) return true;
    CHECK(scratch_holds(path, "old"));
    return false;
}

static void check_npy(fr_scope s, const char *path)
{
    inject_pause();
    CHECK(GIVES(fr_load(s, path), 1, 2, 3, 4));
    inject_resume();
}

SCENARIO(npy, ANY, .costly_on = OPENCL)
{
    CHECK(scratch_write("in.npy", COLUMN_MAJOR, sizeof COLUMN_MAJOR - 1));
    write_old("out.npy");
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    if (check_saved(fr_save(fr_load(s, "in.npy"), "out.npy"), "out.npy")) check_npy(s, "out.npy");
    CHECK_OK(fr_scope_close(s));
}

SCENARIO(npy_through_a_link_to_a_new_file, CPU)
{
    remove("new.npy");
    remove("link.npy");
    CHECK(symlink("new.npy", "link.npy") == 0);
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    if (SUCCEEDS(fr_save(INT32S(s, 1, 2, 3, 4), "link.npy")))
        check_npy(s, "new.npy");
    else
        CHECK(access("new.npy", F_OK) != 0);
    CHECK_OK(fr_scope_close(s));
}

static void close_surely(int descriptor)
{
    inject_pause();
    CHECK(close(descriptor) == 0);
    inject_resume();
}

SCENARIO(npy_through_a_pipe, CPU)
{
    int ends[2];
    char in[32], out[32];
    REQUIRE(pipe(ends) == 0);
    snprintf(in, sizeof in, "/dev/fd/%d", ends[0]);
    snprintf(out, sizeof out, "/dev/fd/%d", ends[1]);
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    if (SUCCEEDS(fr_save(INT32S(s, 1, 2, 3, 4), out))) GIVES(fr_load(s, in), 1, 2, 3, 4);
    close_surely(ends[0]);
    close_surely(ends[1]);
    CHECK_OK(fr_scope_close(s));
}

static void read_archive(fr_scope s, const char *path)
{
    fr_archive archive;
    if (!SUCCEEDS(fr_archive_open(path, &archive))) return;
    fr_archive_info info = {.struct_size = sizeof info};
    char text[16];
    if (SUCCEEDS(fr_archive_get_info(archive, &info))) CHECK(info.entry_count == 3);
    if (info.metadata_count &&
        SUCCEEDS(fr_archive_get_metadata_value(archive, 1, text, sizeof text, NULL)))
        CHECK(strcmp(text, names[1]) == 0);
    GIVES(fr_archive_load(s, archive, names[2]), 2, 3, 4);
    ENDS_WITH(fr_array_status(fr_archive_load(s, archive, "fourth")), FR_ERROR_INDEX);
    CHECK_OK(fr_archive_release(archive));
}

static void save_and_load(const char *path, const fr_save_options *options)
{
    write_old(path);
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = INT32S(s, 1, 2, 3);
    const fr_array arrays[] = {x, small_numbers(s, FR_SHAPE(300), FR_FLOAT32),
                               fr_add(s, x, fr_int(s, 1))};
    if (check_saved(fr_save_archive(names, arrays, 3, path, options), path)) read_archive(s, path);
    CHECK_OK(fr_scope_close(s));
}

SCENARIO(npz, ANY)
{
    save_and_load("a.npz", NULL);
}

SCENARIO(compressed_npz, CPU)
{
    save_and_load("a.npz", &(fr_save_options){sizeof(fr_save_options), .compress = true});
}

SCENARIO(loading_zlib, CPU, .is_first_use = true, .kinds = KIND(FAULT_LOADING))
{
    compressed_npz();
}

SCENARIO(safetensors, CPU)
{
    save_and_load("a.safetensors",
                  &(fr_save_options){sizeof(fr_save_options), false, names, names, 3});
}

SCENARIO(damaged_files, CPU)
{
    static const char cut[] = "\x20\0\0\0\0\0\0\0{\"a\":{\"dtype\":\"I32\",\"shape\":[1]}";
    static const char of_text[] =
        "\x93NUMPY\1\0\x38\0{'descr': '<U1', 'fortran_order': False, 'shape': (0,)}\n";
    fr_archive archive;
    CHECK(scratch_write("text.npy", of_text, sizeof of_text - 1));
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    ENDS_WITH(fr_array_status(fr_load(s, "text.npy")), FR_ERROR_FORMAT);
    CHECK_OK(fr_scope_close(s));
    CHECK(scratch_write("cut.safetensors", cut, sizeof cut - 1));
    CHECK(scratch_write("cut.npy", COLUMN_MAJOR, sizeof COLUMN_MAJOR - 3));
    ENDS_WITH(fr_archive_open("cut.safetensors", &archive), FR_ERROR_FORMAT);
    ENDS_WITH(fr_archive_open("cut.npy", &archive), FR_ERROR_FORMAT);
    ENDS_WITH(fr_archive_open("missing.npy", &archive), FR_ERROR_IO);
}
