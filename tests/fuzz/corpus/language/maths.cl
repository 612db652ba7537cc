//L
kernel void k(global float *p, global double *d, global int *q)
{
    int e;
    float w, x = p[0];
    p[1] = frexp(x, &e) + fract(x, &w) + pown(x, e) + remquo(x, w, q) + native_sin(x) + tgamma(x);
    d[0] = fma(d[1], 1e308, 0x1p-3) + length((double2)(1, x)) + clamp(d[2], 0., 1.) + ldexp(d[3], e);
    q[1] = mad_sat(e, q[2], 3) + rotate(e, 5) + clz(e) + mul_hi(e, e) + upsample((short)e, (ushort)1);
}
