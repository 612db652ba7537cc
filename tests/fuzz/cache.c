/* Entries of the kernel cache. The input serves as a file in an entry's place, as a key and a
 * value, and as changes to their entry: only the file that storing wrote may ever be a hit. It
 * also serves as the CPU's kind of value, machine code, which is loaded but not run. */
#include "backend/disk_cache.h"
#include "base/code.h"
#include "fuzz/fuzz.h"
#include "support/scratch.h"

#include <ferrule/cache.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { FIXED_BYTES = 64 << 10, EDIT_BYTES = 4, MOST_EDITS = 8 };

typedef struct {
    fr_text key, value;
    char *path, *bytes;
    size_t size;
} entry;

/* An input that is this entry's file is a hit, so the fuzzer finds its way past the checksum. */
static entry known;

static entry store(const void *key, size_t key_bytes, const void *value, size_t value_bytes)
{
    entry e = {0};
    fr__text_append(&e.key, key, key_bytes);
    fr__text_append(&e.value, value, value_bytes);
    fr__disk_cache_put(&e.key, &e.value);
    glob_t found;
    EXPECT(glob("cache/*.kernel", 0, NULL, &found) == 0 && found.gl_pathc == 1);
    e.path = copy_of(found.gl_pathv[0], strlen(found.gl_pathv[0]));
    globfree(&found);
    e.bytes = scratch_read(e.path, &e.size);
    EXPECT(e.bytes);
    return e;
}

void fuzz_prepare(void)
{
    static const char key[] = "a key", value[] = "a value";
    umask(077);
    setenv("FERRULE_CACHE_DIR", "cache", 1);
    unsetenv("FERRULE_CACHE_MAX_MB");
    known = store(key, strlen(key), value, strlen(value));
    EXPECT_OK(fr_cache_clear());
}

/* Looks up the entry's key, with these bytes in its file. */
static bool is_hit(const entry *e, const void *bytes, size_t size)
{
    EXPECT(scratch_write(e->path, bytes, size));
    fr_text value = {0};
    watch_memory();
    bool is_found = fr__disk_cache_get(&e->key, &value);
    expect_memory_within(FIXED_BYTES + 4 * size);
    EXPECT(value.length == (is_found ? e->value.length : 0));
    EXPECT(memcmp(fr__text_string(&value), fr__text_string(&e->value), value.length) == 0);
    EXPECT(is_found == (size == e->size && memcmp(bytes, e->bytes, size) == 0));
    fr__text_free(&value);
    return is_found;
}

/* An edit is its kind, a place in two bytes, and an operand. It adds one byte at most. */
static void edit(uint8_t *bytes, size_t *size, const uint8_t how[EDIT_BYTES])
{
    enum { FLIP, CUT, INSERT, REMOVE, SWAP, KINDS };
    if (*size == 0) return;
    size_t at = (size_t)(how[1] | how[2] << 8) % *size, other = (at + how[3]) % *size;
    uint8_t old = bytes[at];
    switch (how[0] % KINDS) {
    case FLIP: bytes[at] ^= how[3]; break;
    case CUT: *size = at; break;
    case INSERT:
        memmove(bytes + at + 1, bytes + at, (*size)++ - at);
        bytes[at + 1] = how[3];
        break;
    case REMOVE: memmove(bytes + at, bytes + at + 1, --*size - at); break;
    default: bytes[at] = bytes[other], bytes[other] = old;
    }
}

/* The input is the key's length in a byte, and then the key and the value, which begin with the
 * edits. */
static void check_edits(const uint8_t *data, size_t size)
{
    size_t key_bytes = data[0] % size;
    entry e = store(data + 1, key_bytes, data + 1 + key_bytes, size - 1 - key_bytes);
    EXPECT(is_hit(&e, e.bytes, e.size));
    uint8_t *changed = malloc(e.size + MOST_EDITS);
    EXPECT(changed);
    size_t changed_size = e.size;
    memcpy(changed, e.bytes, e.size);
    for (size_t i = 0; i < MOST_EDITS && i < (size - 1) / EDIT_BYTES; i++) {
        edit(changed, &changed_size, data + 1 + i * EDIT_BYTES);
        is_hit(&e, changed, changed_size);
    }
    is_hit(&e, known.bytes, known.size);
    free(changed);
    free(e.path);
    free(e.bytes);
    fr__text_free(&e.key);
    fr__text_free(&e.value);
}

static void check_as_code(const uint8_t *data, size_t size)
{
    fr_code code;
    fr_error *error = fr__code_load(data, size, &code);
    if (error) expect_refusal(error->status, error->message, STATUS_BIT(FR_ERROR_COMPILE));
    EXPECT(error ? !code.entry : (uintptr_t)code.entry - (uintptr_t)code.memory < code.bytes);
    fr__error_release(error);
    fr__code_free(&code);
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    check_as_code(data, size);
    if (size) check_edits(data, size);
    bool is_found = is_hit(&known, data, size);
    EXPECT_OK(fr_cache_clear());
    return is_found;
}
