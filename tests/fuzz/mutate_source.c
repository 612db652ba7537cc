/* Mutations for the kernel language that tend to leave a source valid. Changes to single bytes
 * alone would seldom get past the parser. */
#include "fuzz/fuzz.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* libFuzzer's own mutations. Without libFuzzer, nothing here is called. */
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

/* Each list's items are separated by spaces. In a pattern, @ is the text that it replaces, $ a word
 * of the source, ` a type, # a number, and ' a space. */
static const char types[] =
    "bool char uchar short ushort int uint long ulong float double half size_t void char2 uchar16 "
    "short3 ushort8 int2 int4 uint3 uint16 long2 ulong4 float2 float3 float4 float8 double2";
static const char numbers[] =
    "0 1 2 3 4 7 8 16 31 32 33 63 64 255 1024 65536 (-1) 0x7fffffff 0x80000000 0xffffffffu "
    "(-0x7fffffff-1) 0x100000000 0x4000000000000000 0x7fffffffffffffff (-0x7fffffffffffffff-1) "
    "0xffffffffffffffff 0.5f 1e38f 1e308 (-0.0) NAN INFINITY get_local_id(0) get_global_id(1)";
static const char operators[] = "+ - * / % << >> & | ^ && || < <= > == != , = += -= /= %= <<= >>=";
static const char qualifiers[] = "global local constant private const volatile static";
static const char expressions[] =
    "(`)@ (`)(@) -@ ~@ !@ (@++) (--@) (*@) (&@) @[$] @[#] (@+$) (@-#) (@*#) (@/#) (#/@) (@%$) "
    "(@%#) "
    "(@<<#) (@>>$) (@&#) (@|$) (@<$) (@==#) (@&&$) ($||@) ($?@:$) (@?$:#) (#?$:@) ($,@) (@=$) @.x "
    "@.hi @.$ @->$ sizeof(@) (`){@} (`[2]){@,$} (*(`*)&@) (*(global'`*)@) ((local'`*)@) as_`(@) "
    "convert_`(@) convert_`_sat(@) convert_`_rtp(@) min(@,$) clamp(@,#,#) abs(@) select(@,$,$) "
    "vload3(#,@) atomic_add(@,$) sub_group_broadcast(@,#) sub_group_any(@) $(@) $ #";
static const char statements[] =
    "{@} if($)@ if($<#){@}else{@} if(#)@ while($--)@ do{@}while($); for(;;){@} @@ @break; @return; "
    "@continue; @if($)break; @if($)return; @if($)continue; for(int'i=0;i<#;i++){@} "
    "for(`'j=#;j>$;j-=#)@ switch($){case'#:@default:;} @case'#:; @barrier(1); @`'v=$; @`'w[#]={$}; "
    "@local'`'s[#]; @__typeof__($)'z=$; @$=$; @$[$]=$; @*$=#; @$+=#; @printf(\"%d\",$); ;";

typedef struct {
    const char *start;
    size_t length;
} span;

typedef struct {
    const char *text; /* Followed by a NUL. */
    unsigned seed;
} source;

static size_t below(source *s, size_t count)
{
    return (size_t)rand_r(&s->seed) % count;
}

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool is_in_operator(char letter)
{
    return letter && strchr("+-*/%<>&|^=!", letter);
}

static bool is_in_item(char letter)
{
    return letter && letter != ' ';
}

static bool is_in_statement(char letter)
{
    return letter && !strchr(";{}", letter);
}

/* A run of such letters, anywhere in the text. It is empty if none comes after the place chosen. */
static span any_run(source *s, const char *text, bool (*belongs)(char))
{
    const char *start = text + below(s, strlen(text) + 1);
    while (*start && !belongs(*start))
        start++;
    const char *end = start;
    while (belongs(*end))
        end++;
    while (start > text && belongs(start[-1]))
        start--;
    return (span){start, (size_t)(end - start)};
}

static span any_item(source *s, const char *list)
{
    return any_run(s, list, is_in_item);
}

static bool is_listed(span word, const char *list)
{
    const char *at = memmem(list, strlen(list), word.start, word.length);
    return word.length > 2 && at && (at == list || at[-1] == ' ') && !is_in_item(at[word.length]);
}

/* Takes in the subscripts and arguments that follow a word. */
static span with_suffixes(span word)
{
    int depth = 0;
    for (char next; (next = word.start[word.length]); word.length++) {
        if (depth == 0 && next != '(' && next != '[') break;
        depth += (next == '(' || next == '[') - (next == ')' || next == ']');
    }
    return word;
}

/* What is most likely to be a variable. */
static span any_name(source *s)
{
    span name = any_run(s, s->text, is_in_word);
    for (int tries = 0; tries < 8 && name.length > 2; tries++)
        name = any_run(s, s->text, is_in_word);
    return below(s, 2) ? name : with_suffixes(name);
}

static span any_statement(source *s)
{
    span statement = any_run(s, s->text, is_in_statement);
    statement.length += statement.start[statement.length] == ';';
    return statement;
}

static void write_pattern(source *s, span pattern, span old, FILE *out)
{
    for (const char *at = pattern.start; at < pattern.start + pattern.length; at++) {
        span piece = *at == '@'    ? old
                     : *at == '$'  ? any_name(s)
                     : *at == '`'  ? any_item(s, types)
                     : *at == '#'  ? any_item(s, numbers)
                     : *at == '\'' ? (span){" ", 1}
                                   : (span){at, 1};
        fwrite(piece.start, 1, piece.length, out);
    }
}

/* Chooses some text, and a pattern for what replaces it. */
static span choose(source *s, span *old)
{
    size_t kind = below(s, 8);
    if (kind < 2) {
        *old = any_statement(s);
        return any_item(s, statements);
    }
    if (kind == 2) {
        *old = any_run(s, s->text, is_in_operator);
        return any_item(s, operators);
    }
    *old = kind < 5 ? any_name(s) : any_run(s, s->text, is_in_word);
    if (is_listed(*old, types)) return any_item(s, types);
    if (is_listed(*old, qualifiers)) return any_item(s, qualifiers);
    if (isdigit((unsigned char)*old->start) && below(s, 2)) return any_item(s, numbers);
    *old = with_suffixes(*old);
    return any_item(s, expressions);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    if (seed % 4 == 0) return LLVMFuzzerMutate(data, size, most);
    char *text = copy_of(data, size), *changed = NULL;
    source s = {text, seed};
    span old, pattern = choose(&s, &old);
    size_t length = 0;
    FILE *out = open_memstream(&changed, &length);
    EXPECT(out);
    fwrite(text, 1, (size_t)(old.start - text), out);
    write_pattern(&s, pattern, old, out);
    fputs(old.start + old.length, out);
    fclose(out);
    if (length <= most) memcpy(data, changed, size = length);
    free(changed);
    free(text);
    return size;
}
