/* Files that other programs wrote. The expected values are what NumPy reads from them. */
#include "support/arrays.h"
#include "support/test.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static const double counting[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                  12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23};

static bool enter_formats_folder(void)
{
    if (chdir(FORMATS_DIR) == 0) return true;
    test_skip("FERRULE_FORMATS_DIR names no folder");
    return false;
}

static bool holds(fr_array array, fr_dtype dtype, fr_ints shape, const double *expected)
{
    fr_array_info info = {.struct_size = sizeof info};
    double values[24];
    bool same = CHECK_OK(fr_array_get_info(array, &info)) && info.dtype == dtype &&
                info.rank == shape.count &&
                test_read(array, values, (size_t)test_shape_size(shape));
    for (int64_t axis = 0; same && axis < shape.count; axis++)
        same = info.shape[axis] == shape.items[axis];
    for (int64_t i = 0; same && i < info.size; i++)
        same = values[i] == expected[i] || (isnan(values[i]) && isnan(expected[i]));
    return same;
}

TEST(numeric_files_load)
{
    if (!enter_formats_folder()) return;
    const fr_ints cube = FR_SHAPE(2, 3, 4), matrix = FR_SHAPE(2, 3);
    const struct {
        const char *name;
        fr_dtype dtype;
        fr_ints shape;
        const double *values;
    } files[] = {
        {"ndarray_example_bool_standard.npy", FR_BOOL, cube,
         (double[]){1, 0, 1, 0, 1, 1, 0, 1, 0, 1, 1, 0, 1, 0, 1, 1, 0, 1, 0, 1, 1, 0, 1, 0}},
        {"ndarray_example_f64_big_endian_fortran.npy", FR_FLOAT64, cube, counting},
        {"npyio_data_float32_2x3_forder.npy", FR_FLOAT32, matrix, (double[]){0, 2, 4, 1, 3, 5}},
        {"npyio_data_float64_2x3x4_corder.npy", FR_FLOAT64, cube, counting},
        {"npyio_data_int16_2x3_corder.npy", FR_INT16, matrix, counting},
        {"npyio_data_uint64_scalar_corder.npy", FR_UINT64, FR_SCALAR_SHAPE, (double[]){42}},
        {"npyio_nans_inf.npy", FR_FLOAT64, FR_SHAPE(4), (double[]){NAN, -INFINITY, 0, INFINITY}},
        {"npyz_f-order.npy", FR_INT64, cube,
         (double[]){1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6}},
    };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        CHECK_THAT(
            holds(fr_load(s, files[i].name), files[i].dtype, files[i].shape, files[i].values), "%s",
            files[i].name);
    fr_array z = fr_load(s, "ndarray_example_c64_big_endian_standard.npy");
    CHECK(holds(fr_real(s, z), FR_FLOAT64, cube, counting));
    CHECK(holds(fr_negative(s, fr_imag(s, z)), FR_FLOAT64, cube, counting));
    fr_scope_close(s);
}

TEST(archives_load)
{
    if (!enter_formats_folder()) return;
    const struct {
        const char *path, *name;
        fr_dtype dtype;
        fr_ints shape;
        const double *values;
    } arrays[] = {
        {"npyio_float64_forder.npz", "arr0", FR_FLOAT64, FR_SHAPE(2, 3),
         (double[]){0, 2, 4, 1, 3, 5}},
        {"npyio_float64_forder.npz", "arr1", FR_FLOAT64, FR_SHAPE(6, 1), counting},
        {"npyz_compressed.npz", "ints", FR_INT64, FR_SHAPE(4), counting + 1},
        {"npyz_compressed.npz", "floats", FR_FLOAT64, FR_SHAPE(2, 1), counting + 1},
        {"flux_numpy.safetensors", "float16_35", FR_FLOAT16, FR_SHAPE(3, 5), counting},
    };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        fr_archive archive;
        CHECK_OK(fr_archive_open(arrays[i].path, &archive));
        CHECK_THAT(holds(fr_archive_load(s, archive, arrays[i].name), arrays[i].dtype,
                         arrays[i].shape, arrays[i].values),
                   "%s", arrays[i].name);
        fr_archive_release(archive);
    }
    fr_scope_close(s);
}

TEST(other_files_are_refused)
{
    if (!enter_formats_folder()) return;
    const char *const files[][2] = {
        {"refuse_npyz_structured.npy", "structured"},
        {"npyz_compressed.npz", "zip archive"},
        {"flux_numpy.safetensors", "not a .npy file"},
    };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        CHECK_STATUS(fr_array_status(fr_load(s, files[i][0])), FR_ERROR_FORMAT);
        CHECK_THAT(strstr(fr_last_error(), files[i][1]), "%s", fr_last_error());
    }
    fr_scope_close(s);
}
