/* CSV and its like: taking the key's columns from each row. */
#pragma once

#include "header.h"

/* Picks the wanted cells from rows. */
typedef struct column_reader {
    row_reader rows;
    const table_format *format;
    buffer text; /* of those cells */
    struct {
        size_t start, size;
    } cells[INPUT_MAX_PARTS];
    size_t filled; /* cells of the latest row, up to its last that is not empty */
    bool no_memory;
} column_reader;

typedef struct table {
    bool found;
    table_format format;
    column_reader reader; /* keeps its place in a row that has not ended */
} table;

/* Shortens the chunk's text to whole rows, perhaps none. Only parsing can tell where quoted rows
 * end, so this also finds their keys. One worker at a time. */
void table_cut(table *self, const input_options *options, chunk *into, bool ended);

/* Finds the keys of a chunk that table_cut left unsplit. Any number of workers at once. */
void table_split(const table *self, const input_options *options, chunk *into);

void table_free(table *self);
