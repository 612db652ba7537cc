//
kernel void k(global int *p, global char4 *q, const global int *in)
{
    int i = get_local_id(0);
    p[24 + i] = p[i - 4] = 9;
    q[25 + (uint)i] = q[(long)i - 2] = 9;
    *(global long *)(p + 20 + 2 * i) = 9;
    (i ? p : (global int *)in)[0] = 9;
}
