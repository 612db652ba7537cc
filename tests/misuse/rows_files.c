/* Array files, which all lie in the campaign's own folder. */
#include "misuse/arguments.h"

#include <stdio.h>

#define ODD_PATHS "folder.npy", "missing/a.npz", "junk/a.npy"
#define PATH TEXT("a.npy", "a.npy", "b.npz", "b.npz", "c.safetensors", "c.safetensors", ODD_PATHS)
#define PATH_TO_READ (one_in(8) ? TEXT("junk") : PATH)
#define ARCHIVE HANDLE(fr_archive, ARCHIVES)
#define POSITION (size_t) INTEGER(0, 2)
#define FILE_TRAITS (READS | NAMES_ITS_INPUT)

/* "0", "1" and so on, but for wild ones. */
static const char *const *names(call *c, size_t count)
{
    enum { NAME_BYTES = 24 };
    const char **list = borrowed(c, count * sizeof *list);
    char *numbers = borrowed(c, count * NAME_BYTES);
    for (size_t i = 0; i < count; i++) {
        list[i] = numbers + i * NAME_BYTES;
        snprintf(numbers + i * NAME_BYTES, NAME_BYTES, "%zu", i);
        if (i < 3 && is_wild(c)) list[i] = TEXT("0", "__metadata__", "a/../b", "caf\xc3\xa9");
    }
    return or_null(c, (void *)list, count);
}

static const fr_save_options *save_options(call *c)
{
    if (one_in(3)) return NULL;
    size_t pairs = (size_t)(BOOL ? draw(1, 3) : 0);
    fr_save_options options = {0, !pairs || one_in(8), names(c, pairs), names(c, pairs), pairs};
    return OPTIONS(options);
}

ROW(fr_save, FILE_TRAITS, X, PATH)
ROW(fr_save_archive, FILE_TRAITS | OFTEN, names(c, COUNT), PEER_LIST, COUNT, PATH, save_options(c))
ROW(fr_load, FILE_TRAITS, SCOPE, PATH_TO_READ)
ROW(fr_archive_open, FILE_TRAITS, PATH_TO_READ, NEW(fr_archive, ARCHIVES))
RELEASE(fr_archive_release, ARCHIVES)
ROW(fr_archive_get_info, QUICK, ARCHIVE, INFO(fr_archive_info))
ROW(fr_archive_get_entry, QUICK, ARCHIVE, POSITION, INFO(fr_entry_info))
ROW(fr_archive_get_name, QUICK, ARCHIVE, POSITION, TEXT_AND_LENGTH_OUT)
ROW(fr_archive_get_metadata_key, QUICK, ARCHIVE, POSITION, TEXT_AND_LENGTH_OUT)
ROW(fr_archive_get_metadata_value, QUICK, ARCHIVE, POSITION, TEXT_AND_LENGTH_OUT)
ROW(fr_archive_load, FILE_TRAITS, SCOPE, ARCHIVE, TEXT("0", "1", ""))
ROW(fr_archive_load_at, FILE_TRAITS, SCOPE, ARCHIVE, POSITION)
