/* Helpers in PTX, which NVIDIA's compilers take in both CUDA C and OpenCL C. */
#ifndef FR_EMIT_PTX_H
#define FR_EMIT_PTX_H

#define FR_PTX_VOTE(into, bit)                                                           \
    "and.b32 t, %1, " bit "; setp.ne.u32 p, t, 0; vote.sync.ballot.b32 " into ", p, -1;" \
    "@!p mad.lo.u32 " into ", " into ", %4, %4;"
#define FR_PTX_TWO_VOTES FR_PTX_VOTE("a", "%2") FR_PTX_VOTE("b", "%3") "lop3.b32 %0, %0, a, b, 128;"

/* A vote on each bit, since the match instruction takes a turn for each different value. Logic is
 * the busiest unit, so two votes are merged at once, and a vote is inverted by multiplying. The
 * assembler would turn that back into logic if it knew that `ones` is -1. */
#define FR_PTX_MATCH                                                                              \
    "$T match_byte($T x)\n"                                                                       \
    "{\n"                                                                                         \
    "    $T peers = ~0u, ones;\n"                                                                 \
    "    asm(\"{ .reg .b32 a, b; mov.b32 a, %%lanemask_le; mov.b32 b, %%lanemask_gt;\"\n"         \
    "        \"or.b32 %0, a, b; }\" : \"=r\"(ones));\n"                                           \
    "#pragma unroll\n"                                                                            \
    "    for (int bit = 0; bit < 8; bit += 2)\n"                                                  \
    "        asm volatile(\"{ .reg .pred p; .reg .b32 a, b, t;" FR_PTX_TWO_VOTES "}\"\n"          \
    "            : \"+r\"(peers) : \"r\"(x), \"r\"(1u << bit), \"r\"(2u << bit), \"r\"(ones));\n" \
    "    return peers;\n"                                                                         \
    "}\n"

#endif
