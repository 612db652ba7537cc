/* Damaged and hostile .npz and .safetensors files get an error that says what is wrong. */
#include "support/arrays.h"
#include "support/scratch.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Headers here have ' for ". */
#define TENSOR(name, type, shape, offsets) \
    "'" name "':{'dtype':'" type "','shape':[" shape "],'data_offsets':[" offsets "]}"
#define WHOLE(name) TENSOR(name, "U8", "4", "0,4")
#define WITH(field) "{'a':{" field ",'dtype':'U8','shape':[4],'data_offsets':[0,4]}}"

typedef struct {
    unsigned char bytes[2048];
    size_t size;
} image;

static void put(image *file, size_t at, int size, uint64_t value)
{
    for (int i = 0; i < size; i++)
        file->bytes[at + i] = (unsigned char)(value >> 8 * i);
}

static image tensor_file(const char *header)
{
    image file = {.size = 8};
    put(&file, 0, 8, strlen(header));
    for (; *header; header++)
        file.bytes[file.size++] = *header == '\'' ? '"' : *header;
    memcpy(file.bytes + file.size, "data", 4);
    file.size += 4;
    return file;
}

static image saved(const char *path, bool compress)
{
    static const char *const names[] = {"a", "b"};
    static const int16_t values[300] = {1, 2, 3};
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array arrays[] = {fr_from_host(s, values, sizeof values, FR_SHAPE(300), FR_INT16),
                         fr_from_host(s, "abcdef", 6, FR_SHAPE(2, 3), FR_UINT8)};
    fr_save_options options = {sizeof options, compress, names, names, strstr(path, "npz") ? 0 : 2};
    CHECK_OK(fr_save_archive(names, arrays, 2, path, &options));
    fr_scope_close(s);
    image file = {.size = 0};
    char *bytes = scratch_read(path, &file.size);
    if (bytes) memcpy(file.bytes, bytes, file.size);
    free(bytes);
    return file;
}

static char message[2048];

/* Reads everything in the file. Leaves the first error in `message`, and a sum of the elements'
 * bytes in `*sum`. */
static fr_status read_all(const image *file, uint64_t *sum)
{
    remove("file"); /* Overwriting makes some file systems wait for the disk. */
    CHECK(scratch_write("file", file->bytes, file->size));
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_archive archive;
    fr_archive_info info = {.struct_size = sizeof info};
    fr_status status = fr_archive_open("file", &archive);
    if (status == FR_OK) CHECK_OK(fr_archive_get_info(archive, &info));
    for (size_t i = 0; i < info.metadata_count; i++)
        CHECK_OK(fr_archive_get_metadata_value(archive, i, message, sizeof message, NULL));
    *sum = 0;
    for (size_t i = 0; status == FR_OK && i < info.entry_count; i++) {
        unsigned char data[sizeof file->bytes];
        fr_entry_info entry = {.struct_size = sizeof entry};
        CHECK_OK(fr_archive_get_entry(archive, i, &entry));
        fr_array array = fr_archive_load_at(s, archive, i);
        status = fr_array_status(array);
        if (status != FR_OK || !CHECK(entry.bytes <= sizeof data)) break;
        CHECK_OK(fr_to_host(array, data, entry.bytes));
        for (size_t at = 0; at < entry.bytes; at++)
            *sum = *sum * 31 + data[at];
    }
    snprintf(message, sizeof message, "%s", status == FR_OK ? "" : fr_last_error());
    if (archive.id) CHECK_OK(fr_archive_release(archive));
    fr_scope_close(s);
    return status;
}

static void check_refusal(image file, fr_status status, const char *words)
{
    uint64_t sum;
    CHECK_THAT(read_all(&file, &sum) == status && strstr(message, words) &&
                   strstr(message, "'file'"),
               "wanted '%s', got '%s'", words, message);
}

TEST(any_valid_json_is_read)
{
    static const struct {
        const char *header, *name;
    } cases[] = {
        {"{" WHOLE("\\u00e9\\u20AC\\ud83d\\uDE00") "}", "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"},
        {"{" WHOLE("\\'\\\\\\/\\b\\f\\n\\r\\t\\u0041\x7f") "}", "\"\\/\b\f\n\r\tA\x7f"},
        {"{" WHOLE("") ",'__metadata__':null}", ""},
        {"{'__metadata__':{'k':'\\u0000'}," WHOLE("../a") "}", "../a"},
        {"\n{ 'a' :\t{ 'data_offsets' : [ 0 , 4 ] , 'shape' : [ ] ,\r'dtype' : 'F32' } } \n", "a"},
        {WITH("'more':[-0.5e+3,1E2,true,false,null,{'b':[],'c':'}'}]"), "a"},
        {"{" WHOLE("a") "," TENSOR("b", "F64", "0", "0,0") "," TENSOR("c", "U8", "2,0", "4,4") "}",
         "a"},
    };
    scratch_enter();
    for (size_t i = 0; i < COUNT(cases); i++) {
        image file = tensor_file(cases[i].header);
        uint64_t sum;
        fr_archive archive;
        char name[32] = "?";
        CHECK_THAT(read_all(&file, &sum) == FR_OK &&
                       sum == ((('d' * 31) + 'a') * 31 + 't') * 31 + 'a',
                   "%s", message);
        CHECK_OK(fr_archive_open("file", &archive));
        CHECK_OK(fr_archive_get_name(archive, 0, name, sizeof name, NULL));
        CHECK_THAT(strcmp(name, cases[i].name) == 0, "%s", cases[i].header);
        fr_archive_release(archive);
    }
}

TEST(bad_safetensors_headers_say_what_is_wrong)
{
    static const char *const cases[][2] = {
        {"{" TENSOR("w", "F8_E4M3", "4", "0,4") "}", "array 'w': the type 'F8_E4M3' is not"},
        {"{" TENSOR("a", "U8", "3", "0,3") "," TENSOR("b", "U8", "2", "2,4") "}", "overlaps"},
        {"{" WHOLE("a") "," WHOLE("b") "}", "overlaps"},
        {"{" TENSOR("a", "U8", "3", "1,4") "}", "leaves a gap"},
        {"{" TENSOR("a", "U8", "3", "0,3") "}", "last 1 bytes belong to no array"},
        {"{" TENSOR("a", "U8", "9000000000000", "0,9000000000000") "}", "truncated: it holds 4 of"},
        {"{" TENSOR("a", "F32", "4", "0,4") "}", "F32 of shape (4,) needs 16 bytes"},
        {"{" TENSOR("a", "U8", "4611686018427387905,4", "0,4") "}", "too large"},
        {"{" TENSOR("a", "U8", "4", "0,18446744073709551620") "}", "below 2^63"},
        {"{" TENSOR("a", "U8", "4", "4,0") "}", "not a beginning and an end"},
        {"{" TENSOR("a", "U8", "4", "0,4,4") "}", "not a beginning and an end"},
        {"{" TENSOR("a", "U8", "-4", "0,4") "}", "not negative"},
        {"{" TENSOR("a", "U8", "4.0", "0,4") "}", "expected ',' or ']'"},
        {"{" TENSOR("a", "U8", "04", "0,4") "}", "expected ',' or ']'"},
        {"{" TENSOR("a", "U8", "4,", "0,4") "}", "a whole number"},
        {"{" WHOLE("a") "," TENSOR("\\u0061", "U8", "0", "4,4") "}", "name 'a' is repeated"},
        {"{'a':{'dtype':'U8','shape':[4]}}", "lacks 'data_offsets'"},
        {WITH("'shape':[4]"), "'shape' is repeated"},
        {WITH("'b':1."), "a value"},
        {WITH("'b':NaN"), "a value"},
        {"{'a':4}", "an object"},
        {"{" WHOLE("a") ",}", "a string"},
        {"{" WHOLE("a") "}{}", "only spaces"},
        {"{'a", "closing quote"},
        {"{" WHOLE("a\n") "}", "closing quote"},
        {"{" WHOLE("\\x41") "}", "an escape"},
        {"{" WHOLE("\\u12") "}", "an escape"},
        {"{" WHOLE("\\ud83d") "}", "low surrogate after"},
        {"{" WHOLE("\\ud83d\\u0041") "}", "low surrogate after"},
        {"{" WHOLE("\\ude00") "}", "high surrogate before"},
        {"{" WHOLE("\xf4\x90\x80\x80") "}", "UTF-8"},
        {"{" WHOLE("\xe2\x82") "}", "UTF-8"},
        {"{" WHOLE("a\\u0000b") "}", "NUL"},
        {"{'__metadata__':{'k':1}," WHOLE("a") "}", "metadata: the header is damaged"},
        {"{'__metadata__':{'k':'','k':''}," WHOLE("a") "}", "key 'k' is repeated"},
        {"{'__metadata__':{},'__metadata__':{}}", "'__metadata__' is repeated"},
    };
    scratch_enter();
    for (size_t i = 0; i < COUNT(cases); i++)
        check_refusal(tensor_file(cases[i][0]), FR_ERROR_FORMAT, cases[i][1]);
    check_refusal(tensor_file(WITH("'b':[[[[[[[[[[[[[[[[[[[[")), FR_ERROR_LIMIT, "nested");
    check_refusal(tensor_file("{'a':{'shape':[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,"
                              "1,1,1,1,1,1,1]}}"),
                  FR_ERROR_LIMIT, "more than 32 axes");
    image file = tensor_file("{}");
    put(&file, 0, 8, UINT64_MAX);
    check_refusal(file, FR_ERROR_LIMIT, "header is too large");
    put(&file, 0, 8, 0x04034b50); /* As a zip archive begins. */
    check_refusal(file, FR_ERROR_FORMAT, "6 of the 67324752 bytes of its header");
}

static size_t find(const image *file, size_t from, const char *text)
{
    const unsigned char *at = memmem(file->bytes + from, file->size - from, text, strlen(text));
    return CHECK(at) ? (size_t)(at - file->bytes) : 0;
}

static image patched(image file, size_t at, int size, uint64_t value)
{
    put(&file, at, size, value);
    return file;
}

TEST(bad_zip_records_say_what_is_wrong)
{
    scratch_enter();
    image zip = saved("a.npz", false);
    size_t first = find(&zip, 0, "PK\1\2"), second = find(&zip, first + 1, "PK\1\2");
    size_t end = find(&zip, second, "PK\5\6"), second_local = find(&zip, 1, "PK\3\4");
    const struct {
        size_t at;
        int size;
        uint64_t value;
        const char *words;
    } cases[] = {
        {300, 1, 1, "array 'a': the data is damaged: its CRC"},
        {find(&zip, 0, "<i2") + 1, 1, 'u', "its CRC"},
        {find(&zip, 0, "<i2") + 1, 1, 'V', "array 'a': the type '<V2' is not numeric"},
        {find(&zip, 0, "NUMPY"), 1, 'J', "other than a .npy file"},
        {find(&zip, 0, "(300") + 1, 1, '2', "states 600 bytes of data where the shape needs 400"},
        {find(&zip, 0, "(300") + 1, 1, '4', "truncated"},
        {30, 1, 'c', "different names"},
        {28, 2, 1, "overlaps"},
        {second + 42, 4, 0, "overlaps"},
        {second + 42, 4, second_local + 1, "header is missing"},
        {second + 42, 4, UINT32_MAX, "past its end"},
        {second, 1, 0, "other than members"},
        {second + 28, 2, 6, "cut short"},
        {first + 8, 2, 1, "encrypted"},
        {first + 10, 2, 12, "zip method 12"},
        {first + 24, 4, 1 << 30, "cannot hold"},
        {first + 46, 1, 0xff, "'\\xff.npy' is not UTF-8"},
        {first + 47, 1, 0, "NUL"},
        {end + 10, 2, 3, "2 members, not 3"},
        {end + 12, 4, UINT32_MAX, "directory is not where"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check_refusal(patched(zip, cases[i].at, cases[i].size, cases[i].value), FR_ERROR_FORMAT,
                      cases[i].words);
    check_refusal(patched(patched(zip, second + 46, 1, 'a'), second_local + 30, 1, 'a'),
                  FR_ERROR_FORMAT, "name 'a' is repeated");

    zip = saved("a.npz", true);
    first = find(&zip, 0, "PK\1\2");
    check_refusal(patched(zip, first + 24, 4, 1 << 30), FR_ERROR_FORMAT, "cannot hold");
    check_refusal(patched(zip, first + 20, 4, 20), FR_ERROR_FORMAT, "truncated");
    check_refusal(patched(zip, 35, 1, 0xff), FR_ERROR_FORMAT, "compressed data is damaged");
}

/* The same archive with ZIP64's end records, which small ones may have too. */
static image with_zip64_end(image zip)
{
    size_t directory = find(&zip, 0, "PK\1\2"), end = find(&zip, directory, "PK\5\6");
    memmove(zip.bytes + end + 76, zip.bytes + end, 22);
    memset(zip.bytes + end, 0, 76);
    zip.size += 76;
    const uint64_t fields[][3] = {
        {0, 4, 0x06064b50}, {4, 8, 44},          {24, 8, 2},   {32, 8, 2}, {40, 8, end - directory},
        {48, 8, directory}, {56, 4, 0x07064b50}, {64, 8, end}, {72, 4, 1}, {92, 4, UINT32_MAX},
    };
    for (size_t i = 0; i < COUNT(fields); i++)
        put(&zip, end + fields[i][0], (int)fields[i][1], fields[i][2]);
    return zip;
}

TEST(every_truncation_says_so)
{
    scratch_enter();
    const image files[] = {saved("a.npz", true), saved("a.safetensors", false)};
    for (size_t i = 0; i < COUNT(files); i++)
        for (image cut = files[i]; cut.size-- > 0;)
            check_refusal(cut, FR_ERROR_FORMAT, "truncated");
}

static void mutate(image *file, test_random *random)
{
    static const uint64_t edges[] = {0,          1,         8,         INT16_MAX,
                                     UINT16_MAX, INT32_MAX, INT64_MAX, UINT64_MAX};
    static const char syntax[] = "{}[](),:\"'\\u0189- ";
    /* Records lie at the two ends. */
    size_t at = (size_t)test_random_int(random, 0, 220);
    if (test_random_bits(random) & 1) at = file->size - 1 - at;
    size_t from = (size_t)test_random_int(random, 0, (int64_t)file->size - 1);
    switch (test_random_int(random, 0, 4)) {
    case 0: file->bytes[at] ^= 1 << test_random_int(random, 0, 7); break;
    case 1: file->bytes[at] = syntax[test_random_int(random, 0, sizeof syntax - 2)]; break;
    case 2: file->bytes[at] += test_random_int(random, -4, 4); break;
    case 3: memmove(file->bytes + at, file->bytes + from, test_random_int(random, 1, 24)); break;
    default:
        put(file, at, 1 << test_random_int(random, 1, 3),
            edges[test_random_int(random, 0, COUNT(edges) - 1)]);
    }
}

TEST(mutated_files_load_or_are_refused)
{
    const char *level = getenv("FERRULE_TEST_LEVEL");
    int rounds = level && strcmp(level, "full") == 0 ? 100000 : 2000, refused = 0;
    scratch_enter();
    const image seeds[] = {
        saved("a.npz", false), saved("a.npz", true), with_zip64_end(saved("a.npz", true)),
        saved("a.safetensors", false),
        tensor_file("{'__metadata__':{'\\ud83d\\ude00\\n':'\xe2\x82\xac\\u00e9'},'c':{'x':[1.5e3,{'"
                    "y':null}],"
                    "'dtype':'I16','shape':[1,0],'data_offsets':[4,4]}," TENSOR(
                        "a", "BF16", "1,1", "0,2") "," TENSOR("b", "BOOL", "2", "2,4") "}")};
    uint64_t sums[COUNT(seeds)], sum;
    for (size_t i = 0; i < COUNT(seeds); i++)
        REQUIRE(read_all(&seeds[i], &sums[i]) == FR_OK && seeds[i].size > 220);
    test_random random = {7};
    fr_device_reset_peak(FR_DEFAULT_DEVICE);
    for (int round = 0; round < rounds; round++) {
        size_t seed = round % COUNT(seeds);
        image file = seeds[seed];
        for (int64_t changes = test_random_int(&random, 1, 3); changes > 0; changes--)
            mutate(&file, &random);
        fr_status status = read_all(&file, &sum);
        refused += status != FR_OK;
        /* Only zip has checksums. */
        CHECK_THAT(status == FR_OK ? seeds[seed].bytes[0] != 'P' || sum == sums[seed]
                                   : status == FR_ERROR_FORMAT || status == FR_ERROR_LIMIT,
                   "round %d: %s", round, message);
    }
    CHECK(refused > rounds / 2 && refused < rounds);
    CHECK(test_stats(FR_DEFAULT_DEVICE).bytes_peak < 1 << 16);
}
