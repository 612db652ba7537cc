/* Factorisations on nodes, for the operations that are composed from them. They accept NULL. */
#ifndef FR_OPS_FACTORISATION_H
#define FR_OPS_FACTORISATION_H

#include "backend/factorisation.h"
#include "graph/builder.h"

/* As backend/factorisation.h has them, but row-major. Each has the batch's axes and two more. */
typedef struct {
    fr_node *at[FR_MAX_FACTORS];
} fr_factor_nodes;

/* x has passed fr__widened, and fr__check_square if the variant needs that. For FR_SOLVE, y has x's
 * type, batch and rows; otherwise it is NULL. Of an empty x, the factors are identities. */
fr_factor_nodes fr__factorise(fr_builder *b, fr_factorisation variant, unsigned options, fr_node *x,
                              fr_node *y);

/* The factors that a routine's result holds. `batch` has r->batch elements. */
fr_factor_nodes fr__unpack_factors(fr_builder *b, fr_node *result, const fr_routine *r,
                                   fr_ints batch);

/* The other way, for the factors of so many such routines: a row for the result of each. */
fr_node *fr__pack_factors(fr_builder *b, fr_factor_nodes nodes, const fr_routine *r,
                          int64_t copies);

/* The rest take any node, and give results of fr__widened's type. */

/* FR_SVD, of matrices of any shape on any device. */
fr_factor_nodes fr__svd(fr_builder *b, fr_node *x, unsigned options);

fr_node *fr__inverse(fr_builder *b, fr_node *x);

#endif
