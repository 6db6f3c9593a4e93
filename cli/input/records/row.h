/* Reading the cells of one CSV row, through libcsv. */
#pragma once

#include "input/buffer.h"

#include <csv.h>

/* Those that are recognised, the likeliest first: a cell often holds a comma, and rarely a tab. */
#define ROW_SEPARATORS "\t;,|"

typedef struct row_style {
    char separator; /* NUL for a table of one column */
    bool padded;    /* spaces around a cell are no part of it */
} row_style;

/* `cell` lasts until the callback returns. A row may start over, at index 0. */
typedef void cell_callback(void *context, size_t index, bg_key cell);

typedef struct row_reader {
    row_style style;
    cell_callback *on_cell;
    void *context;
    size_t cells; /* in the row so far */
    size_t size;  /* how much of an unfinished row has been read */
    unsigned endings;
    struct csv_parser parser;
} row_reader;

typedef enum row_status { ROW_COMPLETE, ROW_OPEN, ROW_MALFORMED, ROW_NO_MEMORY } row_status;

void row_reader_init(row_reader *self, row_style style, cell_callback *on_cell, void *context);
void row_reader_free(row_reader *self);

/* Reads the row at the start of `text`, which is whole lines. After ROW_OPEN, call it again with
 * the same text and more. After ROW_MALFORMED it starts afresh. */
row_status row_read(row_reader *self, bg_key text, char terminator, bg_key *row);

/* The first line of `text`, with its terminator. */
static inline bg_key first_line(bg_key text, char terminator) {
    return slice_between(text.data, (const char *)memchr(text.data, terminator, text.size) + 1);
}

/* Whether `text` starts with a line that looks like a comment. A cell such as #fff does not. */
static inline bool is_comment(bg_key text) {
    text = slice_without_bom(text);
    return text.size > 1 && slice_starts_with(text, "#") &&
           strchr("# \r\n", ((const char *)text.data)[1]);
}
