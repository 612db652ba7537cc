//P
#include "header.h"
#include <header.h>
kernel void k(global T *p) { *p = HOST(2, 3); }
#pragma once
#ifndef T
#define T long
#endif
x + __VA_ARGS__