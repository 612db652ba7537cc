/* The parameters of a merged kernel, and how a group picks its member's. */
#include "emit/members.h"

static void write_declaration(const fr_emitter *w, fr_value value)
{
    bool is_buffer = w->ir->code[value].op == FR_OP_BUFFER;
    if (is_buffer) fr__write_qualifiers(w, value);
    fr__write_pattern(w, is_buffer ? "$T *$v" : "$T $v", value);
}

/* The next argument after `value` in the list, or 0. */
static fr_value next_argument(const fr_ir *ir, fr_value value)
{
    while (++value < ir->count)
        if (fr__is_argument(&ir->code[value])) return value;
    return 0;
}

void fr__write_member_table(const fr_emitter *w)
{
    const char *word = w->dialect->table_word;
    if (!word) return;
    fr_value named[FR_MAX_ARGUMENTS] = {0};
    for (fr_value value = 0; (value = next_argument(w->ir, value));)
        named[w->ir->code[value].bits] = value;
    fr__write(w, "struct member {\n");
    for (uint32_t i = 0; i < w->ir->argument_count; i++) {
        fr__text_printf(w->source, "    %s", word);
        if (named[i])
            write_declaration(w, named[i]);
        else
            fr__text_printf(w->source, "int unused%u", i);
        fr__write(w, ";\n");
    }
    fr__text_printf(w->source, "    %sint first_group;\n};\nstruct table { member at[%u]; };\n",
                    word, w->ir->members);
}

void fr__write_member_parameters(const fr_emitter *w)
{
    if (w->dialect->table_word) {
        fr__write(w, "const table members");
        return;
    }
    for (uint32_t member = 0; member < w->ir->members; member++) {
        fr__write(w, member ? ",\n    " : "\n    ");
        for (fr_value value = 0; (value = next_argument(w->ir, value));) {
            write_declaration(w, value);
            fr__text_printf(w->source, "_%u, ", member);
        }
        fr__text_printf(w->source, "int first_group_%u", member);
    }
}

static void write_switch(const fr_emitter *w)
{
    fr__write(w, "    switch (chosen) {\n");
    for (uint32_t member = 0; member < w->ir->members; member++) {
        fr__text_printf(w->source, member ? "    case %u:" : "    default:", member);
        for (fr_value value = 0; (value = next_argument(w->ir, value));)
            fr__text_printf(w->source, " v%u = v%u_%u;", value, value, member);
        fr__text_printf(w->source, " first_group = first_group_%u; break;\n", member);
    }
    fr__write(w, "    }\n");
}

void fr__write_member_choice(const fr_emitter *w)
{
    bool has_table = w->dialect->table_word;
    const fr_instruction id = {FR_OP_GROUP_ID, FR_INT32, .lanes = 1};
    fr__text_printf(w->source, "    int group = %s, chosen = 0;\n",
                    fr__find_spelling(w->dialect, w->ir, &id)->pattern);
    for (uint32_t member = 1; member < w->ir->members; member++)
        fr__text_printf(w->source,
                        has_table ? "    chosen += group >= members.at[%u].first_group;\n"
                                  : "    chosen += group >= first_group_%u;\n",
                        member);
    for (fr_value value = 0; (value = next_argument(w->ir, value));) {
        fr__write(w, "    ");
        write_declaration(w, value);
        fr__write_pattern(w, has_table ? " = members.at[chosen].$v;\n" : ";\n", value);
    }
    fr__write(w, has_table ? "    int first_group = members.at[chosen].first_group;\n"
                           : "    int first_group;\n");
    if (!has_table) write_switch(w);
}
