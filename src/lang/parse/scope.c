/* Scopes. A name points straight at its innermost meaning, so nothing is searched. */
#include "lang/parse/parser.h"

void fr__open_scope(fr_parser *p)
{
    p->scope++;
}

void fr__close_scope(fr_parser *p)
{
    for (; p->bindings && p->bindings->scope == p->scope; p->bindings = p->bindings->earlier)
        *p->bindings->slot = p->bindings->hidden;
    p->scope--;
}

fr_binding *fr__bind_slot(fr_parser *p, fr_binding **slot, int kind)
{
    fr_binding *binding = FR_ALLOT(p->t, fr_binding, 1);
    *binding = (fr_binding){
        .kind = kind, .scope = p->scope, .slot = slot, .hidden = *slot, .earlier = p->bindings};
    return *slot = p->bindings = binding;
}

fr_binding *fr__bound_here(const fr_parser *p, const fr_name *name)
{
    return name->meaning && name->meaning->scope == p->scope ? name->meaning : NULL;
}

fr_binding *fr__bind_name(fr_parser *p, fr_name *name, fr_place place, int kind)
{
    const fr_binding *old = fr__bound_here(p, name);
    if (old)
        fr__refuse(p->t, place, "redefinition of '%s'%s", name->text,
                   (int)old->kind == kind ? "" : " as different kind of symbol");
    return fr__bind_slot(p, &name->meaning, kind);
}

int *fr__note_about(fr_translation *t, const void *owner, uint64_t key)
{
    /* The table of names serves, since no token begins with NULs. */
    const uint64_t spelling[] = {0, (uintptr_t)owner, key};
    return &fr__intern(t, (const char *)spelling, sizeof spelling)->keyword;
}

static void bind_type(fr_parser *p, const char *name, const fr_type *type)
{
    fr__bind_slot(p, &fr__name(p->t, name)->meaning, FR_BOUND_TYPEDEF)->type = type;
}

/* They are not keywords, since sources that are shared with a host often define some of them. */
void fr__bind_standard_names(fr_parser *p)
{
    static const int widths[] = {1, 2, 3, 4, 8, 16};
    for (fr_dtype dtype = FR_BOOL; dtype <= FR_FLOAT64; dtype++) {
        if (!*fr__number_name(dtype)) continue;
        for (size_t i = 0; i < (dtype == FR_BOOL ? 1 : FR_COUNT(widths)); i++) {
            const fr_type *type = fr__number_type(dtype, widths[i]);
            const char *name = fr__spell_type(p->t, type);
            if (!fr__name(p->t, name)->keyword) bind_type(p, name, type);
        }
    }
    static const struct {
        char name[20];
        fr_dtype dtype;
    } aliases[] = {
        {"size_t", FR_UINT64},       {"ptrdiff_t", FR_INT64},     {"uintptr_t", FR_UINT64},
        {"intptr_t", FR_INT64},      {"event_t", FR_INT32},       {"cl_mem_fence_flags", FR_UINT32},
        {"atomic_int", FR_INT32},    {"atomic_uint", FR_UINT32},  {"atomic_long", FR_INT64},
        {"atomic_ulong", FR_UINT64}, {"atomic_float", FR_FLOAT32}};
    for (size_t i = 0; i < FR_COUNT(aliases); i++)
        bind_type(p, aliases[i].name, fr__number_type(aliases[i].dtype, 1));
    for (int truth = 0; truth < 2; truth++) {
        fr_name *name = fr__name(p->t, truth ? "true" : "false");
        fr__bind_slot(p, &name->meaning, FR_BOUND_CONSTANT)->constant =
            fr__integer_constant(p->t, FR_BOOL, truth, p->token->place);
    }
}
