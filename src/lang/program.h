/* The front end, as the layers above it see it: a user's source becomes a program, and a program
 * becomes a variant, with IR, for each way in which it is launched. Both are immutable, and any
 * thread may use them. A variant borrows from its program. */
#ifndef FR_LANG_PROGRAM_H
#define FR_LANG_PROGRAM_H

#include "ir/custom.h"
#include "lang/token.h"

/* One kernel of a source. */
typedef struct {
    const char *name;
    fr_language language;
    bool is_checked;
    fr_parameter_info *parameters; /* Their struct_size is not set. */
    uint32_t *first_words;         /* Where each parameter's words begin among a launch's. */
    size_t parameter_count;
    uint32_t word_count;        /* At most FR_MAX_ARGUMENTS. */
    uint32_t required_group[3]; /* Zeros without reqd_work_group_size. */
    bool cooperates;            /* Its items work together, so it needs whole groups. */
    bool prints;

    /* The front end's own. */
    fr_arena arena;
    const struct fr_function_tree *function;
    uint32_t variable_count;
    bool lacks_float64;
    fr_text native; /* As fr_ir's data. */
} fr_custom_program;

/* `name` is NULL for the only kernel. A portable one is lowered once, so that all its mistakes
 * show. */
fr_error *fr__program_create(const fr_source *source, const char *name,
                             fr_custom_program **program);

/* Accepts NULL. */
void fr__program_free(fr_custom_program *program);

/* Verifies every kernel, and appends their names, each with a newline. */
fr_error *fr__list_kernels(const fr_source *source, fr_text *names);

/* A launch's words are the fixed ones of ir/custom.h, then these, then the parameters'. An array
 * takes two, its memory and its length in bytes; a value its bytes, in as many as they need; local
 * memory none. */
enum {
    FR_WORD_ITEMS = FR_FIXED_WORDS, /* The grid: three int64. */
    FR_WORD_DIVISORS =
        FR_WORD_ITEMS + 3, /* Two, for splitting a group's flat number by multiplying. */
    FR_WORD_PARAMETERS = FR_WORD_DIVISORS + 2,
};

/* Sets the words from FR_WORD_GROUPS up to FR_WORD_PARAMETERS. No extent is 0, and there are fewer
 * than 2^31 groups in all. */
void fr__set_grid_words(const int64_t grid[3], const uint32_t group[3], uint64_t *words);

/* What is assumed where a kernel is lowered without a launch. */
enum { FR_TRIAL_GROUP_ITEMS = 64, FR_TRIAL_LOCAL_BYTES = 1024 };

/* What a variant is made for. Dimensions past the launch's own have the extent 1. */
typedef struct {
    int dimensions;
    uint32_t group[3];
    bool is_ragged;           /* The groups overhang the grid, and the items beyond do nothing. */
    bool gathers_at_barriers; /* Without shuffles: see fr__custom_emulate_subgroups. */
    bool has_shuffles;        /* The device has subgroups of FR_SUBGROUP_SIZE. */
    bool has_long_arrays;     /* It is checked, and an array has more than FR_MAX_SHORT_BYTES. */
    const uint64_t *local_bytes; /* By parameter; only those of local pointers are read. */
} fr_variant_request;

/* A place in the source where something can go wrong, or is printed. */
typedef struct {
    fr_place place;
    fr_op op;              /* READ, WRITE, MODIFY or BARRIER; NONE for printf. */
    int64_t element_bytes; /* Of what the pointer points to; offsets are reported as indices. */
    const struct fr_expr *call; /* Of printf. */
} fr_site;

typedef struct {
    const char *name;
    int parameter; /* Its number, if it is an array's; otherwise -1. */
    int64_t bytes; /* If it is not. */
    int space;     /* fr_address_space */
    bool is_read_only;
} fr_label;

typedef struct {
    const fr_custom_program *program;
    fr_ir ir; /* Verified. Its user may take it, leaving zeros. */
    uint32_t group[3];
    int dimensions;
    uint64_t local_bytes, private_bytes; /* Of a group, and of an item. */
    /* The size of the buffer at FR_WORD_REPORT, of which an fr_report is to be zeroed before each
     * launch. A barrier alone does not make a GPU's kernel name it. */
    uint64_t report_bytes;

    /* The front end's own. Site 0 and label 0 are not used. */
    fr_arena arena;
    fr_site *sites;
    fr_label *labels;
    uint32_t site_count, label_count;
} fr_custom_variant;

fr_error *fr__variant_create(const fr_custom_program *program, const fr_variant_request *request,
                             fr_custom_variant **variant);

/* Accepts NULL. */
void fr__variant_free(fr_custom_variant *variant);

/* The error that a finished launch with these `words` reports, or NULL. */
fr_error *fr__reported_error(const fr_custom_variant *variant, const uint64_t *words,
                             const fr_report *report);

#endif
