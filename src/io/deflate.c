#include "io/deflate.h"

#include "base/library.h"
#include "base/memory.h"
#include "io/zlib_api.h"

enum {
    RAW_WINDOW = -15, /* 32 KiB, with no header or checksum of zlib's own. */
    MEMORY_LEVEL = 8,
    MAX_STEP = 1 << 30, /* zlib counts in 32 bits. */
    BUFFER_BYTES = 1 << 16,
    FIRST_READ_BYTES = 1 << 10, /* Often only a member's header is wanted. */
};

/* zlib compares the major version only. */
static const char version[] = "1";

#define FR_SLOT(name, ...) int (*name)(__VA_ARGS__);
typedef struct {
    FR_Z_CALLS(FR_SLOT, fr_z_stream)
} zlib_api;
#undef FR_SLOT

#define FR_SLOT(name, ...) {#name, offsetof(zlib_api, name)},
static const fr_symbol symbols[] = {FR_Z_CALLS(FR_SLOT, fr_z_stream)};
#undef FR_SLOT

static zlib_api zlib;

static fr_error *load(void)
{
    static const char *const names[] = {"libz.so.1"};
    void *library;
    FR_TRY(fr__library_open(names, FR_COUNT(names), &library));
    return fr__library_bind(library, symbols, FR_COUNT(symbols), &zlib);
}

fr_error *fr__zlib_load(void)
{
    static fr_loading loading;
    fr_error *cause = fr__load_once(&loading, load);
    if (!cause || cause->status == FR_ERROR_NO_MEMORY) return cause;
    fr_error *error =
        fr__error(FR_ERROR_UNAVAILABLE, "compressed .npz files need zlib (%s); install zlib1g",
                  cause->message);
    fr__error_release(cause);
    return error;
}

static void *allocate(void *opaque, unsigned count, unsigned size)
{
    (void)opaque;
    return fr__alloc((size_t)count * size);
}

static void release(void *opaque, void *block)
{
    (void)opaque;
    fr__free(block);
}

static unsigned step_size(size_t left)
{
    return left < MAX_STEP ? (unsigned)left : MAX_STEP;
}

static fr_error *check(int code)
{
    if (code == FR_Z_OK || code == FR_Z_STREAM_END) return NULL;
    if (code == FR_Z_MEM_ERROR) return fr__no_memory();
    return fr__error(FR_ERROR_INTERNAL, "zlib failed with code %d", code);
}

struct fr_inflater {
    fr_z_stream stream;
    const fr_file *file;
    uint64_t offset, left; /* What is not read yet. */
    bool has_ended;
    unsigned char buffer[];
};

fr_error *fr__inflater_open(const fr_file *file, uint64_t offset, uint64_t count,
                            fr_inflater **inflater)
{
    FR_TRY(fr__zlib_load());
    fr_inflater *z = fr__alloc(sizeof *z + BUFFER_BYTES);
    if (!z) return fr__no_memory();
    *z = (fr_inflater){{.zalloc = allocate, .zfree = release}, file, offset, count, false};
    fr_error *error = check(zlib.inflateInit2_(&z->stream, RAW_WINDOW, version, sizeof z->stream));
    if (error) fr__free(z);
    *inflater = error ? NULL : z;
    return error;
}

static fr_error *refill(fr_inflater *z)
{
    size_t wanted = z->stream.next_in ? BUFFER_BYTES : FIRST_READ_BYTES, got;
    FR_TRY(fr__file_read(z->file, z->offset, z->buffer, wanted < z->left ? wanted : z->left, &got));
    z->offset += got;
    z->left -= got;
    z->stream.next_in = z->buffer;
    z->stream.avail_in = (unsigned)got;
    return NULL;
}

fr_error *fr__inflate(fr_inflater *z, void *bytes, size_t count, size_t *got)
{
    for (*got = 0; *got < count && !z->has_ended;) {
        if (z->stream.avail_in == 0) FR_TRY(refill(z));
        z->stream.next_out = (unsigned char *)bytes + *got;
        z->stream.avail_out = step_size(count - *got);
        int code = zlib.inflate(&z->stream, FR_Z_NO_FLUSH);
        *got = (size_t)(z->stream.next_out - (unsigned char *)bytes);
        z->has_ended = code == FR_Z_STREAM_END;
        if (code == FR_Z_MEM_ERROR) return fr__no_memory();
        if (code != FR_Z_OK && !z->has_ended)
            return fr__error(FR_ERROR_FORMAT, "the compressed data is damaged: %s",
                             z->stream.msg ? z->stream.msg : "it is truncated");
    }
    return NULL;
}

void fr__inflater_close(fr_inflater *z)
{
    if (z) zlib.inflateEnd(&z->stream);
    fr__free(z);
}

/* Feeds one step's bytes to the stream, and writes what comes out. */
static fr_error *deflate_step(fr_z_stream *stream, fr_output *output, unsigned char *buffer,
                              int flush)
{
    do {
        stream->next_out = buffer;
        stream->avail_out = BUFFER_BYTES;
        int code = zlib.deflate(stream, flush);
        if (code != FR_Z_BUF_ERROR) FR_TRY(check(code)); /* That one means "nothing to do". */
        fr_piece made = {buffer, BUFFER_BYTES - stream->avail_out};
        if (made.count) FR_TRY(fr__output_write(output, &made, 1));
    } while (stream->avail_out == 0);
    return NULL;
}

static fr_error *deflate_pieces(fr_z_stream *stream, fr_output *output, unsigned char *buffer,
                                const fr_piece *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        stream->next_in = pieces[i].bytes;
        for (size_t left = pieces[i].count; left > 0; left -= step_size(left)) {
            stream->avail_in = step_size(left);
            FR_TRY(deflate_step(stream, output, buffer, FR_Z_NO_FLUSH));
        }
    }
    return deflate_step(stream, output, buffer, FR_Z_FINISH);
}

fr_error *fr__deflate(fr_output *output, const fr_piece *pieces, size_t count)
{
    FR_TRY(fr__zlib_load());
    fr_z_stream stream = {.zalloc = allocate, .zfree = release};
    FR_TRY(check(zlib.deflateInit2_(&stream, FR_Z_DEFAULT_COMPRESSION, FR_Z_DEFLATED, RAW_WINDOW,
                                    MEMORY_LEVEL, FR_Z_DEFAULT_STRATEGY, version, sizeof stream)));
    unsigned char *buffer = fr__alloc(BUFFER_BYTES);
    fr_error *error =
        buffer ? deflate_pieces(&stream, output, buffer, pieces, count) : fr__no_memory();
    fr__free(buffer);
    zlib.deflateEnd(&stream);
    return error;
}
