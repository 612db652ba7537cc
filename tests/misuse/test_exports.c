/* The rows against the dynamic symbol table of the library that is loaded. */
#include "misuse/call.h"
#include "support/scratch.h"
#include "support/test.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

/* Gives the number of functions that the table defines. */
static size_t check_symbols(const char *image, const ElfW(Shdr) * table, const char *names)
{
    const ElfW(Sym) *symbols = (const void *)(image + table->sh_offset);
    size_t functions = 0;
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        if (symbols[i].st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbols[i].st_info) == STB_LOCAL)
            continue;
        const char *name = names + symbols[i].st_name;
        CHECK_THAT(row_named(name), "%s is exported, and needs a row in tests/misuse", name);
        functions++;
    }
    return functions;
}

TEST(every_export_has_a_row)
{
    Dl_info library;
    REQUIRE(dladdr(fr_version(), &library));
    size_t bytes, functions = 0, rows;
    char *image = scratch_read(library.dli_fname, &bytes);
    REQUIRE(image);
    const ElfW(Ehdr) *header = (const void *)image;
    const ElfW(Shdr) *sections = (const void *)(image + header->e_shoff);
    for (const ElfW(Shdr) *section = sections; section < sections + header->e_shnum; section++)
        if (section->sh_type == SHT_DYNSYM)
            functions +=
                check_symbols(image, section, image + sections[section->sh_link].sh_offset);
    free(image);
    all_rows(&rows);
    CHECK_THAT(functions == rows, "%zu functions are exported, and %zu have rows", functions, rows);
    printf("%zu functions\n", functions);
}
