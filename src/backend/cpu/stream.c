#include "backend/cpu/stream.h"

#ifdef __x86_64__
#include <immintrin.h>

/* Only whole lines are streamed: a line that gets both kinds of store is very slow. */
enum { LINE = 64, SHORT_RUN = 2048, BATCH = FR_STREAM_EXTRA_BYTES - 2 * LINE };

/* The bytes for `to` onward start as far into `lines` as `to` is into its own line. */
typedef struct {
    char *to;
    size_t count;
    _Alignas(LINE) char lines[];
} run;

static size_t offset_in_line(const char *address)
{
    return (uintptr_t)address % LINE;
}

/* Leaves less than a line, unless `is_last`. */
__attribute__((target("avx2"))) static void drain(run *r, bool is_last)
{
    size_t head = offset_in_line(r->to) ? LINE - offset_in_line(r->to) : 0;
    if (head > r->count) head = r->count;
    const char *from = r->lines + offset_in_line(r->to);
    if (head) memcpy(r->to, from, head);
    size_t done = head + (r->count - head) / LINE * LINE;
    char *to = r->to;
    for (size_t at = head; at < done; at += sizeof(__m256i))
        _mm256_stream_si256((__m256i *)(to + at), _mm256_load_si256((const __m256i *)(from + at)));
    r->to += done;
    r->count -= done;
    if (r->count) memmove(is_last ? r->to : r->lines, from + done, r->count);
}

static void *stream(void *state, void *to, size_t bytes)
{
    run *r = state;
    if (to && !bytes) return to;
    bool continues = r->to && to == r->to + r->count;
    if (r->to && (!continues || r->count >= BATCH)) drain(r, !continues);
    if (!to) _mm_sfence();
    if (!continues) {
        /* A short run by itself would be mostly its ragged ends. */
        bool is_direct = bytes < SHORT_RUN && (offset_in_line(to) || bytes % LINE);
        r->to = is_direct ? (char *)to + bytes : to;
        r->count = 0;
        if (is_direct) return to;
    }
    r->count += bytes;
    return r->lines + offset_in_line(r->to) + r->count - bytes;
}

fr_host_stream *const fr__stream_stores = stream;
#else
fr_host_stream *const fr__stream_stores = NULL;
#endif
