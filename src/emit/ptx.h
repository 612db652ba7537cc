/* Helpers in PTX, which NVIDIA's compilers take in both CUDA C and OpenCL C. */
#ifndef FR_EMIT_PTX_H
#define FR_EMIT_PTX_H

#define FR_PTX_TO_BFLOAT                                                \
    "$T to_bfloat(float x)\n"                                           \
    "{\n"                                                               \
    "    $T bits;\n"                                                    \
    "    asm(\"cvt.rn.bf16.f32 %0, %1;\" : \"=h\"(bits) : \"f\"(x));\n" \
    "    return bits;\n"                                                \
    "}\n"

#define FR_PTX_NARROW_FMA(format)                                          \
    "$T $o($T x, $T y, $T z)\n"                                            \
    "{\n"                                                                  \
    "    $T bits;\n"                                                       \
    "    asm(\"fma.rn." format                                             \
    " %0, %1, %2, %3;\" : \"=h\"(bits) : \"h\"(x), \"h\"(y), \"h\"(z));\n" \
    "    return bits;\n"                                                   \
    "}\n"

#endif
