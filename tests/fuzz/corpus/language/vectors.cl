//NA
typedef short s3 __attribute__((ext_vector_type(3)));
kernel void k(global float4 *p, global half *h, global uchar *u, int2 n)
{
    float4 v = (float4)(p[0].zy, 1, 2.5f);
    v.lo = v.s31 * 2;
    int4 m = v > p[1];
    p[n.x] = m ? v : select(v, -v, m);
    vstore4(convert_uchar4_sat_rte(v), n.y, u);
    vstore_half2_rtz(vload_half2(1, h), 2, h);
    p[2] = shuffle(v, as_uint4(m)) + vec_step(s3) + any(m);
}
