/* Array files: .npy holds one array; .npz and .safetensors hold named ones.
 *
 * A file's contents give its format when reading, and the path's extension when writing. A damaged
 * file is FR_ERROR_FORMAT. Names and metadata are UTF-8 text, and are never used as paths. */
#ifndef FERRULE_IO_H
#define FERRULE_IO_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

/* Reads a .npy file (versions 1 to 3, either element order, either byte order) onto the scope's
 * device. The file has been read whole when this returns. */
FR_API fr_array fr_load(fr_scope scope, const char *path);

/* Computes the array and writes it as .npy, under any extension but .npz and .safetensors. `path`
 * holds either its old contents or the whole new file, whatever fails. NumPy has no code for
 * bfloat16: convert that first. */
FR_API fr_status fr_save(fr_array array, const char *path);

typedef struct fr_save_options {
    uint32_t struct_size;
    bool compress; /* Deflates the arrays, which needs zlib. For .npz only. */
    /* Pairs of strings, with distinct keys. For .safetensors only. */
    const char *const *metadata_keys;
    const char *const *metadata_values;
    size_t metadata_count;
} fr_save_options;

/* Computes the arrays together, and writes them under distinct names to a path that ends in .npz
 * or .safetensors, as safely as fr_save does. .npz cannot hold bfloat16, nor .safetensors
 * complex128. `options` may be NULL. */
FR_API fr_status fr_save_archive(const char *const *names, const fr_array *arrays, size_t count,
                                 const char *path, const fr_save_options *options);

/* An open file of arrays. A .npy file is an archive of one array, whose name is "". */
/* clang-format off */
typedef struct fr_archive { uint64_t id; } fr_archive;
/* clang-format on */

/* Reads and checks the file's list of arrays, but not their elements, and uses no device. The file
 * stays open: it may be deleted or saved over, but loads fail once it is changed in place. Only
 * .npy can come from a pipe, and is then read whole. */
FR_API fr_status fr_archive_open(const char *path, fr_archive *archive);

/* Arrays loaded from it, and loads under way, are not affected. */
FR_API fr_status fr_archive_release(fr_archive archive);

typedef enum fr_file_format {
    FR_FORMAT_NPY = 1,
    FR_FORMAT_NPZ = 2,
    FR_FORMAT_SAFETENSORS = 3,
    FR_FORMAT_FORCE_32 = 0x7fffffff
} fr_file_format;

typedef struct fr_archive_info {
    uint32_t struct_size;
    fr_file_format format;
    size_t entry_count;    /* Arrays. Indices count from 0, in the order of the file's list. */
    size_t metadata_count; /* Pairs of strings. */
} fr_archive_info;

FR_API fr_status fr_archive_get_info(fr_archive archive, fr_archive_info *info);

typedef struct fr_entry_info {
    uint32_t struct_size;
    fr_dtype dtype; /* FR_DTYPE_DEFAULT for a type that Ferrule lacks, which cannot be loaded. */
    char type_name[32]; /* As fr_dtype_name gives it; otherwise as the file does, in ASCII. */
    int64_t rank;
    int64_t shape[FR_MAX_RANK];
    uint64_t bytes; /* Of the elements, uncompressed. */
    bool is_compressed;
} fr_entry_info;

FR_API fr_status fr_archive_get_entry(fr_archive archive, size_t index, fr_entry_info *info);

/* An array's name, and the two halves of a pair of metadata. Each writes `text` as snprintf would;
 * `length`, if not NULL, gets the full length. Only a value can contain a NUL. */
FR_API fr_status fr_archive_get_name(fr_archive archive, size_t index, char *text, size_t capacity,
                                     size_t *length);
FR_API fr_status fr_archive_get_metadata_key(fr_archive archive, size_t index, char *text,
                                             size_t capacity, size_t *length);
FR_API fr_status fr_archive_get_metadata_value(fr_archive archive, size_t index, char *text,
                                               size_t capacity, size_t *length);

/* Reads one array onto the scope's device, whole, and checks its CRC if it has one. A name or
 * index that the archive lacks is FR_ERROR_INDEX. */
FR_API fr_array fr_archive_load(fr_scope scope, fr_archive archive, const char *name);
FR_API fr_array fr_archive_load_at(fr_scope scope, fr_archive archive, size_t index);

/* The errno value behind fr_last_error, such as ENOENT; 0 if the system did not cause it. */
FR_API int fr_last_errno(void);

FR_END_DECLS

#endif
