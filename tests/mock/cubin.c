#include "cubin.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

/* A kernel's attributes are records in the section .nv.info.NAME, as `cuobjdump -elf` shows. */
#define SECTION_PREFIX ".nv.info."
enum { FORMAT_SIZED = 4, ATTRIBUTE_MAX_THREADS = 0x05, ATTRIBUTE_PARAMETER = 0x17 };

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

bool cubin_read(const void *image, cubin_kernel *kernel)
{
    const char *bytes = image;
    if (strncmp(bytes, ELFMAG, SELFMAG) != 0) return false;
    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    if (header.e_machine != EM_CUDA) return false;
    const char *names = bytes + section_at(bytes, &header, header.e_shstrndx).sh_offset;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section = section_at(bytes, &header, i);
        const char *name = names + section.sh_name;
        if (strncmp(name, SECTION_PREFIX, strlen(SECTION_PREFIX)) != 0) continue;
        snprintf(kernel->name, sizeof kernel->name, "%s", name + strlen(SECTION_PREFIX));
        const char *start = bytes + section.sh_offset;
        read_attributes(start, start + section.sh_size, kernel);
        return true;
    }
    return false;
}
