#include "base/code.h"

#include "base/posix.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_BYTES = 1 << 28 };

#if defined(__x86_64__)
#define MACHINE EM_X86_64
#elif defined(__aarch64__)
#define MACHINE EM_AARCH64
#else
#define MACHINE EM_NONE
#endif

typedef struct {
    const char *bytes;
    size_t count;
    Elf64_Ehdr header;
} elf_file;

static bool holds(const elf_file *file, uint64_t offset, uint64_t bytes)
{
    return offset <= file->count && bytes <= file->count - offset;
}

/* The section headers come last, so a file that was cut short lacks them. */
static bool read_header(elf_file *file)
{
    Elf64_Ehdr *h = &file->header;
    if (!holds(file, 0, sizeof *h)) return false;
    memcpy(h, file->bytes, sizeof *h);
    return memcmp(h->e_ident, ELFMAG, SELFMAG) == 0 && h->e_ident[EI_CLASS] == ELFCLASS64 &&
           h->e_type == ET_DYN && h->e_machine == MACHINE && h->e_phentsize == sizeof(Elf64_Phdr) &&
           holds(file, h->e_phoff, h->e_phnum * sizeof(Elf64_Phdr)) &&
           holds(file, h->e_shoff, (uint64_t)h->e_shnum * h->e_shentsize);
}

static Elf64_Phdr segment_of(const elf_file *file, size_t which)
{
    Elf64_Phdr segment;
    memcpy(&segment, file->bytes + file->header.e_phoff + which * sizeof segment, sizeof segment);
    return segment;
}

static bool needs_linking(const elf_file *file, Elf64_Phdr dynamic)
{
    for (uint64_t at = 0; at + sizeof(Elf64_Dyn) <= dynamic.p_filesz; at += sizeof(Elf64_Dyn)) {
        Elf64_Dyn item;
        memcpy(&item, file->bytes + dynamic.p_offset + at, sizeof item);
        bool is_size =
            item.d_tag == DT_RELASZ || item.d_tag == DT_RELSZ || item.d_tag == DT_PLTRELSZ;
        if (item.d_tag == DT_NEEDED || (is_size && item.d_un.d_val)) return true;
    }
    return false;
}

/* The memory that the segments span, or 0 if the file will not do. */
static size_t measure(const elf_file *file)
{
    uint64_t span = 0, entry = file->header.e_entry;
    bool has_entry = false;
    for (size_t i = 0; i < file->header.e_phnum; i++) {
        Elf64_Phdr s = segment_of(file, i);
        if (s.p_type != PT_LOAD && s.p_type != PT_DYNAMIC) continue;
        if (!holds(file, s.p_offset, s.p_filesz) || s.p_filesz > s.p_memsz ||
            s.p_vaddr > MOST_BYTES || s.p_memsz > MOST_BYTES ||
            (s.p_type == PT_DYNAMIC && needs_linking(file, s)))
            return 0;
        has_entry |= (s.p_flags & PF_X) && entry > 0 && entry - s.p_vaddr < s.p_filesz;
        if (s.p_vaddr + s.p_memsz > span) span = s.p_vaddr + s.p_memsz;
    }
    return has_entry ? span : 0;
}

fr_error *fr__code_load(const void *image, size_t image_bytes, fr_code *code)
{
    *code = (fr_code){0};
    elf_file file = {.bytes = image, .count = image_bytes};
    size_t bytes = read_header(&file) ? measure(&file) : 0;
    if (!bytes)
        return fr__error(FR_ERROR_COMPILE,
                         "the output is not self-contained code for this processor");
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return fr__no_memory();
    for (size_t i = 0; i < file.header.e_phnum; i++) {
        Elf64_Phdr s = segment_of(&file, i);
        if (s.p_type == PT_LOAD) memcpy(memory + s.p_vaddr, file.bytes + s.p_offset, s.p_filesz);
    }
    __builtin___clear_cache(memory, memory + bytes);
    *code = (fr_code){memory, memory + file.header.e_entry, bytes};
    if (mprotect(memory, bytes, PROT_READ | PROT_EXEC) == 0) return NULL;
    fr_error *error = fr__file_error(errno, "execute", "generated code");
    fr__code_free(code);
    return error;
}

void fr__code_free(fr_code *code)
{
    if (code->memory) munmap(code->memory, code->bytes);
    *code = (fr_code){0};
}
