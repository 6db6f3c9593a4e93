/* Turns rows of a column into a run of keys, leaving out the nulls. It needs no GIL. */
#pragma once

#include "column.h"

typedef struct reader {
    const column *chunk; /* it only moves forward */
    size_t limit;        /* the most rows in one read */
    void *keys;          /* NULL if the column is a run as it stands */
    size_t *places;      /* each key's row; NULL if no row can be null */
    size_t *entries;     /* each key's row in its dictionary */
    uint8_t *text;
} reader;

/* Whether the library can take the column as it stands. */
bool is_run(const column *chunks, size_t chunk_count);

/* False for want of memory. Close the reader in either case. */
bool open_reader(reader *self, const column *chunks, size_t chunk_count, size_t limit);
void close_reader(reader *self);

/* False if the column is malformed. */
bool read_run(reader *self, rows wanted, run *keys);

/* Moves the answers to the last run out to their rows, and gives the other rows zeros. */
void spread_answers(const reader *self, rows wanted, run keys, char *answers, size_t size);
