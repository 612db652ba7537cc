/* Accesses to memory, each as wide as its alignment allows. */
#include "lang/codegen/state.h"

enum { MOST_PACKED_LANES = 4, MOST_UNROLLED_PIECES = 32 };

fr_value fr__part_of_word(fr_ir_builder *b, fr_value word, int64_t byte, fr_dtype dtype)
{
    fr_value part = fr__ir_with(b, FR_OP_SHR, word, 8 * byte);
    return fr__ir_from_word(b, dtype, dtype == FR_BOOL ? fr__ir_cast(b, FR_UINT8, part) : part);
}

/* The unsigned `word` whose bytes are those of `parts`, each of `size` bytes. */
static fr_value join_parts(fr_ir_builder *b, fr_dtype word, const fr_value *parts, int64_t size)
{
    fr_value joined = 0;
    for (int64_t byte = 0; byte < fr__dtypes[word].size; byte += size) {
        fr_value bits = fr__ir_cast(b, word, fr__ir_cast(b, fr__unsigned_of_size(size), *parts++));
        bits = fr__ir_with(b, FR_OP_SHL, bits, 8 * byte);
        joined = joined ? fr__ir_binary(b, FR_OP_OR, joined, bits) : bits;
    }
    return joined;
}

fr_location fr__location_of(const fr_operand *pointer, const fr_type *target)
{
    bool has_size = target->kind != FR_TYPE_VOID;
    return (fr_location){pointer->reference,
                         pointer->offset,
                         target->space,
                         target->is_volatile,
                         .alignment = has_size ? fr__alignment_of(target) : 1,
                         .element_bytes = has_size ? fr__size_of(target) : 1};
}

static fr_byte_address address_at(fr_codegen *g, fr_op op, const fr_location *at, fr_place place)
{
    const fr_instruction *reference = fr__ir_at(g->b, at->reference);
    fr_instruction referent = {FR_OP_REFERENT, FR_UINT8, .in = {at->reference}, .bits = at->space};
    return (fr_byte_address){
        .buffer = reference->op == FR_OP_REFERENCE ? reference->in[0] : fr__ir_add(g->b, referent),
        .offset = at->offset,
        .site = fr__add_site(g, (fr_site){place, op, .element_bytes = at->element_bytes}),
        .is_volatile = at->is_volatile,
    };
}

static fr_byte_address displaced(fr_ir_builder *b, fr_byte_address at, int64_t bytes)
{
    at.offset = fr__ir_with(b, FR_OP_ADD, at.offset, bytes);
    return at;
}

fr_byte_address fr__address_of(fr_codegen *g, fr_op op, fr_operand pointer, int64_t displacement,
                               fr_place place)
{
    fr_location at = fr__location_of(&pointer, pointer.type->target);
    return displaced(g->b, address_at(g, op, &at, place), displacement);
}

/* ---- Numbers. A piece is some neighbouring lanes, which one access moves. */

/* How many lanes the piece that begins at `first` has. */
static int piece_length(unsigned mask, int first, int64_t size, int64_t alignment)
{
    int length = 1;
    for (int wider = 2; wider * size <= fr__lesser(alignment, FR_MAX_ACCESS_BYTES); wider *= 2) {
        unsigned wanted = ((1u << wider) - 1) << first;
        if (first % wider == 0 && (mask & wanted) == wanted) length = wider;
    }
    return length;
}

static void read_piece(fr_ir_builder *b, fr_byte_address at, fr_dtype dtype, int length,
                       fr_value *lanes)
{
    int64_t size = fr__dtypes[dtype].size;
    if (length <= MOST_PACKED_LANES) {
        fr_value piece = fr__ir_read(b, at, dtype, length);
        for (int i = 0; i < length; i++)
            lanes[i] = length == 1 ? piece : fr__ir_extract(b, piece, i);
        return;
    }
    fr_value words = fr__ir_read(b, at, FR_UINT32, (int)(length * size / 4));
    for (int i = 0; i < length; i++) {
        fr_value word = fr__ir_extract(b, words, (int)(i * size / 4));
        lanes[i] = fr__part_of_word(b, word, i * size % 4, dtype);
    }
}

static void write_piece(fr_ir_builder *b, fr_byte_address at, int64_t size, int length,
                        const fr_value *lanes)
{
    if (length <= MOST_PACKED_LANES) {
        fr__ir_write(b, at, length == 1 ? lanes[0] : fr__ir_pack(b, lanes, length));
        return;
    }
    fr_value words[MOST_PACKED_LANES] = {0};
    int count = (int)(length * size / 4);
    for (int i = 0; i < count; i++)
        words[i] = join_parts(b, FR_UINT32, lanes + i * 4 / size, size);
    fr__ir_write(b, at, fr__ir_pack(b, words, count));
}

/* These two are for a member of a packed struct, which has less than its type's alignment. */
static fr_value read_unaligned(fr_ir_builder *b, fr_byte_address at, fr_dtype dtype, int64_t width)
{
    fr_value parts[sizeof(uint64_t)] = {0};
    int64_t size = fr__dtypes[dtype].size;
    for (int64_t byte = 0; byte < size; byte += width)
        parts[byte / width] =
            fr__ir_read(b, displaced(b, at, byte), fr__unsigned_of_size(width), 1);
    return fr__ir_from_word(b, dtype, join_parts(b, fr__unsigned_of_size(size), parts, width));
}

static void write_unaligned(fr_ir_builder *b, fr_byte_address at, fr_value x, int64_t width)
{
    int64_t size = fr__dtypes[fr__ir_type(b, x)].size;
    fr_value word = fr__ir_to_word(b, fr__unsigned_of_size(size), x);
    for (int64_t byte = 0; byte < size; byte += width) {
        fr_value part = fr__part_of_word(b, word, byte, fr__unsigned_of_size(width));
        fr__ir_write(b, displaced(b, at, byte), part);
    }
}

void fr__read_numbers(fr_codegen *g, const fr_location *at, fr_dtype dtype, unsigned mask,
                      fr_value *lanes, fr_place place)
{
    fr_byte_address start = address_at(g, FR_OP_READ, at, place);
    int64_t size = fr__dtypes[dtype].size;
    if (dtype == FR_BOOL) {
        lanes[0] = fr__ir_cast(g->b, FR_BOOL, fr__ir_read(g->b, start, FR_UINT8, 1));
        return;
    }
    for (int lane = 0, length; mask >> lane; lane += length) {
        length = piece_length(mask, lane, size, at->alignment);
        if (!(mask >> lane & 1)) continue;
        fr_byte_address piece = displaced(g->b, start, lane * size);
        if (at->alignment < size)
            lanes[lane] = read_unaligned(g->b, piece, dtype, at->alignment);
        else
            read_piece(g->b, piece, dtype, length, lanes + lane);
    }
}

void fr__write_numbers(fr_codegen *g, const fr_location *at, fr_dtype dtype, unsigned mask,
                       const fr_value *lanes, fr_place place)
{
    fr_byte_address start = address_at(g, FR_OP_WRITE, at, place);
    int64_t size = fr__dtypes[dtype].size;
    if (dtype == FR_BOOL) {
        fr__ir_write(g->b, start, fr__ir_cast(g->b, FR_UINT8, lanes[0]));
        return;
    }
    for (int lane = 0, length; mask >> lane; lane += length) {
        length = piece_length(mask, lane, size, at->alignment);
        if (!(mask >> lane & 1)) continue;
        fr_byte_address piece = displaced(g->b, start, lane * size);
        if (at->alignment < size)
            write_unaligned(g->b, piece, lanes[lane], at->alignment);
        else
            write_piece(g->b, piece, size, length, lanes + lane);
    }
}

/* ---- Arrays and records. */

/* NULL if `*offset` is padding. Otherwise it becomes the offset within the part. */
static const fr_type *part_at(fr_codegen *g, const fr_type *type, int64_t *offset)
{
    if (type->kind == FR_TYPE_ARRAY) {
        *offset %= fr__size_of(type->target);
        return type->target;
    }
    for (size_t i = 0; i < type->record->field_count; i++) {
        const fr_field *field = &type->record->fields[i];
        fr__take_step(g, g->state->place);
        if (*offset < field->offset || *offset >= field->offset + fr__size_of(field->type))
            continue;
        *offset -= field->offset;
        return field->type;
    }
    return NULL;
}

int64_t fr__scalar_size_at(fr_codegen *g, const fr_type *type, int64_t offset)
{
    int64_t within = offset;
    while (type && fr__is_aggregate(type))
        type = part_at(g, type, &within);
    if (!type) return 1;
    int64_t size = type->kind == FR_TYPE_POINTER ? FR_POINTER_BYTES : fr__dtypes[type->dtype].size;
    return fr__pow2_factor(offset | within, size);
}

/* Without a source, it writes zeros. */
typedef struct {
    fr_byte_address to, from;
} copying;

/* Copies `width` bytes at `offset`, as lanes of `size` bytes. */
static void copy_piece(fr_ir_builder *b, copying c, fr_value offset, int64_t width, int64_t size)
{
    fr_dtype dtype = fr__unsigned_of_size(size);
    int length = (int)(width / size);
    fr_value lanes[MOST_PACKED_LANES] = {0};
    if (c.from.buffer) {
        c.from.offset = fr__ir_binary(b, FR_OP_ADD, c.from.offset, offset);
        read_piece(b, c.from, dtype, length, lanes);
    }
    for (int i = 0; !c.from.buffer && i < length; i++)
        lanes[i] = fr__ir_constant(b, dtype, 0);
    c.to.offset = fr__ir_binary(b, FR_OP_ADD, c.to.offset, offset);
    write_piece(b, c.to, size, length, lanes);
}

static void copy_in_loop(fr_codegen *g, copying c, int64_t pieces, int64_t width)
{
    fr_ir_builder *b = g->b;
    fr_value counter = fr__ir_variable(b, fr__ir_integer(b, FR_INT64, 0));
    fr_value loop = fr__open_repeat(g, 0);
    fr_value piece = fr__ir_get(b, counter);
    fr__ir_leave_if(b, fr__opposite(b, fr__ir_with(b, FR_OP_LT, piece, pieces)), loop);
    copy_piece(b, c, fr__ir_with(b, FR_OP_MUL, piece, width), width, fr__lesser(width, 4));
    fr__ir_set(b, counter, fr__ir_with(b, FR_OP_ADD, piece, 1));
    fr__end_region(g);
}

/* How many of the `width` bytes at `offset` make one piece of lanes that are all of `size` bytes.
 */
static int64_t even_width(fr_codegen *g, const fr_type *type, int64_t offset, int64_t width,
                          int64_t size)
{
    int64_t even = size;
    while (even < fr__lesser(width, MOST_PACKED_LANES * size) &&
           fr__scalar_size_at(g, type, offset + even) == size)
        even += size;
    return fr__floor_pow2(even);
}

/* A private object can be put in registers if every access cuts it into the same scalars, so a copy
 * follows its fields. For shared memory, width matters more. */
void fr__copy_memory(fr_codegen *g, const fr_location *to, const fr_location *from,
                     const fr_type *type, fr_place place)
{
    copying c = {.to = address_at(g, FR_OP_WRITE, to, place)};
    int64_t bytes = fr__size_of(type), done = 0;
    int64_t widest = fr__lesser(to->alignment, FR_MAX_ACCESS_BYTES);
    bool is_private = to->space == FR_SPACE_PRIVATE;
    if (from) {
        c.from = address_at(g, FR_OP_READ, from, place);
        widest = fr__lesser(widest, from->alignment);
        is_private &= from->space == FR_SPACE_PRIVATE;
    }
    if (bytes / widest > MOST_UNROLLED_PIECES) {
        copy_in_loop(g, c, bytes / widest, widest);
        done = bytes / widest * widest;
    }
    for (int64_t width; done < bytes; done += width) {
        width = fr__pow2_factor(done, fr__floor_pow2(fr__lesser(widest, bytes - done)));
        int64_t size = fr__lesser(fr__scalar_size_at(g, type, done), width);
        if (is_private)
            width = even_width(g, type, done, width, size);
        else
            size = fr__greater(size, width / MOST_PACKED_LANES);
        copy_piece(g->b, c, fr__ir_integer(g->b, FR_INT64, done), width, size);
    }
}
