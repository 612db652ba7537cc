//2
void put(global int *p, int *q) { *p++ = *q; }
kernel void k(global int *a, global int *b, constant int *c, local int *l, int n)
{
    int x = 1, y[2][2] = {{1}, {2}}, *q = n ? &x : &y[1][0], **r = &q;
    global int *ps[2] = {a, b}, *z = 0;
    put(ps[c[0] & 1] + n, *r);
    l[n] = a < b || z == 0;
    ((global char *)a)[n] = (a + 3) - a + l[1];
    if (n > 9) *z = *(global long *)(b + 1);
}
