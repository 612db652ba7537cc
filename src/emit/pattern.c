#include "emit/pattern.h"

#include <inttypes.h>

void fr__write(const fr_emitter *w, const char *text)
{
    if (text) fr__text_append(w->source, text, strlen(text));
}

void fr__write_qualifiers(const fr_emitter *w, fr_value buffer)
{
    const fr_instruction *at = &w->ir->code[buffer];
    fr__write(w, at->op == FR_OP_BUFFER ? w->dialect->global_space : w->dialect->local_space);
    if (fr__is_read_only(&w->uses, at)) fr__write(w, "const ");
}

static fr_dtype wrapping_type(fr_dtype type)
{
    return fr__dtypes[type].size == 8 ? FR_UINT64 : FR_UINT32;
}

/* An unsigned literal, wide enough for `type`. */
static void write_bits(const fr_emitter *w, fr_dtype type, uint64_t bits)
{
    bool is_count = bits < 65536 && !fr__is_kind(type, FR_KIND_FLOAT);
    fr__text_printf(w->source, is_count ? "%" PRIu64 : "0x%" PRIx64, bits);
    fr__write(w, w->dialect->types[wrapping_type(type)].literal_suffix);
}

static void write_integer(const fr_emitter *w, fr_dtype type, uint64_t bits)
{
    fr__text_printf(w->source, "(%s)", w->dialect->types[type].name);
    write_bits(w, type, bits);
}

static void write_vector_type(const fr_emitter *w, const fr_instruction *at)
{
    const fr_type_spelling *type = &w->dialect->types[at->type];
    if (at->lanes == 1)
        fr__write(w, type->name);
    else
        fr__text_printf(w->source, "%s%d", type->vector_stem, at->lanes);
}

/* The index is widened before the displacement is added, which lets that become the immediate
 * offset of a load or store. */
static void write_element(const fr_emitter *w, const fr_instruction *at)
{
    if (at->lanes > 1) {
        fr__write(w, "*(");
        fr__write_qualifiers(w, at->in[0]);
        write_vector_type(w, at);
        fr__write(w, " *)&");
    }
    fr__text_printf(w->source, "v%u[v%u", at->in[0], at->in[1]);
    if (at->displacement) {
        fr__write(w, " + ");
        write_integer(w, FR_INT64, at->bits);
    }
    fr__write(w, "]");
}

static const char *address_space(const fr_dialect *dialect, fr_op buffer)
{
    switch (buffer) {
    case FR_OP_BUFFER: return dialect->global_space;
    case FR_OP_LOCAL_BUFFER: return dialect->local_space;
    case FR_OP_TABLE: return dialect->custom->table_space;
    default: return NULL;
    }
}

static void write_aliasing_type(const fr_emitter *w, const fr_instruction *at)
{
    fr__text_printf(w->source, "any_%s", fr__dtypes[at->type].name);
    if (at->lanes > 1) fr__text_printf(w->source, "x%d", at->lanes);
}

static void write_placeholder(const fr_emitter *w, char letter, fr_value value)
{
    const fr_instruction *at = &w->ir->code[value];
    const fr_type_spelling *types = w->dialect->types;
    fr_dtype type = at->type, from = w->ir->code[at->in[0]].type;
    const char *stem = w->dialect->value_stem ? w->dialect->value_stem : "v";
    switch (letter) {
    case '$': fr__write(w, "$"); break;
    case 'v': fr__text_printf(w->source, "%s%u", stem, value); break;
    case 'T': fr__write(w, types[type].name); break;
    case 'S': fr__write(w, types[from].name); break;
    case 'V': write_vector_type(w, at); break;
    case 'N': fr__write(w, fr__dtypes[type].name); break;
    case 'U': fr__write(w, types[wrapping_type(type)].name); break;
    case 'W': fr__text_printf(w->source, "%d", 8 * fr__dtypes[type].size); break;
    case 'L': write_integer(w, type, fr__identity_bits(FR_OP_MAX, type)); break;
    case 'G': write_integer(w, type, fr__identity_bits(FR_OP_MIN, type)); break;
    case 'f': fr__write(w, types[type].maths_suffix); break;
    case 'F': fr__write(w, types[type].from_bits); break;
    case 'B': fr__write(w, types[type].to_bits); break;
    case 'b': fr__write(w, types[from].to_bits); break;
    case 'K': write_bits(w, type, at->bits); break;
    case 'o': fr__write(w, fr__ops[at->op].name); break;
    case 'E': write_element(w, at); break;
    case 'M': write_aliasing_type(w, at); break;
    case 'P': fr__write_pattern(w, "($0 + $1)", value); break;
    case 'A': fr__write(w, address_space(w->dialect, w->ir->code[at->in[0]].op)); break;
    case 'a': fr__write(w, fr__ops[w->ir->code[at->in[0]].op].name); break;
    case 'c': fr__write(w, fr__ops[at->combine].name); break;
    default: fr__text_printf(w->source, "%s%u", stem, at->in[letter - '0']); break;
    }
}

void fr__write_pattern(const fr_emitter *w, const char *pattern, fr_value value)
{
    for (const char *mark; (mark = strchr(pattern, '$')); pattern = mark + 2) {
        fr__text_append(w->source, pattern, (size_t)(mark - pattern));
        write_placeholder(w, mark[1], value);
    }
    fr__write(w, pattern);
}
