/* Arenas, texts, the IR's builder and the table of handles allocate only now and then, but any call
 * may be the one that does. So under FAULT_GROWTH each of them can fail. */
#include "base/arena.h"
#include "base/handle.h"
#include "base/text.h"
#include "inject.h"
#include "ir/builder.h"
#include "wrapper.h"

/* It leaves no room to spare, so that the next block comes here too. */
WRAPPER(fr__arena_grow, bool, fr_arena *arena, size_t needed)
{
    if (fr__armed_fault != FAULT_GROWTH) return __real_fr__arena_grow(arena, needed);
    size_t held = arena->bytes;
    arena->bytes = 0;
    bool has_grown = !inject_is_due(FAULT_GROWTH) && __real_fr__arena_grow(arena, needed);
    arena->failed |= !has_grown;
    arena->bytes = held + (has_grown ? needed : 0);
    if (has_grown) arena->left = needed;
    return has_grown;
}

static fr_text *maybe_failed(fr_text *text)
{
    text->failed = text->failed || inject_is_due(FAULT_GROWTH);
    return text;
}

WRAPPER(fr__text_extend, void *, fr_text *text, size_t count)
{
    return __real_fr__text_extend(maybe_failed(text), count);
}

WRAPPER(fr__text_append, void, fr_text *text, const void *bytes, size_t count)
{
    __real_fr__text_append(maybe_failed(text), bytes, count);
}

WRAPPER(fr__text_printf, void, fr_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fr__text_vprintf(maybe_failed(text), format, arguments);
    va_end(arguments);
}

WRAPPER(fr__ir_add_words, fr_value, fr_ir_builder *b, uint64_t head, uint64_t first_operands,
        uint64_t last_operands, uint64_t bits)
{
    b->failed = b->failed || inject_is_due(FAULT_GROWTH);
    return __real_fr__ir_add_words(b, head, first_operands, last_operands, bits);
}

WRAPPER(fr__handle_open, uint64_t, fr_handle_kind kind, void *object, uint64_t owner)
{
    return inject_is_due(FAULT_GROWTH) ? 0 : __real_fr__handle_open(kind, object, owner);
}
