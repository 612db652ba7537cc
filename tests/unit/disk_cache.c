#include "backend/disk_cache.h"

#include "base/fault.h"
#include "base/folder.h"
#include "support/scratch.h"
#include "support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <ferrule/cache.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *fresh_cache(void)
{
    unsetenv("XDG_CACHE_HOME");
    unsetenv("FERRULE_CACHE_MAX_MB");
    setenv("FERRULE_CACHE_DIR", "cache", 1);
    return scratch_enter();
}

static fr_text view(const char *text)
{
    return (fr_text){.data = (char *)text, .length = strlen(text)};
}

static void put(const char *key, const char *value)
{
    fr_text key_text = view(key), value_text = view(value);
    fr__disk_cache_put(&key_text, &value_text);
}

/* Whether the key is there. If it is, its value must be `expected`. */
static bool hits(const char *key, const char *expected)
{
    fr_text key_text = view(key), value = {0};
    bool found = fr__disk_cache_get(&key_text, &value);
    CHECK(!value.failed && strcmp(fr__text_string(&value), found ? expected : "") == 0);
    fr__text_free(&value);
    return found;
}

static fr_cache_info info_now(void)
{
    fr_cache_info info = {.struct_size = sizeof info};
    CHECK(fr_cache_get_info(&info) == FR_OK);
    return info;
}

static bool problem_is(const char *words)
{
    fr_cache_info info = info_now();
    return CHECK_THAT(strstr(info.problem, words), "wanted '%s', got '%s'", words, info.problem);
}

/* The path of the cache's one entry. */
static const char *only_entry(void)
{
    static char path[64];
    glob_t found = {0};
    bool is_alone = glob("cache/*.kernel", 0, NULL, &found) == 0 && found.gl_pathc == 1;
    CHECK(is_alone);
    snprintf(path, sizeof path, "%s", is_alone ? found.gl_pathv[0] : "");
    globfree(&found);
    return path;
}

TEST(values_come_back_and_are_replaced)
{
    fresh_cache();
    CHECK(!hits("key", "") && scratch_count(".") == 0);
    put("key", "one");
    put("", "");
    CHECK(hits("key", "one") && hits("", "") && !hits("kez", ""));
    put("key", "two");

    fr_text key = view("key"), value = {0};
    fr__text_printf(&value, "after ");
    CHECK(fr__disk_cache_get(&key, &value) && strcmp(value.data, "after two") == 0);
    fr__text_free(&value);
    fr_cache_info info = info_now();
    CHECK(info.entries == 2 && info.bytes == 2 * 40 + 6 && !info.problem[0]);
}

TEST(any_damage_misses_and_is_mended)
{
    fresh_cache();
    put("the key", "a value of some length");
    const char *path = only_entry();
    size_t size = 0;
    char *entry = scratch_read(path, &size);
    REQUIRE(entry);
    for (size_t length = 0; length <= size + 1; length++) {
        scratch_write(path, entry, length);
        CHECK(hits("the key", "a value of some length") == (length == size));
    }
    for (size_t bit = 0; bit < 8 * size; bit++) {
        entry[bit / 8] ^= (char)(1 << bit % 8);
        scratch_write(path, entry, size);
        CHECK_THAT(!hits("the key", ""), "bit %zu", bit);
        entry[bit / 8] ^= (char)(1 << bit % 8);
    }
    free(entry);
    CHECK(truncate(path, (off_t)1 << 32) == 0 && !hits("the key", ""));
    CHECK(unlink(path) == 0 && mkfifo(path, 0600) == 0 && !hits("the key", ""));
    put("the key", "mended");
    CHECK(hits("the key", "mended"));
}

TEST(no_three_flips_cancel)
{
    enum { VALUE_BYTES = 160, WORD = 8 };
    char value[VALUE_BYTES + 1] = {0};
    fresh_cache();
    put("key", memset(value, 'v', VALUE_BYTES));
    const char *path = only_entry();
    size_t size = 0;
    char *entry = scratch_read(path, &size);
    REQUIRE(entry);
    /* A multiplying hash keeps a word's top bit apart from the others, for a later word to undo. */
    for (size_t first = 0; first < VALUE_BYTES; first += WORD)
        for (size_t second = first + WORD; second < VALUE_BYTES; second += WORD) {
            const size_t places[] = {first + WORD - 1, second + WORD / 2 - 1, second + WORD - 1};
            char *changed = memcpy(entry + size - VALUE_BYTES, value, VALUE_BYTES);
            for (size_t i = 0; i < FR_COUNT(places); i++)
                changed[places[i]] ^= (char)0x80;
            scratch_write(path, entry, size);
            CHECK_THAT(!hits("key", ""), "words at %zu and %zu", first, second);
        }
    free(entry);
}

TEST(another_keys_entry_under_this_name_misses)
{
    fresh_cache();
    put("key a", "value");
    REQUIRE(rename(only_entry(), "moved") == 0);
    put("key b", "value");
    REQUIRE(rename("moved", only_entry()) == 0);
    CHECK(!hits("key b", ""));
}

TEST(the_environment_chooses_the_directory)
{
    const char *here = fresh_cache();
    char expected[512];
    setenv("HOME", here, 1);
    setenv("XDG_CACHE_HOME", here, 1);
    setenv("FERRULE_CACHE_DIR", "a/b c/$(d)", 1);
    put("key", "value");
    CHECK(scratch_count("a/b c/$(d)") == 2);
    unsetenv("FERRULE_CACHE_DIR");
    snprintf(expected, sizeof expected, "%s/ferrule", here);
    fr_cache_info info = info_now();
    CHECK(strcmp(info.directory, expected) == 0);
    setenv("XDG_CACHE_HOME", "relative", 1);
    snprintf(expected, sizeof expected, "%s/.cache/ferrule", here);
    info = info_now();
    CHECK(strcmp(info.directory, expected) == 0);
}

static bool misses_in_a_read_only_home(void)
{
    if (mkdir("home", 0555) != 0) return false;
    setenv("HOME", "home", 1);
    put("key", "value");
    return !hits("key", "") && problem_is("Permission denied");
}

TEST(a_useless_home_only_misses)
{
    fresh_cache();
    unsetenv("FERRULE_CACHE_DIR");
    unsetenv("HOME");
    put("key", "value");
    CHECK(!hits("key", "") && problem_is("HOME") && fr_cache_clear() == FR_OK);
    setenv("HOME", "absent", 1);
    put("key", "value");
    CHECK(!hits("key", "") && problem_is("HOME") && scratch_count(".") == 0);
    CHECK(scratch_in_child(misses_in_a_read_only_home, true));
}

TEST(the_cache_is_private_or_ignored)
{
    fresh_cache();
    mode_t mask = umask(0);
    put("key", "value");
    umask(mask);
    struct stat facts;
    CHECK(stat("cache", &facts) == 0 && (facts.st_mode & 0777) == 0700);
    CHECK(stat(only_entry(), &facts) == 0 && (facts.st_mode & 0777) == 0600);
    const mode_t shared[] = {0770, 0707, 01777};
    for (size_t i = 0; i < FR_COUNT(shared); i++) {
        REQUIRE(chmod("cache", shared[i]) == 0);
        put("other", "value");
        CHECK(!hits("key", "") && problem_is("other users can write"));
    }
    REQUIRE(chmod("cache", 0755) == 0);
    CHECK(hits("key", "value") && !hits("other", ""));
    CHECK(chmod(only_entry(), 0666) == 0 && !hits("key", ""));
}

TEST(a_link_cannot_pass_off_other_files_as_entries)
{
    fresh_cache();
    put("key", "value");
    char path[64];
    snprintf(path, sizeof path, "%s", only_entry());
    REQUIRE(rename(path, "outside") == 0 && symlink("../outside", path) == 0);
    CHECK(!hits("key", ""));
    put("key", "new");
    struct stat facts;
    CHECK(hits("key", "new") && lstat(path, &facts) == 0 && S_ISREG(facts.st_mode));

    REQUIRE(rename("cache", "downloads") == 0 && symlink("downloads", "cache") == 0);
    CHECK(hits("key", "new"));
    CHECK(chmod(path, 0644) == 0 && !hits("key", ""));
}

TEST(a_false_tally_is_replaced)
{
    static const char tally[] = "cache/ferrule.tally";
    enum { PIPE, SYMBOLIC_LINK, HARD_LINK, SHARED_FILE, KINDS };
    for (int kind = 0; kind < KINDS; kind++) {
        fresh_cache();
        REQUIRE(mkdir("cache", 0700) == 0);
        REQUIRE(scratch_write("notes", "mine", 4) && chmod("notes", 0600) == 0);
        if (kind == PIPE) CHECK(mkfifo(tally, 0600) == 0);
        if (kind == SYMBOLIC_LINK) CHECK(symlink("../notes", tally) == 0);
        if (kind == HARD_LINK) CHECK(link("notes", tally) == 0);
        if (kind == SHARED_FILE) CHECK(scratch_write(tally, "1", 1) && chmod(tally, 0666) == 0);
        put("key", "value");
        CHECK_THAT(hits("key", "value") && scratch_holds("notes", "mine"), "kind %d", kind);
        struct stat facts;
        CHECK_THAT(lstat(tally, &facts) == 0 && facts.st_mode == (S_IFREG | 0600), "kind %d", kind);
    }
}

static int resolving(const char *path)
{
    char resolved[PATH_MAX];
    return fr__resolve_safe_folder(path, resolved);
}

TEST(a_path_is_safe_if_no_other_user_can_rename_a_part)
{
    fresh_cache();
    if (resolving(".") != 0) {
        test_skip("other users can write to the folder for temporary files");
        return;
    }
    REQUIRE(mkdir("outer", 0755) == 0 && mkdir("outer/inner", 0700) == 0);
    REQUIRE(symlink("outer/inner", "link") == 0 && scratch_write("file", "", 0));
    char resolved[PATH_MAX], direct[PATH_MAX];
    CHECK(fr__resolve_safe_folder("link", resolved) == 0 && realpath("outer/inner", direct) &&
          strcmp(resolved, direct) == 0);
    CHECK(resolving("absent") == ENOENT && resolving("file") == ENOTDIR);
    const mode_t shared[] = {0775, 0757};
    for (size_t i = 0; i < FR_COUNT(shared); i++) {
        CHECK(chmod("outer", shared[i]) == 0);
        CHECK(resolving("outer") == EPERM && resolving("link") == EPERM);
        CHECK(chmod("outer", shared[i] | S_ISVTX) == 0);
        CHECK(resolving("outer") == 0 && resolving("link") == 0);
    }
    if (chown("outer", geteuid() + 1, (gid_t)-1) == 0) CHECK(resolving("link") == EPERM);
}

TEST(another_users_files_are_ignored)
{
    fresh_cache();
    put("key", "value");
    if (chown(only_entry(), geteuid() + 1, (gid_t)-1) != 0) {
        test_skip("only root can give a file away");
        return;
    }
    CHECK(!hits("key", ""));
    put("key", "value");
    REQUIRE(chown("cache", geteuid() + 1, (gid_t)-1) == 0);
    CHECK(!hits("key", "") && problem_is("belongs to another user"));
    CHECK(fr_cache_clear() == FR_ERROR_IO && scratch_count("cache") == 2);
}

TEST(clearing_spares_other_files)
{
    fresh_cache();
    CHECK(fr_cache_clear() == FR_OK && scratch_count(".") == 0);
    put("key", "value");
    REQUIRE(scratch_write("cache/notes.kernel", "mine", 4));
    REQUIRE(scratch_write("cache/.ferrule-draft-0123456789abcdef", "", 0));
    CHECK(fr_cache_clear() == FR_OK && !hits("key", "") && info_now().entries == 0);
    CHECK(scratch_count("cache") == 1 && scratch_holds("cache/notes.kernel", "mine"));
}

static const char *large_value(int number)
{
    static char value[60000];
    memset(value, 'a' + number % 26, sizeof value - 1);
    return value;
}

static const char *key_of(int number)
{
    static char key[32];
    snprintf(key, sizeof key, "key %d", number);
    return key;
}

TEST(the_oldest_entries_make_room)
{
    fresh_cache();
    setenv("FERRULE_CACHE_MAX_MB", "1", 1);
    put("oldest", "value");
    REQUIRE(utimensat(AT_FDCWD, only_entry(), (struct timespec[]){{1, 0}, {1, 0}}, 0) == 0);
    uint64_t previous = 0;
    int cuts = 0;
    for (int i = 0; i < 100; i++) {
        if (i == 50) unlink("cache/ferrule.tally");
        put(key_of(i), large_value(i));
        fr_cache_info info = info_now();
        CHECK(info.max_bytes == 1 << 20 && info.bytes <= info.max_bytes);
        cuts += info.bytes <= previous;
        previous = info.bytes;
    }
    CHECK_THAT(cuts > 5 && cuts < 25 && previous > 1 << 19, "%d cuts", cuts);
    CHECK(!hits("oldest", ""));
}

TEST(the_limit_is_checked)
{
    static char huge[300000];
    fresh_cache();
    setenv("FERRULE_CACHE_MAX_MB", "1", 1);
    memset(huge, 'x', sizeof huge - 1);
    put("key", huge);
    CHECK(info_now().entries == 0);
    const char *const unusable[] = {"0", "-1", "1G", "99999999999999999999"};
    for (size_t i = 0; i < FR_COUNT(unusable); i++) {
        setenv("FERRULE_CACHE_MAX_MB", unusable[i], 1);
        put("key", "value");
        CHECK(problem_is("FERRULE_CACHE_MAX_MB") && scratch_count("cache") == 0);
    }
}

static bool shares_the_cache(int process)
{
    int found = 0;
    for (int i = 0; i < 200; i++) {
        int number = (i + process) % 30;
        put(key_of(number), large_value(number));
        fr_text key = view(key_of(number)), value = {0};
        if (fr__disk_cache_get(&key, &value)) {
            if (strcmp(value.data, large_value(number)) != 0) return false;
            found++;
        }
        fr__text_free(&value);
        if (process == 0 && i % 50 == 0 && fr_cache_clear() != FR_OK) return false;
    }
    return found > 100;
}

TEST(processes_store_trim_and_clear_at_once)
{
    enum { PROCESSES = 4 };
    fresh_cache();
    setenv("FERRULE_CACHE_MAX_MB", "1", 1);
    for (int process = 0; process < PROCESSES; process++)
        if (fork() == 0) _exit(!shares_the_cache(process));
    for (int process = 0, status = -1; process < PROCESSES; process++)
        CHECK(wait(&status) > 0 && status == 0);
    CHECK(scratch_count("cache") <= (int)info_now().entries + 1);
}

TEST(every_failure_only_misses)
{
    const fr_fault kinds[] = {FR_FAULT_FILE, FR_FAULT_HOST_MEMORY};
    for (size_t sweep = 0; sweep < 2 * FR_COUNT(kinds); sweep++) {
        bool fired = true;
        for (uint64_t nth = 1; fired; nth++) {
            fresh_cache();
            fr_cache_info info = {.struct_size = sizeof info};
            fr__fault_arm(kinds[sweep / 2], nth, sweep % 2);
            put("key", "value");
            bool found = hits("key", "value");
            fr_status surveyed = fr_cache_get_info(&info), cleared = fr_cache_clear();
            fired = fr__fault_disarm();
            CHECK(fired || (found && surveyed == FR_OK && info.entries == 1));
            CHECK(cleared == FR_OK ? scratch_count("cache") <= 0 : fired);
            put("key", "again");
            CHECK(hits("key", "again") && scratch_count("cache") == 2);
        }
    }
}
