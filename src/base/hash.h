/* A quick 64-bit hash. It finds damage and spreads keys; users of it compare keys in full. */
#ifndef FR_BASE_HASH_H
#define FR_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A bijection of each argument, so a change to any one word always changes the hash. */
static inline uint64_t fr__hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return hash ^ (hash >> 32);
}

static inline uint64_t fr__hash_bytes(uint64_t seed, const void *bytes, size_t count)
{
    const unsigned char *at = bytes;
    uint64_t hash = fr__hash_word(seed, count), word = 0;
    /* Four chains side by side, since each multiplication waits for the one before. */
    if (count >= 4 * sizeof(uint64_t[4])) {
        uint64_t chains[4] = {0}, words[4];
        for (; count >= sizeof words; at += sizeof words, count -= sizeof words) {
            memcpy(words, at, sizeof words);
            for (int i = 0; i < 4; i++)
                chains[i] = fr__hash_word(chains[i] + 1, words[i]);
        }
        for (int i = 0; i < 4; i++)
            hash = fr__hash_word(hash, chains[i]);
    }
    for (; count >= sizeof word; at += sizeof word, count -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = fr__hash_word(hash, word);
    }
    word = 0;
    if (count) memcpy(&word, at, count);
    return fr__hash_word(hash, word);
}

#endif
