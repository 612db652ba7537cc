/* PoCL does not say how much private memory a kernel has. But its binaries hold each form as a
 * shared library, after the name of that file, and there each function begins by making its frame.
 */
#include "backend/opencl/pocl.h"

#include <elf.h>

/* Saving six registers and aligning the stack come first. */
enum { PROLOGUE_BYTES = 48 };

typedef struct {
    const char *start;
    size_t length;
} span;

static bool read_at(span from, uint64_t offset, void *to, size_t count)
{
    if (offset > from.length || count > from.length - offset) return false;
    memcpy(to, from.start + offset, count);
    return true;
}

/* What is left from the first `text` on; nothing, if it is absent. */
static span skip_to(span all, const char *text)
{
    const char *found = all.length ? memmem(all.start, all.length, text, strlen(text)) : NULL;
    return found ? (span){found, all.length - (size_t)(found - all.start)} : (span){0};
}

static uint64_t frame_bytes(span library, uint64_t offset, uint64_t function_bytes)
{
    static const char subtract[] = "\x48\x81\xec";     /* sub $imm32, %rsp */
    static const char load[] = "\x48\xb8";             /* movabs $imm64, %rax */
    static const char subtract_rax[] = "\x48\x29\xc4"; /* sub %rax, %rsp */
    char code[PROLOGUE_BYTES + 16] = "";
    if (!read_at(library, offset, code,
                 function_bytes < sizeof code ? function_bytes : sizeof code))
        return 0;
    for (const char *at = code; at < code + PROLOGUE_BYTES; at++) {
        uint64_t bytes = 0;
        if (memcmp(at, subtract, 3) == 0) memcpy(&bytes, at + 3, sizeof(uint32_t));
        if (memcmp(at, load, 2) == 0 && memcmp(at + 10, subtract_rax, 3) == 0)
            memcpy(&bytes, at + 2, sizeof bytes);
        if (bytes) return bytes;
    }
    return 0;
}

static bool read_section(span library, const Elf64_Ehdr *head, size_t index, Elf64_Shdr *section)
{
    return index < head->e_shnum &&
           read_at(library, head->e_shoff + index * sizeof *section, section, sizeof *section);
}

/* The exported functions are alternatives. The others may all call one another. */
static uint64_t add_up_frames(span library, const Elf64_Ehdr *head, const Elf64_Shdr *table)
{
    uint64_t largest_entry = 0, callees = 0;
    Elf64_Sym symbol;
    Elf64_Shdr code;
    for (uint64_t at = 0;
         at < table->sh_size && read_at(library, table->sh_offset + at, &symbol, sizeof symbol);
         at += sizeof symbol) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
            !read_section(library, head, symbol.st_shndx, &code))
            continue;
        uint64_t bytes =
            frame_bytes(library, code.sh_offset + symbol.st_value - code.sh_addr, symbol.st_size);
        if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL)
            callees += bytes;
        else if (largest_entry < bytes)
            largest_entry = bytes;
    }
    return largest_entry + callees;
}

bool fr__pocl_has_form(const fr_text *binary, fr_pocl_form form)
{
    char path[sizeof form.text + 2];
    snprintf(path, sizeof path, "/%s/", form.text);
    return skip_to(skip_to((span){binary->data, binary->length}, path), ELFMAG).length > 0;
}

uint64_t fr__pocl_stack_bytes(const fr_text *binary, const char *entry, fr_pocl_form form)
{
    char path[512];
    snprintf(path, sizeof path, "/%s/%s/", entry, form.text);
    span library = skip_to(skip_to((span){binary->data, binary->length}, path), ELFMAG);
    Elf64_Ehdr head;
    Elf64_Shdr section;
    if (!read_at(library, 0, &head, sizeof head) || head.e_machine != EM_X86_64) return 0;
    for (size_t i = 0; read_section(library, &head, i, &section); i++)
        if (section.sh_type == SHT_SYMTAB) return add_up_frames(library, &head, &section);
    return 0;
}
