/* What the parser refuses, in which words and at which column. */
#include "lang_parsed.h"

/* A source of one line, in which an @ stands before the place of the mistake. */
static void refuses(const char *marked, const char *cause)
{
    int column = (int)(strchr(marked, '@') - marked);
    char source[500], wanted[500];
    snprintf(source, sizeof source, "%.*s%s", column, marked, marked + column + 1);
    snprintf(wanted, sizeof wanted, "<source>:1:%d: error: %s\n", column + 1, cause);
    parsed result;
    parse(&result, source);
    const char *got = result.error ? result.error->message : "no error";
    CHECK_THAT(strncmp(got, wanted, strlen(wanted)) == 0 && result.error->status == FR_ERROR_SOURCE,
               "for\n%s\nwanted\n%sbut got\n%s", source, wanted, got);
    discard(&result);
}

static void refuses_body(const char *marked, const char *cause)
{
    char source[400];
    snprintf(source, sizeof source,
             "typedef struct { int a; } S; kernel void k(int i, float f, int4 n, float4 v, S s,"
             " global int *g, local int *l, constant int *c) { %s }",
             marked);
    refuses(source, cause);
}

TEST(address_spaces_do_not_mix)
{
    refuses_body("@(local int *)g;",
                 "casting 'global int *' to 'local int *' changes address space "
                 "of pointer from global to local");
    refuses_body("int *p = @g;", "converting 'global int *' to 'int *' changes address space of "
                                 "pointer from global to private");
    refuses_body("g @= c;", "assigning 'constant int *' to 'global int *' changes address space of "
                            "pointer from constant to global");
    refuses_body("i @? g : l;", "converting 'local int *' to 'global int *' changes address space "
                                "of pointer from local to global");
    refuses("void f(local int **p) {} void g(global int *q) { f(@&q); }",
            "passing 'global int **' to 'local int **' changes address space of pointer from "
            "global to local");
    refuses_body("global @local int *p;", "multiple address spaces specified for type");
    refuses("int @x = 1;", "program scope variable must reside in constant address space");
    refuses_body("static int @x;", "static variable must reside in constant address space");
    refuses_body("global int @x;",
                 "function scope variable cannot be declared in global address space");
    refuses("void f(void) { local int @x; }",
            "non-kernel function variable cannot be declared in local address space");
    refuses_body("local int @x = 0;", "'local' variable cannot have an initializer");
    refuses("constant int @x;", "variable in constant address space must be initialized");
    refuses_body("constant int x[] = {1, @i};",
                 "initializer element is not a compile-time constant");
    refuses("void f(global int @x);", "parameter may not be qualified with an address space");
    refuses("struct s { local int @x; };", "field may not be qualified with an address space");
}

TEST(pointers_stay_private_and_whole)
{
    refuses_body("@(ulong)g;", "casting 'global int *' to incompatible type 'ulong': conversions "
                               "between pointers and integers are not supported");
    refuses_body("g @= 4;", "assigning 'int' to incompatible type 'global int *': conversions "
                            "between pointers and integers are not supported");
    refuses_body("global int *local p; @p = g;",
                 "storing a pointer in local memory is not supported");
    refuses("struct s { global int *p; }; int f(global struct s *s) { return *s->@p; }",
            "loading a pointer in global memory is not supported");
    refuses("struct s { int *p[2]; }; void f(global struct s *s) { struct s t = @*s; }",
            "loading a pointer within 'struct s' in global memory is not supported");
    refuses("constant char *constant p = @\"\";",
            "storing a pointer in constant memory is not supported");
    refuses("kernel void k(global int *global *@p) {}",
            "kernel parameter cannot be declared as a pointer to a pointer");
    refuses("kernel void k(int @p[]) {}", "pointer arguments to kernel functions must reside in "
                                          "'global', 'constant' or 'local' address space");
    refuses("struct s { global int *p; }; kernel void k(struct s @s) {}",
            "struct kernel parameters may not contain pointers");
}

TEST(what_the_language_leaves_out_is_named)
{
    refuses_body("end: @goto end;", "'goto' is not supported");
    refuses_body("@asm volatile(\"\");", "inline assembly is not supported");
    refuses("kernel void k(read_only @image2d_t i) {}",
            "'image2d_t': images and samplers are not supported");
    refuses_body("const @sampler_t x = 0;", "'sampler_t': images and samplers are not supported");
    refuses("int f(int n) { return @f(n); }",
            "recursive call of 'f': recursion is not allowed in OpenCL");
    refuses("void f(void); void g(void) { @f(); } void f(void) { g(); }",
            "recursive call of 'f': recursion is not allowed in OpenCL");
    refuses_body("int (*@p)(int);", "pointers to functions are not allowed");
    refuses_body("i = !@k;", "taking address of function is not allowed");
    refuses_body("int a[@i + 1];", "variable length arrays are not supported in OpenCL");
    refuses("struct s { int @x : 3; };", "bit-fields are not supported in OpenCL");
    refuses("void @f(int n, ...);", "variadic functions are not allowed in OpenCL");
    refuses_body("half @h;", "declaring variable of type 'half' is not allowed");
    refuses("float f(global half *h) { return @h[0] + 1; }",
            "loading a value of type 'half' is not allowed; use vload_half");
    refuses("void f(global half *h) { @*h = 1; }",
            "storing a value of type 'half' is not allowed; use vstore_half");
    refuses_body("long @double x;", "cannot combine 'double' with the previous type specifier");
}

TEST(only_objects_that_can_change_are_assigned)
{
    refuses_body("const int x = 1; x@++;",
                 "cannot assign to variable 'x' with read-only type 'const int'");
    refuses_body("c[0] @= 1;", "cannot assign to a location with read-only type 'constant int'");
    refuses_body("const S t = s; t.a @+= 1;",
                 "cannot assign to a location with read-only type 'const int'");
    refuses("struct s { const int a; }; void f(struct s x) { x @= x; }",
            "cannot assign to 'struct s', which has a const-qualified member");
    refuses_body("int a[2]; a @= 0;", "array type 'int[2]' is not assignable");
    refuses_body("v.xx @= 1;", "vector is not assignable (contains duplicate components)");
    refuses_body("(int)i @= 1;", "expression is not assignable");
    refuses_body("(+v).x @= 1;", "expression is not assignable");
    refuses_body("(i ? s : s).a @= 1;", "expression is not assignable");
    refuses_body("@&(i + 1);", "cannot take the address of an rvalue of type 'int'");
    refuses_body("@&v.x;", "address of vector element requested");
}

TEST(operands_must_suit_their_operators)
{
    refuses_body("f @% 2;", "invalid operands to binary expression ('float' and 'int')");
    refuses_body("s @&& i;", "invalid operands to binary expression ('S' and 'int')");
    refuses_body("g @+ g;",
                 "invalid operands to binary expression ('global int *' and 'global int *')");
    refuses_body("i @<< n;", "invalid operands to binary expression ('int' and 'int4')");
    refuses_body("@~f;", "invalid argument type 'float' to unary expression");
    refuses_body("@*i;", "indirection requires a pointer to an object ('int' invalid)");
    refuses_body("i@[0];", "subscripted value is not an array, pointer, or vector");
    refuses_body("g@[f];", "array subscript is not an integer");
    refuses_body("s.@b;", "no member named 'b' in 'S'");
    refuses_body("s@->a;", "member reference type 'S' is not a pointer");
    refuses_body("(&s).@a;", "member reference type 'S *' is a pointer; did you mean '->'?");
    refuses_body("i @? s : 1;", "incompatible operand types ('S' and 'int')");
    refuses_body("i @= barrier(0);", "assigning 'void' to incompatible type 'int'");
    refuses_body("i@(1);", "called object type 'int' is not a function");
    refuses_body("@sizeof(struct t);",
                 "invalid application of 'sizeof' to an incomplete type 'struct t'");
}

TEST(vectors_do_not_convert_by_themselves)
{
    refuses_body(
        "v @+ n;",
        "implicit conversions between vector types ('float4' and 'int4') are not permitted");
    refuses_body("@(int4)v;", "casting 'float4' to incompatible type 'int4': use convert_int4");
    refuses_body("f @= v;", "assigning 'float4' to incompatible type 'float'");
    refuses_body("n @* f;", "scalar operand type has greater rank than the type of the vector "
                            "element ('int4' and 'float')");
    refuses_body("if (@n) {}", "condition requires expression of scalar type ('int4' invalid)");
    refuses_body("n @? v.xy : 0;",
                 "vector condition of type 'int4' cannot choose the elements of 'float2'");
    refuses_body("@(float4)(1, 2);",
                 "too few elements in vector initialization (expected 4, have 2)");
    refuses_body("float2 w = @{f, v};",
                 "too many elements in vector initialization (expected 2, have 5)");
    refuses_body("v.@xg;", "illegal vector component name 'xg'");
    refuses_body("v.xy.@z;", "vector component access exceeds type 'float2'");
    refuses_body("v.@xxxxx;",
                 "vector component access has invalid length 5; supported: 1, 2, 3, 4, 8, 16");
}

TEST(names_are_declared_once)
{
    refuses_body("{ int x; } @x = 1;", "use of undeclared identifier 'x'");
    refuses_body("@sqrtf(f);", "use of undeclared function 'sqrtf'");
    refuses_body("@real x;", "unknown type name 'real'");
    refuses("void f(global @real *x);", "unknown type name 'real'");
    refuses_body("float @i;", "redefinition of 'i'");
    refuses("enum { A }; void @A(void);", "redefinition of 'A' as different kind of symbol");
    refuses("void f(void) {} void @f(void) {}", "redefinition of 'f'");
    refuses("struct s { struct @s { int a; } b; };", "redefinition of 's'");
    refuses("struct s; union @s *f(void);",
            "use of 's' with tag type that does not match previous declaration");
    refuses("struct s { int a; @union { int a; }; };", "duplicate member 'a'");
    refuses("typedef int T; typedef uint @T;",
            "typedef redefinition with different types ('uint' vs 'int')");
    refuses("void f(int); void @f(long);", "conflicting types for 'f'");
    refuses("void f(void); kernel void k() { @f(); }", "function 'f' is called but never defined");
    refuses("extern constant int x; int f(void) { return @x; }",
            "variable 'x' is used but never defined");
}

TEST(declarations_make_sense)
{
    refuses("kernel int @k() {}", "kernel must have void return type");
    refuses("kernel void k(bool @b) {}", "'bool' cannot be used as the type of a kernel parameter");
    refuses("void f(int a) { f(@); }", "too few arguments to function call, expected 1, have 0");
    refuses("void f(void) { f(@1); }", "too many arguments to function call, expected 0, have 1");
    refuses("struct s { struct s @x; };", "field has incomplete type 'struct s'");
    refuses_body("int @a[];", "variable has incomplete type 'int[]'");
    refuses_body("int a@[2][];", "array has incomplete element type 'int[]'");
    refuses_body("int a[@-1];", "array has a negative size");
    refuses_body("int a[@2.0f];",
                 "integer constant expression must have integer type, not 'float'");
    refuses_body("int a[2] = @1;", "array initializer must be an initializer list");
    refuses_body("int a[2] = {[@2] = 1};", "array designator index must be from 0 to 1");
    refuses_body("S t = {@[0] = 1};", "array designator cannot initialize type 'S'");
    refuses_body("S t = {.@b = 1};", "no member named 'b' in 'S'");
    refuses("kernel __attribute__((reqd_work_group_size(@0, 1, 1))) void k() {}",
            "work-group size must be from 1 to 2147483647");
    refuses("@_Static_assert(1 > 2, \"order\");", "static assertion failed: \"order\"");
}

TEST(statements_stand_in_their_places)
{
    refuses_body("@break;", "'break' statement not in loop or switch statement");
    refuses_body("switch (i) { @continue; }", "'continue' statement not in loop statement");
    refuses_body("@case 1:;", "'case' statement not in switch statement");
    refuses_body("switch (i) { case -1: case @0xffffffff:; }", "duplicate case value '-1'");
    refuses_body("switch (i) { default: @default:; }", "multiple default labels in one switch");
    refuses_body("switch (i) { case @i:; }", "expression is not an integer constant expression");
    refuses_body("switch (@f) {}", "switch requires expression of integer type ('float' invalid)");
    refuses_body("@return 1;", "void function 'k' should not return a value");
    refuses("int f(void) { @return; }", "non-void function 'f' should return a value");
    refuses_body("i = 1@  f = 2;", "expected ';' after expression");
    refuses_body("i = (1 + 2@;", "expected ')'");
    refuses_body("i = @;", "expected expression");
    refuses_body("if (i) @int x;", "expected expression");
    refuses("void f(void) { {}@", "expected '}'");
}
