/* Turns rows of a column into a bg_batch, leaving out the nulls. It needs no GIL. */
#pragma once

#include "column.h"

typedef struct reader {
    const column *chunk; /* it only moves forward */
    size_t limit;        /* the most rows in one read */
    void *keys;          /* NULL if the library takes the column as it stands */
    size_t *places;      /* each key's row; NULL if no row can be null */
    size_t *entries;     /* each key's row in its dictionary */
    uint8_t *text;
} reader;

static inline bool needs_reading(const column *chunks, size_t chunk_count) {
    return chunk_count > 1 || !is_direct(chunks);
}

/* False for want of memory. Close the reader in either case. */
bool open_reader(reader *self, const column *chunks, size_t chunk_count, size_t limit);
void close_reader(reader *self);

/* False if the column is malformed. */
bool read_batch(reader *self, rows wanted, bg_batch *keys);

/* Moves the answers to the last batch out to their rows, and gives the other rows zeros. */
void spread_answers(const reader *self, rows wanted, size_t count, char *answers, size_t size);
