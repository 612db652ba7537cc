#include "schedule/form.h"

#include "base/hash.h"
#include "graph/layout.h"

typedef struct {
    uint64_t hash;
    const void *key;
    size_t key_size;
    void *item;
} table_entry;

/* Holds atoms and forms alike, by the bytes that define them. */
typedef struct fr_form_table {
    table_entry *entries;
    size_t count, capacity;
    const fr_form *zero; /* Wanted at every turn. */
} form_table;

static table_entry *entry_for(const form_table *table, table_entry wanted)
{
    for (size_t at = wanted.hash;; at++) {
        table_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->item || (entry->hash == wanted.hash && entry->key_size == wanted.key_size &&
                             memcmp(entry->key, wanted.key, wanted.key_size) == 0))
            return entry;
    }
}

static void grow(fr_scheduler *s, form_table *table)
{
    form_table old = *table;
    table->capacity = old.capacity ? 4 * old.capacity : 128;
    table->entries = FR_SCRATCH(s, table_entry, table->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].item) *entry_for(table, old.entries[i]) = old.entries[i];
}

/* The equal item that came first. Atoms' and forms' keys never have the same size. */
static void *intern(fr_scheduler *s, void *item, const void *key, size_t key_size)
{
    if (!s->forms) s->forms = FR_SCRATCH(s, form_table, 1);
    if (2 * s->forms->count >= s->forms->capacity) grow(s, s->forms);
    table_entry wanted = {fr__hash_bytes(0, key, key_size), key, key_size, item};
    table_entry *entry = entry_for(s->forms, wanted);
    if (!entry->item) {
        *entry = wanted;
        s->forms->count++;
    }
    return entry->item;
}

_Static_assert(offsetof(fr_atom, id) % sizeof(fr_multiple) != 0, "keys differ in size");

static fr_form *new_form(fr_scheduler *s, int64_t constant, int64_t capacity)
{
    fr_form *form =
        fr__take(s, &s->arena, 1, sizeof *form + (size_t)capacity * sizeof(fr_multiple));
    form->constant = constant;
    return form;
}

static void append(fr_form *form, fr_atom *atom, int64_t coefficient)
{
    if (coefficient) form->multiples[form->count++] = (fr_multiple){atom, coefficient};
}

static const fr_form *finished(fr_scheduler *s, fr_form *form)
{
    form->least = form->most = form->constant;
    for (int i = 0; i < form->count; i++) {
        fr_multiple m = form->multiples[i];
        form->least += m.coefficient * (m.coefficient > 0 ? m.atom->least : m.atom->most);
        form->most += m.coefficient * (m.coefficient > 0 ? m.atom->most : m.atom->least);
        form->variables |= m.atom->variables;
        if (form->depth < m.atom->depth) form->depth = m.atom->depth;
    }
    const char *key = (const char *)form + offsetof(fr_form, constant);
    return intern(s, form, key, 2 * sizeof(int64_t) + (size_t)form->count * sizeof(fr_multiple));
}

const fr_form *fr__form_constant(fr_scheduler *s, int64_t constant)
{
    if (constant == 0 && s->forms && s->forms->zero) return s->forms->zero;
    const fr_form *form = finished(s, new_form(s, constant, 0));
    if (constant == 0) s->forms->zero = form;
    return form;
}

const fr_form *fr__form_of_atom(fr_scheduler *s, fr_atom atom)
{
    fr_atom *made = FR_SCRATCH(s, fr_atom, 1);
    *made = atom;
    made->id = s->forms ? (int)s->forms->count : 0;
    made->depth = atom.operand ? atom.operand->depth + 1 : 0;
    fr_form *form = new_form(s, 0, 1);
    append(form, intern(s, made, made, offsetof(fr_atom, id)), 1);
    return finished(s, form);
}

static int find_atom(const fr_form *form, const fr_atom *atom)
{
    for (int i = 0; i < form->count; i++)
        if (form->multiples[i].atom == atom) return i;
    return FR_NONE;
}

/* c * (x % n) + c * n * (x / n) => c * x, which undoes a reshape of evenly spaced elements. */
static const fr_form *recombined(fr_scheduler *s, fr_form *form)
{
    for (int low = 0; low < form->count; low++) {
        fr_multiple remainder = form->multiples[low];
        if (remainder.atom->kind != FR_ATOM_REMAINDER) continue;
        int high = find_atom(form, remainder.atom->quotient);
        if (high == FR_NONE ||
            form->multiples[high].coefficient != remainder.coefficient * remainder.atom->extent)
            continue;
        fr_form *rest = new_form(s, form->constant, form->count);
        for (int i = 0; i < form->count; i++)
            if (i != low && i != high)
                append(rest, form->multiples[i].atom, form->multiples[i].coefficient);
        return fr__form_add(s, rest, remainder.coefficient, remainder.atom->operand);
    }
    return finished(s, form);
}

const fr_form *fr__form_add(fr_scheduler *s, const fr_form *x, int64_t scale, const fr_form *y)
{
    if (x == s->forms->zero && scale == 1 && y->depth == 0) return y;
    fr_form *sum = new_form(s, x->constant + scale * y->constant, x->count + y->count);
    for (int i = 0, j = 0; i < x->count || j < y->count;) {
        int x_id = i < x->count ? x->multiples[i].atom->id : INT32_MAX;
        int y_id = j < y->count ? y->multiples[j].atom->id : INT32_MAX;
        fr_atom *atom = x_id <= y_id ? x->multiples[i].atom : y->multiples[j].atom;
        int64_t coefficient = 0;
        if (x_id <= y_id) coefficient += x->multiples[i++].coefficient;
        if (y_id <= x_id) coefficient += scale * y->multiples[j++].coefficient;
        append(sum, atom, coefficient);
    }
    return recombined(s, sum);
}

static const fr_form *divide_whole(fr_scheduler *s, const fr_form *x, int64_t divisor,
                                   const fr_form **remainder)
{
    fr_atom atom = {FR_ATOM_QUOTIENT, .extent = divisor, .operand = x, .variables = x->variables,
                    .most = x->most / divisor};
    const fr_form *quotient = fr__form_of_atom(s, atom);
    atom.kind = FR_ATOM_REMAINDER;
    atom.most = divisor - 1;
    atom.quotient = quotient->multiples[0].atom;
    *remainder = fr__form_of_atom(s, atom);
    return quotient;
}

/* (n * q + r) / n => q + r / n, and (n * q + r) % n => r % n, where r is not negative. */
/* x as divisor * whole + the rest, which it returns. The whole takes the multiples that the divisor
 * divides; and if it `carries`, what it can of the greater ones. */
static const fr_form *rest_of(fr_scheduler *s, const fr_form *x, int64_t divisor, bool carries,
                              fr_form **whole)
{
    int64_t left = (x->constant % divisor + divisor) % divisor;
    *whole = new_form(s, (x->constant - left) / divisor, x->count);
    fr_form *part = new_form(s, left, x->count);
    for (int i = 0; i < x->count; i++) {
        fr_multiple m = x->multiples[i];
        bool is_taken = m.coefficient % divisor == 0 || (carries && m.coefficient > divisor);
        int64_t times = is_taken ? m.coefficient / divisor : 0;
        if (times) append(*whole, m.atom, times);
        if (m.coefficient != times * divisor) append(part, m.atom, m.coefficient - times * divisor);
    }
    return finished(s, part);
}

const fr_form *fr__form_divide(fr_scheduler *s, const fr_form *x, int64_t divisor,
                               const fr_form **remainder)
{
    fr_form *whole;
    const fr_form *rest = rest_of(s, x, divisor, true, &whole);
    if (rest->least >= 0 && rest->most < divisor) {
        *remainder = rest;
        return finished(s, whole);
    }
    rest = rest_of(s, x, divisor, false, &whole);
    if (rest->least < 0) return divide_whole(s, x, divisor, remainder);
    return fr__form_add(s, whole, 1, divide_whole(s, rest, divisor, remainder));
}

const fr_form *fr__form_window(fr_scheduler *s, const fr_form *x, int64_t extent)
{
    if (x->least >= 0 && x->most < extent) return x;
    return fr__form_of_atom(s, (fr_atom){FR_ATOM_WINDOW, .extent = extent, .operand = x,
                                         .variables = x->variables, .most = extent - 1});
}

const fr_form *fr__form_position(fr_scheduler *s, const fr_form *const *index, fr_ints shape,
                                 const int64_t *strides)
{
    int64_t dense[FR_MAX_TERM_RANK];
    if (!strides) fr__dense_strides(shape, dense);
    const fr_form *position = fr__form_constant(s, 0);
    for (int axis = 0; axis < shape.count; axis++) {
        int64_t stride = strides ? strides[axis] : dense[axis];
        if (stride && index[axis] != s->forms->zero)
            position = fr__form_add(s, position, stride, index[axis]);
    }
    return position;
}

int64_t fr__coefficient(const fr_form *form, int variable)
{
    for (int i = 0; i < form->count; i++) {
        const fr_atom *atom = form->multiples[i].atom;
        if (atom->kind == FR_ATOM_VARIABLE && atom->which == variable)
            return form->multiples[i].coefficient;
    }
    return 0;
}
