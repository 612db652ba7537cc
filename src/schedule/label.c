/* What the trace says of each step. */
#include "graph/builder.h"
#include "schedule/custom.h"

enum { MAX_NAMED_OPERATIONS = 8, MAX_NAMED_PARTS = 4 };

static uint64_t bytes_of(const fr_term *term, int64_t elements)
{
    return (uint64_t)elements * fr__dtypes[term->dtype].size;
}

/* The elements that the fusion loads of the use's term; 0 unless this is the first such use. */
static int64_t elements_loaded(const fr_use *use)
{
    const fr_term *term = use->term;
    int64_t elements = 0, most = term->kind == FR_NODE_DATA ? term->source_size : term->size;
    for (const fr_use *other = term->uses; other; other = other->next_of_term) {
        if (other->fusion != use->fusion || !other->is_loaded) continue;
        if (elements == 0 && other != use) return 0;
        elements += fr__lesser(fr__extent_of(use->fusion, other->variables), most - elements);
    }
    return elements;
}

/* Each element counts once, however often it is loaded. */
static uint64_t traffic_of(const fr_fusion *fusion)
{
    if (fusion->root->custom) return fr__custom_traffic(fusion->root);
    const fr_term *opaque = fusion->product ? fusion->product->term : fusion->root;
    uint64_t bytes = 0;
    for (int i = 0; fr__is_opaque(opaque) && i < opaque->input_count; i++)
        bytes +=
            bytes_of(opaque->in[i], fr__lesser(opaque->in[i]->size, opaque->in[i]->source_size));
    if (fr__is_opaque(fusion->root)) return bytes + bytes_of(opaque, opaque->size);
    for (const fr_use *use = fusion->uses; use; use = use->next_in_fusion)
        if (use->is_loaded && use != fusion->product)
            bytes += bytes_of(use->term, elements_loaded(use));
    for (const fr_output *o = fusion->outputs; o < fusion->outputs + fusion->output_count; o++)
        bytes += bytes_of(o->term, fr__lesser(fr__extent_of(fusion, o->variables), o->term->size));
    return bytes;
}

static bool does_work(const fr_term *term)
{
    return term->op || term->kind == FR_NODE_GATHER || term->kind == FR_NODE_CONCAT;
}

static bool is_among(const fr_term *term, const fr_term *const *terms, int count)
{
    for (int i = 0; i < count; i++)
        if (terms[i]->kind == term->kind && terms[i]->op == term->op) return true;
    return false;
}

/* Such as "float32(8, 4) = reduce max, sub, exp, reduce add, div". */
static void name_fusion(const fr_fusion *fusion, fr_text *text)
{
    const fr_term *root = fusion->root, *named[MAX_NAMED_OPERATIONS];
    int count = 0;
    bool is_cut = false;
    if (fusion->product) named[count++] = fusion->product->term;
    for (const fr_use *use = fusion->uses; use; use = use->next_in_fusion) {
        const fr_term *term = use->term;
        if (use->is_loaded || !does_work(term) || is_among(term, named, count)) continue;
        is_cut = count == MAX_NAMED_OPERATIONS - 1;
        if (is_cut) break;
        named[count++] = term;
    }
    bool is_view = root->kind == FR_NODE_RESHAPE && count;
    if (is_cut || !(is_view || is_among(root, named, count))) named[count++] = root;
    fr__text_printf(text, "%s%s =", fr_dtype_name(root->dtype),
                    fr__shape_text(fr__term_shape(root)).text);
    for (int i = 0; i < count; i++) {
        fr__text_printf(text, "%s ", i == 0 ? "" : is_cut && i == count - 1 ? ", ...," : ",");
        fr__describe_work(named[i], text);
    }
}

/* Consumes `text`. */
static const char *planned_text(fr_scheduler *s, fr_text *text)
{
    char *copy = text->failed ? NULL : FR_NEW(&s->plan->arena, char, text->length + 1);
    if (copy) memcpy(copy, fr__text_string(text), text->length);
    fr__text_free(text);
    if (!copy) fr__give_up(s, fr__no_memory());
    return copy;
}

/* The first of them names the launch. */
static void label_launch(fr_scheduler *s, const fr_fusion *first, int parts)
{
    fr_span *label = &s->plan->labels[first->step];
    label->category = s->plan->kernels[first->step] ? "kernel" : "library";
    fr_text text = {0};
    if (first->root->custom)
        fr__describe_work(first->root, &text);
    else
        name_fusion(first, &text);
    if (parts > 1) fr__text_printf(&text, " (and %d more)", parts - 1);
    label->name = planned_text(s, &text);
    const fr_fusion *fusion = first;
    for (int i = 0; i < parts; i++, fusion = fusion->next) {
        label->bytes += traffic_of(fusion);
        if (i < MAX_NAMED_PARTS) fr__describe_fusion(s->plan, fusion, &text);
    }
    label->detail = planned_text(s, &text);
}

void fr__label_steps(fr_scheduler *s)
{
    s->plan->labels = FR_PLANNED(s, fr_span, s->plan->step_count);
    for (const fr_fusion *fusion = s->fusions; fusion;) {
        bool is_launched = fusion->step != FR_NONE;
        int parts = is_launched ? fr__members_from(s->plan, fusion) : 1;
        if (is_launched) label_launch(s, fusion, parts);
        while (parts-- > 0)
            fusion = fusion->next;
    }
}
