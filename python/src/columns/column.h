/* A NumPy or Arrow array, described so that it can be read in place and without the GIL. */
#pragma once

#include "errors.h"

typedef enum encoding {
    SIGNED, /* integers of `width` bytes */
    UNSIGNED,
    FIXED_BYTES,  /* `width` bytes each */
    PADDED_BYTES, /* the same, less any NULs at the end */
    PADDED_TEXT,  /* the same in UCS-4 */
    OFFSETS,      /* integers that mark where each key starts in buffers[0] */
    VIEWS,        /* Arrow's 16 bytes: a short key itself, or a longer one's place in `buffers` */
    UUIDS,        /* this and the next three are spelled as text */
    DATES,        /* 32-bit days since 1970 */
    TIMES,        /* 64-bit units of 10**-scale seconds since 1970 */
    DECIMALS,     /* integers of `width` bytes, in units of 10**-scale */
    NULLS
} encoding;

typedef struct column {
    encoding encoding;
    size_t first_row, length; /* a chunk starts where the one before it ends */
    const uint8_t *values;
    ptrdiff_t stride;
    size_t width;
    int scale;
    bool is_utc;
    const uint8_t *validity; /* a bit a row, from bit `first_bit` on; NULL if no row is null */
    size_t first_bit;
    const void *const *buffers;
    const int64_t *buffer_sizes; /* VIEWS only */
    size_t buffer_count;
    const struct column *dictionary; /* if given, `values` are its row numbers */
} column;

/* Rows to read: `count` of them from `start` on, or those in `list` if there is one. */
typedef struct rows {
    size_t start, count;
    const size_t *list;
} rows;

static inline size_t end_row(const column *chunk) { return chunk->first_row + chunk->length; }

static inline bool is_present(const column *chunk, size_t row) {
    size_t bit = chunk->first_bit + row;
    return chunk->encoding != NULLS &&
           (!chunk->validity || chunk->validity[bit / 8] >> bit % 8 & 1);
}

static inline encoding encoding_of_keys(const column *source) {
    return (source->dictionary ? source->dictionary : source)->encoding;
}

static inline bg_key_form form_of(const column *source) {
    encoding keys = encoding_of_keys(source);
    return keys == SIGNED || keys == UNSIGNED ? BG_INTEGER_KEYS : BG_BYTE_KEYS;
}

/* The most bytes of text that read_keys writes for one row. */
size_t text_size(const column *source);

/* Writes the rows' keys, as uint64_t or bg_key. Keys that are not in the column as they stand go to
 * *text, which moves past them. False if the column is malformed. */
bool read_keys(const column *source, rows wanted, void *keys, uint8_t **text);

/* The library's view of rows that need no reading: see is_direct. */
bg_batch direct_batch(const column *source, rows wanted);

/* Whether the library can take the column as it stands. */
bool is_direct(const column *source);
