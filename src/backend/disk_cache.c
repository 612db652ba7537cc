/* An entry is one file, named by its key's hash: a header, the key and the value. A tally of the
 * blocks written says when the cache may be full, and only then is the folder scanned. */
#include "backend/disk_cache.h"

#include "base/folder.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/sized.h"
#include "base/system.h"

#include <ferrule/cache.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAGIC "FRKERNEL"
#define SUFFIX ".kernel"
#define TALLY "ferrule.tally"

enum {
    FORMAT_VERSION = 2,
    HASH_DIGITS = 16,
    BLOCK_BYTES = 4096,
    DEFAULT_MAX_MB = 512,
    MAX_MB_DIGITS = 7,
    /* A full cache is cut by this part of its limit, and no larger entry is stored. */
    SLACK_DIVISOR = 4,
};

typedef struct {
    char magic[sizeof MAGIC - 1];
    uint64_t version, key_bytes, value_bytes, checksum;
} entry_header;

typedef struct {
    char text[HASH_DIGITS + sizeof SUFFIX];
} entry_name;

typedef struct {
    fr_text path;
    fr_folder folder;
    uint64_t max_bytes;
    bool is_open;
} disk_cache;

/* Leaves the path empty when the environment names no place. */
static fr_error *locate(fr_text *path)
{
    const char *chosen = fr__getenv("FERRULE_CACHE_DIR");
    const char *caches = fr__getenv("XDG_CACHE_HOME");
    const char *home = fr__getenv("HOME");
    if (chosen)
        fr__text_printf(path, "%s", chosen);
    else if (caches && caches[0] == '/') /* The XDG specification ignores a relative path. */
        fr__text_printf(path, "%s/ferrule", caches);
    else if (home && fr__is_own_home(home))
        fr__text_printf(path, "%s/.cache/ferrule", home);
    return path->failed ? fr__no_memory() : NULL;
}

static fr_error *read_limit(uint64_t *max_bytes)
{
    const char *setting = fr__getenv("FERRULE_CACHE_MAX_MB");
    int64_t max_mb = setting ? fr__parse_digits(setting, MAX_MB_DIGITS) : DEFAULT_MAX_MB;
    if (max_mb < 0)
        return fr__error(FR_ERROR_ARGUMENT,
                         "FERRULE_CACHE_MAX_MB is '%s', not a whole number of at most %d digits",
                         setting, MAX_MB_DIGITS);
    *max_bytes = (uint64_t)max_mb << 20;
    return *max_bytes ? NULL : fr__error(FR_ERROR_UNAVAILABLE, "FERRULE_CACHE_MAX_MB is 0");
}

static fr_error *open_folder(disk_cache *cache, bool create)
{
    FR_TRY(fr__folder_open(cache->path.data, create, &cache->folder));
    cache->is_open = true;
    return NULL;
}

/* The error says why the cache is not used. Close it either way. */
static fr_error *open_cache(disk_cache *cache, bool create)
{
    FR_TRY(locate(&cache->path));
    FR_TRY(read_limit(&cache->max_bytes));
    if (!cache->path.length)
        return fr__error(FR_ERROR_UNAVAILABLE,
                         "HOME is unset, missing or another user's; set FERRULE_CACHE_DIR");
    return open_folder(cache, create);
}

static void close_cache(disk_cache *cache)
{
    if (cache->is_open) fr__folder_close(&cache->folder);
    fr__text_free(&cache->path);
}

static entry_name name_for(const fr_text *key)
{
    entry_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 SUFFIX,
             fr__hash_bytes(FORMAT_VERSION, key->data, key->length));
    return name;
}

static bool is_entry(const char *name)
{
    return strspn(name, "0123456789abcdef") == HASH_DIGITS &&
           strcmp(name + HASH_DIGITS, SUFFIX) == 0;
}

/* Each word is mixed three times. After once, as in fr__hash_bytes, a change to its top bit can be
 * undone by two bits of the next word. */
static uint64_t checksum_of(const fr_text *key, const char *value, size_t value_bytes)
{
    uint64_t sum = fr__hash_bytes(0, key->data, key->length), word;
    size_t at = 0;
    for (; value_bytes - at >= sizeof word; at += sizeof word) {
        memcpy(&word, value + at, sizeof word);
        sum = fr__hash_word(fr__hash_word(fr__hash_word(sum, word), 0), 0);
    }
    return fr__hash_bytes(sum, value + at, value_bytes - at);
}

static entry_header header_for(const fr_text *key, const char *value, size_t value_bytes)
{
    entry_header header = {
        .version = FORMAT_VERSION,
        .key_bytes = key->length,
        .value_bytes = value_bytes,
        .checksum = checksum_of(key, value, value_bytes),
    };
    memcpy(header.magic, MAGIC, sizeof header.magic);
    return header;
}

static uint64_t blocks_of(uint64_t bytes)
{
    return bytes / BLOCK_BYTES + (bytes % BLOCK_BYTES != 0);
}

/* Takes the value from an entry that is exactly what storing it under this key would write. */
static bool take_value(const char *entry, size_t size, const fr_text *key, fr_text *value)
{
    size_t value_at = sizeof(entry_header) + key->length;
    if (size < value_at) return false;
    entry_header header = header_for(key, entry + value_at, size - value_at);
    if (memcmp(entry, &header, sizeof header) != 0) return false;
    if (memcmp(entry + sizeof header, fr__text_string(key), key->length) != 0) return false;
    fr__text_append(value, entry + value_at, size - value_at);
    bool taken = !value->failed;
    value->failed = false; /* A miss leaves the caller's text as it was. */
    return taken;
}

static bool read_entry(const disk_cache *cache, const fr_text *key, fr_text *value)
{
    entry_name name = name_for(key);
    fr_file file;
    if (!fr__folder_open_file(&cache->folder, name.text, &file)) return false;
    char *entry = file.size <= cache->max_bytes / SLACK_DIVISOR ? fr__alloc(file.size) : NULL;
    size_t size = 0;
    fr_error *error = entry ? fr__file_read(&file, 0, entry, file.size, &size) : NULL;
    bool found = entry && !error && take_value(entry, size, key, value);
    if (!found) fr__log("kernel cache: %s is damaged or unreadable", name.text);
    fr__error_release(error);
    fr__free(entry);
    fr__file_close(&file);
    return found;
}

bool fr__disk_cache_get(const fr_text *key, fr_text *value)
{
    if (key->failed || value->failed) return false;
    disk_cache cache = {0};
    fr__error_release(open_cache(&cache, false));
    bool found = cache.is_open && read_entry(&cache, key, value);
    close_cache(&cache);
    return found;
}

typedef struct {
    char name[64];
    uint64_t blocks;
    double written_at;
} stored_file;

static fr_error *gather_file(void *files, const fr_folder_item *item)
{
    if (!item->is_draft && !is_entry(item->name)) return NULL;
    stored_file *file = fr__text_extend(files, sizeof *file);
    if (!file) return fr__no_memory();
    *file = (stored_file){.blocks = blocks_of(item->size), .written_at = item->written_at};
    fr__copy_string(file->name, sizeof file->name, item->name);
    return NULL;
}

static int newest_first(const void *a, const void *b)
{
    const stored_file *x = a, *y = b;
    return (x->written_at < y->written_at) - (x->written_at > y->written_at);
}

static fr_error *keep_newest(const disk_cache *cache, stored_file *files, size_t count,
                             uint64_t *kept)
{
    uint64_t room = blocks_of(cache->max_bytes - cache->max_bytes / SLACK_DIVISOR), seen = 0;
    if (count) qsort(files, count, sizeof *files, newest_first);
    for (size_t i = 0; i < count; i++) {
        seen += files[i].blocks;
        if (seen <= room)
            *kept = seen;
        else
            FR_TRY(fr__folder_remove(&cache->folder, files[i].name));
    }
    return NULL;
}

/* Removes the oldest entries and counts afresh. The tally restarts before the scan, so that what
 * other processes store meanwhile is counted twice rather than never. */
static fr_error *trim(const disk_cache *cache)
{
    FR_TRY(fr__folder_remove(&cache->folder, TALLY));
    fr_text files = {0};
    uint64_t kept = 0, total;
    fr_error *error = fr__folder_list(&cache->folder, gather_file, &files);
    if (!error)
        error = keep_newest(cache, (void *)files.data, files.length / sizeof(stored_file), &kept);
    fr__text_free(&files);
    return error ? error : fr__tally_add(&cache->folder, TALLY, kept, &total);
}

static fr_error *store(disk_cache *cache, const fr_text *key, const fr_text *value)
{
    FR_TRY(open_cache(cache, true));
    uint64_t bytes = sizeof(entry_header) + key->length + value->length, total;
    if (bytes > cache->max_bytes / SLACK_DIVISOR)
        return fr__error(FR_ERROR_LIMIT, "an entry of %" PRIu64 " bytes is too large", bytes);
    FR_TRY(fr__tally_add(&cache->folder, TALLY, blocks_of(bytes), &total));
    entry_header header = header_for(key, fr__text_string(value), value->length);
    fr_piece pieces[] = {
        {&header, sizeof header}, {key->data, key->length}, {value->data, value->length}};
    FR_TRY(fr__folder_put(&cache->folder, name_for(key).text, pieces, FR_COUNT(pieces)));
    bool tally_is_new = total == blocks_of(bytes);
    return tally_is_new || total > blocks_of(cache->max_bytes) ? trim(cache) : NULL;
}

void fr__disk_cache_put(const fr_text *key, const fr_text *value)
{
    if (key->failed || value->failed) return;
    disk_cache cache = {0};
    fr_error *error = store(&cache, key, value);
    if (error) fr__log("kernel cache: %s", error->message);
    fr__error_release(error);
    close_cache(&cache);
}

bool fr__disk_cache_folder(fr_text *path)
{
    disk_cache cache = {0};
    fr_error *error = open_cache(&cache, false);
    if (!error) fr__text_printf(path, "%s", cache.path.data);
    fr__error_release(error);
    close_cache(&cache);
    return !error && !path->failed;
}

static fr_error *count_entry(void *context, const fr_folder_item *item)
{
    fr_cache_info *info = context;
    if (is_entry(item->name)) {
        info->entries++;
        info->bytes += item->size;
    }
    return NULL;
}

static fr_error *survey(disk_cache *cache, fr_cache_info *info)
{
    FR_TRY(open_cache(cache, true));
    FR_TRY(fr__folder_list(&cache->folder, count_entry, info));
    if (fr__folder_is_writable(&cache->folder)) return NULL;
    return fr__error(FR_ERROR_IO, "'%s' is read-only, so no kernel is added", cache->path.data);
}

fr_status fr_cache_get_info(fr_cache_info *info)
{
    fr_cache_info full = {0};
    disk_cache cache = {0};
    fr_error *problem = survey(&cache, &full);
    full.max_bytes = cache.max_bytes;
    fr__copy_string(full.directory, sizeof full.directory, fr__text_string(&cache.path));
    close_cache(&cache);
    if (problem && problem->status == FR_ERROR_NO_MEMORY) return fr__report(problem);
    if (problem) fr__copy_string(full.problem, sizeof full.problem, problem->message);
    fr__error_release(problem);
    return fr__report(fr__fill_sized("cache_get_info", info, &full, sizeof full));
}

static fr_error *remove_if_ours(void *folder, const fr_folder_item *item)
{
    bool is_ours = item->is_draft || is_entry(item->name) || strcmp(item->name, TALLY) == 0;
    return is_ours ? fr__folder_remove(folder, item->name) : NULL;
}

static fr_error *clear(disk_cache *cache)
{
    FR_TRY(locate(&cache->path));
    if (!cache->path.length || !fr__folder_exists(cache->path.data)) return NULL;
    FR_TRY(open_folder(cache, false));
    return fr__folder_list(&cache->folder, remove_if_ours, &cache->folder);
}

fr_status fr_cache_clear(void)
{
    disk_cache cache = {0};
    fr_error *error = clear(&cache);
    close_cache(&cache);
    return fr__report(fr__error_within(error, "cache_clear"));
}
