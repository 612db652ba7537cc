//1
kernel void k(global long *p, char c, ulong u)
{
    switch (c) {
    case 1: p[0] = u >> c;
    case 'b': { p[1] = u / c, p[2] = -c % 3; break; }
    default: return;
    case -1: p[u & 7] ^= ~c << 2;
    }
    p[3] = c && p[4]++ || !u;
}
