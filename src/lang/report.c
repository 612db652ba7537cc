/* What a launch reports, as a message that points into the source. */
#include "lang/codegen/kernel.h"

#include <inttypes.h>

/* Such as "(3, 0)". */
static void append_point(fr_text *text, const int64_t point[3], int dimensions)
{
    for (int d = 0; d < 3 && d < dimensions; d++)
        fr__text_printf(text, "%s%" PRId64, d ? ", " : "(", point[d]);
    fr__text_printf(text, ")");
}

/* The group's place among the groups, and the item's in the grid. */
static void locate(const fr_custom_variant *variant, const uint64_t *words, const fr_report *report,
                   int64_t group[3], int64_t item[3])
{
    int64_t flat_group = report->group, flat_item = report->item;
    for (int d = 0; d < 3; d++) {
        int64_t groups = fr__greater((uint32_t)words[FR_WORD_GROUPS + d], 1);
        group[d] = flat_group % groups;
        item[d] = group[d] * variant->group[d] + flat_item % variant->group[d];
        flat_group /= groups;
        flat_item /= variant->group[d];
    }
}

static const char *verb_of(fr_op op)
{
    return op == FR_OP_READ ? "read" : op == FR_OP_MODIFY ? "atomically updated" : "wrote";
}

static void describe_stray(fr_text *text, int64_t offset, int64_t element_bytes, int64_t bytes)
{
    int64_t size = fr__greater(element_bytes, 1), count = bytes / size;
    int64_t index = offset / size - (offset % size < 0);
    const char *beyond = offset > INT64_MAX - size   ? " or more"
                         : offset < INT64_MIN + size ? " or less"
                                                     : "";
    if (index < 0 || index >= count)
        fr__text_printf(text, " at index %" PRId64 "%s, outside its %" PRId64 " element%s,", index,
                        beyond, count, count == 1 ? "" : "s");
    else
        fr__text_printf(text, " at byte %" PRId64 ", reaching outside its %" PRId64 " bytes,",
                        offset, bytes);
}

static void describe_access(fr_text *text, const fr_custom_variant *variant, const uint64_t *words,
                            const fr_report *report)
{
    const fr_site *site = &variant->sites[report->site];
    const fr_label *label = &variant->labels[report->label];
    fr__text_printf(text, "kernel '%s' %s ", variant->program->name, verb_of(site->op));
    if (report->label == FR_NULL_LABEL) {
        fr__text_printf(text, "through a null pointer,");
        return;
    }
    fr__text_printf(text, "'%s'", label->name);
    int64_t bytes = label->bytes;
    if (label->parameter >= 0)
        bytes = (int64_t)words[variant->program->first_words[label->parameter] + 1];
    if (label->is_read_only && site->op != FR_OP_READ)
        fr__text_printf(text, ", which is read-only,");
    else if (report->mishap == FR_MISHAP_STRAY)
        describe_stray(text, report->offset, site->element_bytes, bytes);
    else
        fr__text_printf(text, " at byte %" PRId64 ", which is misaligned for its type,",
                        report->offset);
}

/* A device wrote it, and an unchecked kernel may have written anything over it. */
static bool is_well_formed(const fr_custom_variant *variant, const fr_report *report)
{
    if (report->site >= variant->site_count) return false;
    if (report->mishap == FR_MISHAP_DIVERGENT) return true;
    return (report->mishap == FR_MISHAP_STRAY || report->mishap == FR_MISHAP_MISALIGNED) &&
           fr__is_byte_access(variant->sites[report->site].op) && report->label != 0 &&
           report->label < variant->label_count;
}

static void describe_mishap(fr_text *text, const fr_custom_variant *variant, const uint64_t *words,
                            const fr_report *report)
{
    int64_t group[3], item[3];
    locate(variant, words, report, group, item);
    if (report->mishap == FR_MISHAP_DIVERGENT) {
        fr__text_printf(text, "in kernel '%s', only part of group ", variant->program->name);
        append_point(text, group, variant->dimensions);
        fr__text_printf(text, " reached %s, without work-item ",
                        report->site ? "this barrier" : "a sub-group function");
        append_point(text, item, variant->dimensions);
        return;
    }
    describe_access(text, variant, words, report);
    fr__text_printf(text, " in work-item ");
    append_point(text, item, variant->dimensions);
    if (variant->labels[report->label].space != FR_SPACE_LOCAL) return;
    fr__text_printf(text, " of group ");
    append_point(text, group, variant->dimensions);
}

fr_error *fr__reported_error(const fr_custom_variant *variant, const uint64_t *words,
                             const fr_report *report)
{
    if (report->mishap == FR_MISHAP_NONE) return NULL;
    if (!is_well_formed(variant, report))
        return fr__error(FR_ERROR_KERNEL, "kernel '%s' failed, and its report of why is damaged",
                         variant->program->name);
    fr_status status = report->mishap == FR_MISHAP_STRAY ? FR_ERROR_INDEX : FR_ERROR_KERNEL;
    fr_place place = variant->sites[report->site].place;
    fr_text text = {0};
    describe_mishap(&text, variant, words, report);
    if (report->site) fr__text_printf(&text, ", on line %" PRId64, fr__line_of(place));
    fr_error *error =
        text.failed ? fr__static_error(status) : fr__error_at(status, place, "%s", text.data);
    fr__text_free(&text);
    return error;
}
