//A
int f(int n) { while (1) { if (n++ > 3) return n; } }
kernel void k(global int *p, int n)
{
    int t[4];
#pragma unroll 2
    for (int i = 0; i < 4; i++) t[i] = p[i * n];
    do { if (n & 1) continue; else if (n > 8) break; } while (--n > 0);
    for (uint j = get_local_id(0); j < n; j += 8) p[j] = t[j % 4] + f(j);
}
