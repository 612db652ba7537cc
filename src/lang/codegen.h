/* A checked kernel to IR. Functions are inlined, and vectors become their lanes. A number or
 * pointer whose address is never taken lives in variables; any other object in a buffer of its own.
 */
#ifndef FR_LANG_CODEGEN_H
#define FR_LANG_CODEGEN_H

#include "lang/program.h"
#include "lang/tree.h"

/* A value. A pointer is a buffer's REFERENCE, or 0 for none, and an int64 offset in bytes. A record
 * is a pointer to its bytes. */
typedef struct {
    const fr_type *type;
    union {
        fr_value lanes[FR_MAX_LANES];
        struct {
            fr_value reference, offset;
        };
    };
} fr_operand;

typedef struct {
    fr_translation *t;
    fr_ir_builder *b;
    const fr_variant_request *request;
    fr_custom_variant *variant; /* Its sites and labels grow. */
    bool cooperates, prints;    /* What has been met so far. */
    uint32_t shuffle_count;
    struct fr_codegen_state *state;
} fr_codegen;

fr_operand fr__generate_value(fr_codegen *g, const fr_expr *expr);

/* Gives the new site's number. */
uint32_t fr__add_site(fr_codegen *g, fr_site site);

/* Where an access by `op` through `pointer` goes, `displacement` bytes on. It has a new site. */
fr_byte_address fr__address_of(fr_codegen *g, fr_op op, fr_operand pointer, int64_t displacement,
                               fr_place place);

/* What `pointer` points to, as `*pointer` and `*pointer = value` have it. */
fr_operand fr__load_through(fr_codegen *g, fr_operand pointer, fr_place place);
void fr__store_through(fr_codegen *g, fr_operand pointer, fr_operand value, fr_place place);

/* Along one of the three dimensions, as int64: the grid's extent in items, and this item's place in
 * it. As int32: its extent in groups, and this group's place. */
fr_value fr__global_size(fr_codegen *g, int dimension);
fr_value fr__global_id(fr_codegen *g, int dimension);
fr_value fr__group_count(fr_codegen *g, int dimension);
fr_value fr__group_id(fr_codegen *g, int dimension);

#endif
