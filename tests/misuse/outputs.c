/* Memory for a call to write. It starts as POISON, which shows what was left undefined. */
#include "misuse/arguments.h"

#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 8 };

static bool is_untouched(const void *memory, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)memory)[i] != POISON) return false;
    return true;
}

static void *expect_output(call *c, output expected)
{
    if (c->output_count == COUNT_OF(c->outputs)) abort();
    if (expected.memory) c->outputs[c->output_count++] = expected;
    return expected.memory;
}

static void check_handle(call *c, const output *written)
{
    pool into = (pool)written->detail;
    uint64_t id = *(const uint64_t *)written->memory;
    if (c->status == FR_OK) {
        EXPECT(id && !is_stand_in(id) && !is_untouched(&id, sizeof id));
        keep_handle(into, id);
    } else if (into == DEVICES || into == STREAMS) {
        EXPECT(is_stand_in(id)); /* 0 would be the default one. */
    } else {
        EXPECT(id == 0 || is_stand_in(id));
    }
}

void *new_handle(call *c, pool into)
{
    void *memory = or_null(c, borrowed(c, sizeof(uint64_t)), 1);
    return expect_output(c, (output){check_handle, memory, 1, into});
}

static void check_arrays(call *c, const output *written)
{
    take_results(c, written->memory, written->count);
}

fr_array *new_arrays(call *c, size_t count)
{
    void *memory = or_null(c, borrowed(c, count * sizeof(fr_array)), count);
    return expect_output(c, (output){check_arrays, memory, .count = count});
}

static void check_plain(call *c, const output *written)
{
    if (is_untouched(written->memory, written->count)) complain(c, "an output is undefined");
}

void *plain_output(call *c, size_t bytes, bool is_needed)
{
    void *memory = or_null(c, borrowed(c, bytes), is_needed);
    return expect_output(c, (output){check_plain, memory, .count = bytes});
}

/* `count` bytes are to be filled, or after a failure none. */
static void check_info(call *c, const output *written)
{
    const unsigned char *bytes = written->memory;
    size_t header = sizeof(uint32_t), filled = c->status == FR_OK ? written->count : header;
    uint32_t stated;
    memcpy(&stated, bytes, header);
    EXPECT(stated == (uint32_t)written->detail);
    EXPECT(filled < header + 4 || !is_untouched(bytes + header, filled - header));
    EXPECT(is_untouched(bytes + filled, written->count - filled + GUARD_BYTES));
}

void *info_output(call *c, size_t bytes)
{
    uint32_t stated = (uint32_t)bytes;
    if (is_wild(c)) stated = one_in(4) ? UINT32_MAX : (uint32_t)draw(0, BOOL ? 8 : (int64_t)bytes);
    if (stated <= sizeof stated) flaw(c, "a struct_size that leaves no field");
    size_t room = stated < sizeof stated ? sizeof stated : stated < bytes ? stated : bytes;
    void *memory = or_null(c, memcpy(borrowed(c, room + GUARD_BYTES), &stated, sizeof stated), 1);
    return expect_output(c, (output){check_info, memory, room, (int)stated});
}

size_t text_capacity(const call *c)
{
    static const size_t capacities[] = {0, 4096, 1, 40, 2};
    return capacities[c->count % COUNT_OF(capacities)];
}

static void check_text(call *c, const output *written)
{
    const char *text = written->memory;
    EXPECT(written->count == 0 || memchr(text, 0, written->count));
    EXPECT(is_untouched(text + written->count, GUARD_BYTES));
}

char *text_output(call *c)
{
    size_t capacity = text_capacity(c);
    void *memory = or_null(c, borrowed(c, capacity + GUARD_BYTES), 0);
    return expect_output(c, (output){check_text, memory, .count = capacity});
}
