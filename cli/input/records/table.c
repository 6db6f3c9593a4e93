#include "table.h"

static void keep_wanted_cell(void *context, size_t index, bg_key cell) {
    column_reader *self = context;
    if (index == 0)
        self->filled = self->text.size = 0;
    if (cell.size)
        self->filled = index + 1;
    for (size_t part = 0; part < self->format->column_count; part++) {
        if (index != self->format->columns[part])
            continue;
        self->cells[part].start = self->text.size;
        self->cells[part].size = cell.size;
        self->no_memory |= !buffer_append(&self->text, cell.data, cell.size);
    }
}

static void start_reader(column_reader *self, const table_format *format) {
    *self = (column_reader){.format = format};
    row_reader_init(&self->rows, format->style, keep_wanted_cell, self);
}

static void free_reader(column_reader *self) {
    row_reader_free(&self->rows);
    buffer_free(&self->text);
}

void table_free(table *self) {
    free_reader(&self->reader);
    buffer_free(&self->format.header);
}

static bool add_row(chunk *into, const table_format *format, const column_reader *reader,
                    bg_key row, bool keep_empty) {
    bg_key content = without_ending(slice_without_bom(row));
    if (format->width > 1 && slice_equals(content, slice_of(&format->header)))
        return true; /* files that were joined repeat it */
    bool blank = reader->filled == 0 || slice_trim(content).size == 0;
    size_t count = blank ? 0 : format->column_count;
    bg_key parts[INPUT_MAX_PARTS];
    for (size_t i = 0; i < count; i++) {
        if (reader->rows.cells <= format->columns[i])
            return chunk_refuse(into, row, "the row has no column %zu, only %zu",
                                format->columns[i] + 1, reader->rows.cells);
        parts[i] = (bg_key){reader->text.data + reader->cells[i].start, reader->cells[i].size};
    }
    if (format->width && reader->filled > format->width && !blank)
        return chunk_refuse(into, row,
                            "the row has %zu cells and the header only %zu, so the column is in "
                            "doubt; put a cell that holds the separator in quotes",
                            reader->filled, format->width);
    return chunk_add_value(into, parts, count, blank, row, keep_empty);
}

/* Only a row of one line can be skipped. A longer one may have swallowed good rows. */
static bool refuse_malformed(chunk *into, bg_key row) {
    const char *reason =
        "a quoted cell does not end at its closing quote; write a quote inside one as \"\"";
    return first_line(row, into->terminator).size == row.size
               ? chunk_refuse(into, row, "%s", reason)
               : chunk_fail(into, row.data, "%s", reason);
}

/* Passes over the row at the start of `rest`. False if it has not ended, or has failed. */
static bool read_row(chunk *into, const table_format *format, column_reader *reader, bg_key *rest,
                     bool keep_empty) {
    if (format->commented && is_comment(*rest)) {
        *rest = slice_after(*rest, first_line(*rest, into->terminator).size);
        return true;
    }
    bg_key row;
    row_status status = row_read(&reader->rows, *rest, into->terminator, &row);
    if (row.size > INPUT_MAX_RECORD)
        return chunk_fail(into, row.data, TOO_LONG "; is a quote never closed?");
    if (status == ROW_NO_MEMORY || reader->no_memory)
        return chunk_fail(into, NULL, NO_MEMORY);
    if (status == ROW_OPEN)
        return false;
    if (!(status == ROW_MALFORMED ? refuse_malformed(into, row)
                                  : add_row(into, format, reader, row, keep_empty)))
        return false;
    *rest = slice_after(*rest, row.size);
    return true;
}

/* Reads from `start` on, and shortens the text to what it has read. */
static void read_rows(chunk *into, const table_format *format, column_reader *reader,
                      const char *start, bool keep_empty) {
    bg_key rest = slice_between(start, slice_end(into->text));
    while (rest.size && read_row(into, format, reader, &rest, keep_empty))
        ;
    into->text = slice_between(into->text.data, rest.data);
    into->lines = chunk_count_lines(into, rest.data);
    into->split = true;
}

void table_cut(table *self, const input_options *options, chunk *into, bool ended) {
    const char *start = into->text.data, *end = slice_end(into->text);
    if (!self->found) {
        start = table_find_format(&self->format, options, into, ended);
        if (!start) {
            into->text.size = 0;
            return;
        }
        start_reader(&self->reader, &self->format);
        self->found = true;
    } else if (self->reader.rows.size == 0 && !memchr(start, '"', into->text.size)) {
        return;
    }
    read_rows(into, &self->format, &self->reader, start, options->keep_empty);
    if (ended && slice_end(into->text) < end && !into->failure[0])
        chunk_fail(into, slice_end(into->text), "a quote is never closed");
}

void table_split(const table *self, const input_options *options, chunk *into) {
    column_reader reader;
    start_reader(&reader, &self->format);
    read_rows(into, &self->format, &reader, into->text.data, options->keep_empty);
    free_reader(&reader);
}
