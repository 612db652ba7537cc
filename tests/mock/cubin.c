#include "cubin.h"

#include <elf.h>
#include <string.h>

/* A kernel's attributes are records in the section .nv.info.NAME, as `cuobjdump -elf` shows. */
enum { FORMAT_SIZED = 4, ATTRIBUTE_MAX_THREADS = 0x05, ATTRIBUTE_PARAMETER = 0x17 };

/* For sm_90, the section of a kernel's shared memory counts the driver's own. */
enum { RESERVED_SHARED_BYTES = 1024 };

typedef struct {
    uint8_t format, attribute;
    uint16_t size; /* Of the value that follows, in the sized format. */
} record;

typedef struct {
    uint32_t index;
    uint16_t ordinal, offset;
    uint32_t flags; /* The top 14 bits are its size. */
} parameter_value;

static void read_attributes(const char *at, const char *end, cubin_kernel *kernel)
{
    while (at < end) {
        record head;
        memcpy(&head, at, sizeof head);
        at += sizeof head;
        if (head.format != FORMAT_SIZED) continue;
        if (head.attribute == ATTRIBUTE_MAX_THREADS)
            memcpy(&kernel->max_group_size, at, sizeof kernel->max_group_size);
        if (head.attribute == ATTRIBUTE_PARAMETER) {
            parameter_value parameter;
            memcpy(&parameter, at, sizeof parameter);
            MOCK_REQUIRE(parameter.ordinal < MOCK_MAX_PARAMETERS &&
                         parameter.offset + (parameter.flags >> 18) <= 4096);
            kernel->parameter_sizes[parameter.ordinal] = (uint16_t)(parameter.flags >> 18);
            kernel->parameter_count++;
        }
        at += head.size;
    }
}

static Elf64_Shdr section_at(const char *image, const Elf64_Ehdr *header, size_t index)
{
    Elf64_Shdr section;
    memcpy(&section, image + header->e_shoff + index * sizeof section, sizeof section);
    return section;
}

size_t cubin_bytes(const void *image)
{
    if (strncmp(image, ELFMAG, SELFMAG) != 0) return 0;
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    return header.e_machine == EM_CUDA ? header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr) : 0;
}

static bool is_section_of(const char *section, const char *prefix, const char *kernel)
{
    size_t length = strlen(prefix);
    return strncmp(section, prefix, length) == 0 && strcmp(section + length, kernel) == 0;
}

bool cubin_read(const void *image, const char *name, cubin_kernel *kernel)
{
    const char *bytes = image;
    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    const char *names = bytes + section_at(bytes, &header, header.e_shstrndx).sh_offset;
    bool is_found = false;
    *kernel = (cubin_kernel){0};
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section = section_at(bytes, &header, i);
        if (is_section_of(names + section.sh_name, ".nv.shared.", name))
            kernel->shared_bytes = (unsigned)section.sh_size - RESERVED_SHARED_BYTES;
        if (!is_section_of(names + section.sh_name, ".nv.info.", name)) continue;
        const char *start = bytes + section.sh_offset;
        read_attributes(start, start + section.sh_size, kernel);
        is_found = true;
    }
    return is_found;
}
