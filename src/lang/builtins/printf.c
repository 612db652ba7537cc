/* printf in a kernel: its arguments are checked against its format, and their values logged. */
#include "lang/builtins/compose.h"
#include "lang/builtins/format.h"

const fr_builtin_row fr__printf_builtins[] = {{.name = "printf"}, {.name = ""}};

/* NULL if the argument suits. Any integer suits any integer conversion, as size_t does %d. */
static const char *wanted_instead(fr_translation *t, const fr_conversion *c,
                                  const fr_expr *argument)
{
    const fr_type *type = argument->type;
    if (c->letter == 's')
        return fr__literal_text(argument)
                   ? NULL
                   : fr__format(t, "a string literal of up to %d bytes", FR_MAX_FORMAT_BYTES);
    if (c->letter == 'p') return type->kind == FR_TYPE_POINTER ? NULL : "a pointer";

    bool wants_float = fr__prints_float(c);
    bool suits = type->lanes == c->lanes && is_float(type->dtype) == wants_float;
    if (c->lanes == 1) return suits ? NULL : wants_float ? "a float or a double" : "an integer";
    if (suits && (!c->bytes || c->bytes == fr__dtypes[type->dtype].size)) return NULL;
    fr_dtype dtype = c->bytes == 8 ? FR_FLOAT64 : FR_FLOAT32;
    if (!wants_float)
        dtype = fr__integer_of_width(c->bytes ? 8 * c->bytes : 32, strchr("di", c->letter) != NULL);
    return fr__format(t, "'%s'", fr__spell_type(t, fr__number_type(dtype, c->lanes)));
}

/* For a message: its printable start. */
static const char *spell(fr_translation *t, const fr_conversion *c)
{
    int length = 0;
    while (c->start + length < c->end && length < 32 && c->start[length] >= ' ' &&
           c->start[length] <= '~')
        length++;
    return fr__format(t, "%.*s", length, c->start);
}

void fr__check_printf(fr_translation *t, fr_place place, const fr_expr **arguments, size_t count)
{
    const char *format = count ? fr__literal_text(arguments[0]) : NULL;
    if (!format)
        fr__refuse(t, count ? arguments[0]->place : place,
                   "printf's format must be a string literal of up to %d bytes",
                   FR_MAX_FORMAT_BYTES);
    if (count - 1 > FR_MAX_PRINTED_VALUES)
        fr__refuse_as(t, FR_ERROR_LIMIT, place, "printf takes at most %d values",
                      FR_MAX_PRINTED_VALUES);

    size_t next = 1;
    for (fr_conversion c; fr__next_conversion(&format, &c);) {
        const char *fault = c.fault;
        if (!fault && c.letter == '%') continue;
        if (!fault && next == count) fault = "has no argument";
        if (fault)
            fr__refuse(t, arguments[0]->place, "printf's conversion '%s' %s", spell(t, &c), fault);
        const fr_expr *argument = arguments[next++];
        const char *wanted = wanted_instead(t, &c, argument);
        if (wanted)
            fr__refuse(t, argument->place,
                       "printf's conversion '%s' takes %s, but the argument has type '%s'",
                       spell(t, &c), wanted, fr__spell_type(t, argument->type));
    }
}

typedef struct {
    fr_value *words;
    size_t count;
} record;

static record evaluate_record(fr_codegen *g, const fr_expr *call)
{
    fr_ir_builder *b = g->b;
    record r = {0};
    uint32_t site = fr__add_site(g, (fr_site){call->place, .call = call});
    FR_PUSH(g->t, r.words, r.count, fr__ir_integer(b, FR_UINT64, site));

    const char *format = fr__literal_text(call->arguments[0]);
    size_t next = 1;
    for (fr_conversion c; fr__next_conversion(&format, &c);) {
        if (c.letter == 's') next++;
        if (!fr__logged_words(&c)) continue;
        fr_operand value = fr__generate_value(g, call->arguments[next++]);
        const fr_value *lanes = c.letter == 'p' ? &value.offset : value.lanes;
        for (int lane = 0; lane < c.lanes; lane++)
            FR_PUSH(g->t, r.words, r.count, fr__ir_to_word(b, FR_UINT64, lanes[lane]));
    }
    /* As in C, arguments that are left over still have their effects. */
    for (; next < call->argument_count; next++)
        fr__generate_value(g, call->arguments[next]);
    return r;
}

/* The word of the log that is `index` after the uint32 `start`. */
static fr_byte_address log_word(fr_ir_builder *b, fr_value start, size_t index)
{
    fr_value offset = fr__ir_with(b, FR_OP_MUL, fr__ir_cast(b, FR_INT64, start), sizeof(uint64_t));
    offset =
        fr__ir_with(b, FR_OP_ADD, offset, (int64_t)(sizeof(fr_report) + index * sizeof(uint64_t)));
    return (fr_byte_address){fr__ir_report(b), .offset = offset};
}

fr_operand fr__generate_printf(fr_codegen *g, const fr_expr *call)
{
    fr_ir_builder *b = g->b;
    record r = evaluate_record(g, call);
    fr_byte_address counter = {.buffer = fr__ir_report(b)};
    counter.offset = fr__ir_integer(b, FR_INT64, offsetof(fr_report, log_words));
    fr_value length = fr__ir_integer(b, FR_UINT32, (int64_t)r.count);
    fr_value start = fr__ir_modify(b, FR_OP_ADD, counter, length);
    fr_value fits = fr__ir_with(b, FR_OP_LE, start, FR_LOG_CAPACITY - (int64_t)r.count);

    fr__ir_open(b, FR_OP_IF, fits);
    for (size_t i = 0; i < r.count; i++)
        fr__ir_write(b, log_word(b, start, i), r.words[i]);
    fr__ir_end(b);

    /* The counter is pulled back to just past the end, so that it never wraps. The first record
     * that does not fit marks its place, which would otherwise hold anything. */
    fr_value fails = inverted(b, fits);
    fr__ir_open(b, FR_OP_IF, fails);
    fr__ir_modify(b, FR_OP_MIN, counter, fr__ir_integer(b, FR_UINT32, FR_LOG_CAPACITY + 1));
    fr_byte_address mark = log_word(b, start, 0);
    mark.predicate = fr__ir_with(b, FR_OP_LT, start, FR_LOG_CAPACITY);
    fr__ir_write(b, mark, fr__ir_integer(b, FR_UINT64, 0));
    fr__ir_end(b);

    g->prints = true;
    return (fr_operand){call->type, .lanes = {negated(b, fr__ir_cast(b, FR_INT32, fails))}};
}
