/* Vectors in registers and in memory, values as parameters, and fused arithmetic. */
#include "support/arrays.h"
#include "support/expect.h"
#include "support/kernels.h"
#include "support/test.h"

/* clang-format off */
TEST(vectors_work_by_lanes)
{
    if (!test_affords_more_kernels()) return;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(
        int4 reversed(int4 v) { if (v.x < 0) return -v; return v.wzyx; }
        kernel void f(global int4 *out, int one) {
            int4 v = (int4)(one, (int2)(2, 3), 4), w = one;
            out[0] = v * 10 + w;
            w.zx = v.lo;
            w.odd.y += 5;
            out[1] = w;
            w = w.yxwz;
            out[2] = w++;
            out[3] = (v > 2) + 2 * !(v - 1);
            out[4] = (v > 1 && v < 4) ? v : -w;
            out[5] = (uint4)(0x80000000u, 1, 0, ~0u) * one ? v : (int4)(0);
            out[6] = reversed(v) + reversed(-v).xxyy;
            out[7] = v << (int4)(31 + one, 33, -31, 2);
            w = 0;
            w[one] = 7;
            w[one + 2] += v[one + one];
            out[8] = w;
            int3 three = v.xyz;
            three.hi = (int2)(8, 9);
            out[9] = (int4)(three, three.hi.x);
            float4 real = (float4)(0.5f, NAN, -1, 0) * one;
            out[10] = (real == real) + (real < 0.25f) * 2;
            out[11] = one ? v : w;
        }));
    HOLDS(LAUNCH(k, FR_INTS(1), FR_ANY_GROUP, ZEROS(FR_INT32, 12, 4), INTEGER(1)),
          11, 21, 31, 41,   2, 1, 1, 6,     1, 2, 6, 1,     -2, 0, -1, -1,
          -2, 2, 3, -2,     1, 0, 0, 4,     5, 4, 4, 3,     1, 4, 6, 16,
          0, 7, 0, 3,       1, 2, 8, 8,     -1, 0, -3, -3,  1, 2, 3, 4);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

TEST(a_store_to_some_lanes_leaves_the_others)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(
        kernel void f(global int4 *quads, global char16 *bytes, global short8 *shorts,
                      global long3 *longs) {
            int i = get_global_id(0);
            quads[0][i] = 10 + i;
            if (i == 0) quads[1].xy = (int2)(1, 2);
            if (i == 1) quads[1].w = 4;
            if (i == 2) quads[2].wx = quads[3].yz;
            if (i != 3) return;
            bytes[0] = bytes[0].sfedcba9876543210 * (char)2;
            bytes[1].hi = bytes[1].lo;
            shorts[0] -= shorts[0].s76543210;
            longs[0].xyz = longs[1].zyx;
            longs[1].y = (longs[0] + longs[1]).z;
        }));
    test_results results = LAUNCH_ALL(k, FR_INTS(4), FR_INTS(4),
                                      ARRAY(fr_arange(s, 100, 116, 1, FR_INT32)),
                                      ARRAY(fr_arange(s, -8, 24, 1, FR_INT8)),
                                      ARRAY(fr_arange(s, 0, 8000, 1000, FR_INT16)),
                                      ARRAY(fr_arange(s, 0, 8, 1, FR_INT64)));
    HOLDS(results.at[0], 10, 11, 12, 13, 1, 2, 106, 4, 114, 109, 110, 113, 112, 113, 114, 115);
    HOLDS(results.at[1], 14, 12, 10, 8, 6, 4, 2, 0, -2, -4, -6, -8, -10, -12, -14, -16,
                         8, 9, 10, 11, 12, 13, 14, 15, 8, 9, 10, 11, 12, 13, 14, 15);
    HOLDS(results.at[2], -7000, -5000, -3000, -1000, 1000, 3000, 5000, 7000);
    HOLDS(results.at[3], 6, 5, 4, 3, 4, 10, 6, 7);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

TEST(structs_and_vectors_are_passed_by_value)
{
    struct { int8_t c; float f; int16_t h[3]; } mixed = {-3, 2.5f, {4, -5, 6}};
    uint8_t odd[7] = {1, 2, 3, 4, 5, 6, 7};
    float three[4] = {1.5f, -2, 3};
    int8_t pair[2] = {-1, 9};
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(
        typedef struct { char c; float f; short h[3]; } mixed;
        typedef struct { uchar bytes[7]; } odd;
        kernel void f(global float *out, mixed m, odd o, float3 v, char2 pair, short last) {
            int i = get_global_id(0);
            short *addressed = &last;
            m.h[i] += *addressed;
            out[i] = m.c + m.f + m.h[0] + m.h[1] + m.h[2] * 2;
            out[3 + i] = o.bytes[i * 3] * 10 + v[i] + pair.x * pair.y;
        }));
    HOLDS(LAUNCH(k, FR_INTS(3), FR_ANY_GROUP, ZEROS(FR_FLOAT32, 6), BYTES_OF(mixed), BYTES_OF(odd),
                 BYTES_OF(three), BYTES_OF(pair), INTEGER(-100)),
          -89.5, -89.5, -189.5, 2.5, 29, 64);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}
/* clang-format on */

TEST(products_are_fused_only_under_the_pragma)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel("float apart(float a, float c) { return a * a - c; }\n"
                              "#pragma OPENCL FP_CONTRACT ON\n"
                              "kernel void f(global float *out, float a, float c) {\n"
                              "  out[0] = apart(a, c); out[1] = a * a - c; out[2] = c - a * a;\n"
                              "  out[3] = -c; out[3] += a * a; out[4] = a * a - c * 1.0f; }");
    HOLDS(LAUNCH(k, FR_INTS(1), FR_ANY_GROUP, ZEROS(FR_FLOAT32, 5), REAL(1 + 0x1p-13),
                 REAL(1 + 0x1p-12)),
          0, 0x1p-26, -0x1p-26, 0x1p-26, 0x1p-26);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}
