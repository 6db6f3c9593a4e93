/* CSV, TSV and semicolon files: finding the header, and taking one column. */
#pragma once

#include "input/chunk.h"
#include "row.h"

typedef struct table_format {
    row_style style;
    size_t column;  /* from 0 */
    size_t width;   /* cells in the header, or 0 if there is none */
    bool commented; /* the file opens with # lines, so later ones are comments too */
    buffer header;  /* without mark or ending */
} table_format;

/* Picks the wanted cell from rows. */
typedef struct column_reader {
    row_reader rows;
    size_t column;
    buffer value;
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

/* Works the format out from the chunk's text, and gives the chunk its header. Returns where the
 * rows start, or NULL if it needs more text or has failed the chunk. */
const char *table_find_format(table_format *format, const char *column, chunk *start, bool ended);
