/* Splitting text into lines, in two steps that each run almost without branches. */
#include "chunk.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BLOCK = 64, STRETCH = 4096, GROUP = 4 };

/* A bit for each of 16 bytes that equals `wanted`. */
static inline uint64_t match_16(const char *bytes, char wanted) {
#ifdef __SSE2__
    __m128i loaded = _mm_loadu_si128((const __m128i *)bytes);
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(loaded, _mm_set1_epi8(wanted)));
#else
    typedef unsigned char byte_vector __attribute__((vector_size(16)));
    typedef uint64_t word_vector __attribute__((vector_size(16)));
    const byte_vector bit = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint64_t sum_bytes = 0x0101010101010101;
    byte_vector loaded;
    memcpy(&loaded, bytes, sizeof loaded);
    word_vector bits = (word_vector)((byte_vector)(loaded == (unsigned char)wanted) & bit);
    return bits[0] * sum_bytes >> 56 | bits[1] * sum_bytes >> 56 << 8;
#endif
}

static size_t find_terminators(const char *text, size_t size, char terminator,
                               uint16_t offsets[STRETCH + GROUP]) {
    size_t count = 0, at = 0;
    for (; at + BLOCK <= size; at += BLOCK) {
        const char *block = text + at;
        uint64_t mask = match_16(block, terminator) | match_16(block + 16, terminator) << 16 |
                        match_16(block + 32, terminator) << 32 |
                        match_16(block + 48, terminator) << 48;
        /* Whole groups, needed or not: a loop that ran once a match would be mispredicted. */
        do {
#pragma GCC unroll 4
            for (int i = 0; i < GROUP; i++) {
                offsets[count] = (uint16_t)(at + (size_t)__builtin_ctzll(mask | 1ULL << 63));
                count += mask != 0;
                mask &= mask - 1;
            }
        } while (mask);
    }
    for (; at < size; at++)
        if (text[at] == terminator)
            offsets[count++] = (uint16_t)at;
    return count;
}

void chunk_split_lines(chunk *self, bool keep_empty) {
    const char *start = self->text.data, *end = slice_end(self->text);
    const bool crlf_possible = self->terminator == '\n';
    const char *added_terminator = self->terminator_added ? end - 1 : NULL;
    uint16_t offsets[STRETCH + GROUP];

    for (const char *stretch = start; stretch < end;) {
        size_t size = end - stretch < STRETCH ? (size_t)(end - stretch) : STRETCH;
        size_t lines = find_terminators(stretch, size, self->terminator, offsets);
        if (lines && stretch + offsets[0] - start > INPUT_MAX_RECORD) {
            chunk_fail(self, start, TOO_LONG);
            return;
        }
        if (!chunk_reserve(self, lines))
            return;
        key_list list = self->found;
        for (size_t i = 0; i < lines; i++) {
            const char *stop = stretch + offsets[i];
            bg_key key = slice_between(start, stop);
            if (*start == '\xEF')
                key = slice_without_bom(key);
            if (key.size && stop[-1] == '\r' && crlf_possible && stop != added_terminator)
                key.size--;
            list.keys[list.count] = key;
            list.records[list.count] = slice_between(start, stop + 1);
            list.count += key.size || keep_empty;
            start = stop + 1;
        }
        self->found.count = list.count;
        self->lines += lines;
        stretch += size;
    }
}
