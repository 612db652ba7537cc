/* Structs, unions and enums. */
#include "lang/parse/parser.h"

/* A record whose fields are being read. They are placed at the end, after its last attributes. */
typedef struct {
    fr_record *record;
    fr_attributes *field_attributes;
    size_t count;
} draft;

/* The names within an anonymous member are those of the record around it too. */
static void enter_names(fr_parser *p, const fr_record *record, const fr_field *field,
                        fr_place place)
{
    if (!field->name) {
        const fr_record *inner = field->type->record;
        for (size_t i = 0; i < inner->field_count; i++)
            enter_names(p, record, &inner->fields[i], place);
        return;
    }
    int *number = fr__note_about(p->t, record, (uintptr_t)field->name);
    if (*number) fr__refuse(p->t, place, "duplicate member '%s'", field->name->text);
    *number = (int)record->field_count;
}

static void add_field(fr_parser *p, draft *d, const fr_declarator *member)
{
    fr_translation *t = p->t;
    fr_record *record = d->record;
    const fr_type *type = member->type, *element = fr__innermost_element(type);
    if (member->is_function) fr__refuse(t, member->place, "field declared as a function");
    if (type->space != FR_SPACE_PRIVATE)
        fr__refuse(t, member->place, "field may not be qualified with an address space");
    /* A last array of unknown length takes no room, as one of length 0. */
    if (type->length < 0 && fr__comes_next(p, ';') && fr__symbol_of(p->token + 1) == '}')
        type = fr__array_of(t, type->target, 0, member->place);
    if (!fr__is_complete(type))
        fr__refuse(t, member->place, "field has incomplete type '%s'", fr__spell_type(t, type));
    record->depth =
        (int)fr__greater(record->depth, fr__check_type_depth(t, type, member->place) + 1);
    record->holds_pointer |= fr__holds_pointer(type);
    record->holds_const |= type->is_const || (element->record && element->record->holds_const);
    fr_field field = {member->name, type, 0};
    FR_PUSH(t, record->fields, record->field_count, field);
    FR_PUSH(t, d->field_attributes, d->count, member->attributes);
    enter_names(p, record, &field, member->place);
}

/* Whether a struct or union without a tag begins here. */
static bool starts_untagged_record(const fr_token *token)
{
    while (fr__symbol_of(token) == FR_SYMBOL_CONST || fr__symbol_of(token) == FR_SYMBOL_VOLATILE)
        token++;
    return (fr__symbol_of(token) == FR_SYMBOL_STRUCT || fr__symbol_of(token) == FR_SYMBOL_UNION) &&
           !fr__is_identifier(token + 1);
}

/* fields = specifiers (declarator ("," declarator)*)? ";" */
static void parse_fields(fr_parser *p, draft *d)
{
    const fr_token *first = p->token;
    fr_specifiers s = fr__parse_specifiers(p, false);
    if (fr__accept_symbol(p, ';')) {
        fr_declarator member = {.place = first->place, .type = s.type, .attributes = s.attributes};
        if (starts_untagged_record(first)) add_field(p, d, &member);
        return;
    }
    do {
        fr_declarator member = fr__parse_declarator(p, &s);
        if (fr__comes_next(p, ':'))
            fr__refuse(p->t, member.place, "bit-fields are not supported in OpenCL");
        if (!member.name) fr__refuse_token(p, "member name");
        add_field(p, d, &member);
    } while (fr__accept_symbol(p, ','));
    if (!fr__comes_next(p, '}')) fr__expect_semicolon(p, "member declaration");
}

static int64_t align_up(int64_t offset, int64_t alignment)
{
    return fr__ceil_div(offset, alignment) * alignment;
}

static void place_fields(fr_parser *p, const draft *d, const fr_attributes *attributes,
                         fr_place place)
{
    fr_record *record = d->record;
    int64_t size = 0, widest = fr__greater(attributes->alignment, 1);
    for (size_t i = 0; i < d->count; i++) {
        fr_field *field = &record->fields[i];
        const fr_attributes *own = &d->field_attributes[i];
        int64_t natural = fr__alignment_of(field->type);
        int64_t alignment =
            fr__greater(attributes->is_packed || own->is_packed ? 1 : natural, own->alignment);
        if (alignment < natural) field->type = fr__realign(p->t, field->type, alignment);
        field->offset = record->is_union ? 0 : align_up(size, alignment);
        size = fr__greater(size, field->offset + fr__size_of(field->type));
        widest = fr__greater(widest, alignment);
    }
    record->size = align_up(size, widest);
    record->alignment = widest;
    fr__check_type_size(p->t, record->name, record->size <= FR_MAX_TYPE_BYTES, place);
    record->is_complete = true;
}

static void parse_record_body(fr_parser *p, fr_record *record, fr_attributes *attributes,
                              fr_place place)
{
    draft d = {.record = record};
    fr__nest(p->t, place, "types");
    while (!fr__accept_symbol(p, '}'))
        if (!fr__accept_symbol(p, ';')) parse_fields(p, &d);
    fr__unnest(p->t);
    fr__parse_attributes(p, attributes);
    place_fields(p, &d, attributes, place);
}

/* The first of int, uint and long that holds them; or of all the integers, if it `is_packed`. */
static fr_dtype dtype_holding(int64_t least, int64_t most, bool is_packed)
{
    if (is_packed && least >= 0 && most <= UINT16_MAX)
        return most <= UINT8_MAX ? FR_UINT8 : FR_UINT16;
    if (is_packed && least >= INT16_MIN && most <= INT16_MAX)
        return least >= INT8_MIN && most <= INT8_MAX ? FR_INT8 : FR_INT16;
    if (least >= INT32_MIN && most <= INT32_MAX) return FR_INT32;
    return least >= 0 && most <= UINT32_MAX ? FR_UINT32 : FR_INT64;
}

static const fr_type *parse_enum_body(fr_parser *p, fr_attributes *attributes)
{
    int64_t value = -1, least = 0, most = 0;
    do {
        const fr_token *name = fr__expect_identifier(p);
        fr__parse_attributes(p, &(fr_attributes){0});
        if (fr__accept_symbol(p, '='))
            fr__integer_value(fr__parse_integer(p, NULL), &value);
        else if (__builtin_add_overflow(value, 1, &value))
            fr__refuse(p->t, name->place, "overflow in enumeration value");
        least = fr__lesser(least, value);
        most = fr__greater(most, value);
        fr__bind_name(p, name->name, name->place, FR_BOUND_CONSTANT)->constant =
            fr__integer_constant(p->t, dtype_holding(value, value, false), value, name->place);
    } while (fr__accept_symbol(p, ',') && !fr__comes_next(p, '}'));
    fr__expect_symbol(p, '}');
    fr__parse_attributes(p, attributes);
    return fr__number_type(dtype_holding(least, most, attributes->is_packed), 1);
}

static const fr_type *new_tagged_type(fr_parser *p, const fr_token *keyword, const fr_name *tag)
{
    if (fr__symbol_of(keyword) == FR_SYMBOL_ENUM) return fr__number_type(FR_INT32, 1);
    fr_type *type = FR_ALLOT(p->t, fr_type, 1);
    type->kind = FR_TYPE_RECORD;
    type->record = FR_ALLOT(p->t, fr_record, 1);
    type->record->name =
        fr__format(p->t, "%s %s", keyword->name->text, tag ? tag->text : "(unnamed)");
    type->record->is_unnamed = !tag;
    type->record->is_union = fr__symbol_of(keyword) == FR_SYMBOL_UNION;
    type->record->alignment = 1;
    return type;
}

static int keyword_of(const fr_type *type)
{
    if (!type->record) return FR_SYMBOL_ENUM;
    return type->record->is_union ? FR_SYMBOL_UNION : FR_SYMBOL_STRUCT;
}

static fr_binding *find_tag(fr_parser *p, const fr_token *keyword, const fr_token *name)
{
    fr_binding *tag = name->name->tag;
    bool defines = fr__comes_next(p, '{');
    if (!tag || (tag->scope != p->scope && (defines || fr__comes_next(p, ';')))) {
        tag = fr__bind_slot(p, &name->name->tag, FR_BOUND_TAG);
        tag->type = new_tagged_type(p, keyword, name->name);
    }
    if (keyword_of(tag->type) != fr__symbol_of(keyword))
        fr__refuse(p->t, name->place,
                   "use of '%s' with tag type that does not match previous declaration",
                   name->name->text);
    if (defines && tag->has_body)
        fr__refuse(p->t, name->place, "redefinition of '%s'", name->name->text);
    tag->has_body |= defines;
    return tag;
}

const fr_type *fr__parse_tagged_type(fr_parser *p)
{
    const fr_token *keyword = fr__take_token(p);
    fr_attributes attributes = {0};
    fr__parse_attributes(p, &attributes);
    fr_binding untagged = {0}, *tag = &untagged;
    if (fr__comes_next(p, '{'))
        tag->type = new_tagged_type(p, keyword, NULL);
    else
        tag = find_tag(p, keyword, fr__expect_identifier(p));
    if (!fr__accept_symbol(p, '{')) return tag->type;
    if (tag->type->record)
        parse_record_body(p, tag->type->record, &attributes, keyword->place);
    else
        tag->type = parse_enum_body(p, &attributes);
    return tag->type;
}
