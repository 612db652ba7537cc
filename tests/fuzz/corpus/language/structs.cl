//N
typedef struct { char c; int a[3]; union { float f; uint u; }; } S;
struct __attribute__((packed)) P { char c; long l; };
enum E { A, B = 4, C };
constant S table[2] = {{1, {2, 3}}, [1].a[2] = C};
constant char text[] = "ab" "\x41";
_Static_assert(sizeof(S) == 20, "size");
S twice(S s) { s.c *= 2; return s; }
kernel void k(global S *p, S v, global struct P *q, int i)
{
    S t = twice(table[i & 1]);
    t.a[i] = text[i];
    p[1] = i ? t : v;
    q->l = (S){.u = 7}.f;
}
