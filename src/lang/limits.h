/* What a source may hold. Past one of these it is refused, with FR_ERROR_LIMIT. */
#ifndef FR_LANG_LIMITS_H
#define FR_LANG_LIMITS_H

enum {
    FR_MAX_SOURCE_BYTES = 4 << 20, /* With its defines and each inclusion of a file. */
    FR_MAX_INCLUDE_DEPTH = 64,
    FR_MAX_EXPANDED_TOKENS = 1 << 21, /* That macros make or pass on, in all. */
    FR_MAX_NESTING = 256, /* Of conditionals, macro calls, brackets, statements, types or calls. */
    FR_MAX_LITERAL_BYTES = 512,           /* Of a number or a character, which macros may repeat. */
    FR_MAX_TREE_DEPTH = 4096,             /* Of an expression, as in a + b + c + ... */
    FR_MAX_TREE_BYTES = 256 << 20,        /* Of memory that the parsed source takes. */
    FR_MAX_TRANSLATION_BYTES = 512 << 20, /* Of memory for tokens, tree and all else. */
    FR_MAX_TYPE_BYTES = 1 << 30,
    FR_MAX_INSTRUCTIONS = 1 << 18,   /* Of a kernel, with its functions inlined. */
    FR_MAX_PRIVATE_BYTES = 64 << 10, /* Of an item's arrays and structs. */
    FR_MAX_CONSTANT_BYTES = 1 << 20, /* Of a source's constant variables. */
    FR_MAX_LOG_BYTES = 1 << 20,      /* Of the values that one launch gives to printf. */
    FR_MAX_PRINTED_BYTES = 64 << 20, /* Of their text. Past it or the last, output is cut. */
    FR_MAX_FORMAT_BYTES = 4096,      /* Of printf's format, or of a string that it prints. */
    FR_MAX_PRINTED_VALUES = 128,     /* Of one printf. */
    FR_MAX_FIELD_WIDTH = 1024,       /* Of a conversion's width or precision. */
};

#endif
