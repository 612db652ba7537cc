#define J(x) x##x
#define L(x) J(x)
#define L4(x) L(L(L(L(x))))
#define T(x) x x x x x x x x x x x x x x x x
#define BOMB T(T(T(T(L4(L4(L4(L4(a))))))))
#include BOMB
