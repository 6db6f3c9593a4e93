/* A NumPy or Arrow array, described so that it can be read in place and without the GIL. */
#pragma once

#include "operation.h"

typedef enum encoding {
    SIGNED, /* integers of `width` bytes */
    UNSIGNED,
    FIXED_BYTES,  /* `width` bytes each */
    PADDED_BYTES, /* the same, less any NULs at the end */
    PADDED_TEXT,  /* the same in UCS-4 */
    OFFSETS,      /* integers that mark where each key starts in buffers[0] */
    VIEWS,        /* Arrow's 16 bytes: a short key itself, or a longer one's place in `buffers` */
    NULLS
} encoding;

typedef struct column {
    encoding encoding;
    size_t first_row, length; /* a chunk starts where the one before it ends */
    const uint8_t *values;
    ptrdiff_t stride;
    size_t width;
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

static inline encoding encoding_of_keys(const column *source) {
    return (source->dictionary ? source->dictionary : source)->encoding;
}

static inline bg_key_form form_of(const column *source) {
    encoding keys = encoding_of_keys(source);
    return keys == SIGNED || keys == UNSIGNED ? BG_INTEGER_KEYS : BG_BYTE_KEYS;
}

/* Writes the rows' keys as a run wants them. PADDED_TEXT needs `width` bytes of `text` a row.
 * False if the column is malformed. */
bool read_keys(const column *source, rows wanted, void *keys, uint8_t *text);
