#include "row.h"

static int is_never_space(unsigned char byte) {
    (void)byte;
    return 0;
}

static int is_blank(unsigned char byte) { return byte == ' '; }

static void on_field(void *data, size_t size, void *context) {
    row_reader *self = context;
    self->on_cell(self->context, self->cells++, (bg_key){data ? data : "", size});
}

static void on_row_end(int byte, void *context) {
    (void)byte;
    ((row_reader *)context)->endings++;
}

static void start_parser(row_reader *self) {
    csv_init(&self->parser, CSV_STRICT);
    /* libcsv tests for the separator first, so a table without one gets a byte that UTF-8 lacks. */
    csv_set_delim(&self->parser, self->style.separator ? self->style.separator : 0xFF);
    csv_set_space_func(&self->parser, self->style.padded ? is_blank : is_never_space);
}

void row_reader_init(row_reader *self, row_style style, cell_callback *on_cell, void *context) {
    *self = (row_reader){.style = style, .on_cell = on_cell, .context = context};
    start_parser(self);
}

void row_reader_free(row_reader *self) { csv_free(&self->parser); }

static void restart_parser(row_reader *self) {
    row_reader_free(self);
    start_parser(self);
}

/* Strict parsing keeps a stray quote from swallowing the rows after it. One inside a cell that is
 * not quoted, as in 5" disk, can do no such harm and is let through. */
static row_status feed(row_reader *self, bg_key bytes) {
    struct csv_parser *parser = &self->parser;
    /* libcsv grows a cell's buffer by this step, so a fixed one would take quadratic time. */
    csv_set_blk_size(parser, self->size + bytes.size);
    for (;;) {
        size_t used = csv_parse(parser, bytes.data, bytes.size, on_field, on_row_end, self);
        if (used == bytes.size && self->endings == 0)
            return ROW_OPEN;
        if (used == bytes.size) /* to libcsv a lone CR ends a row, and another may have begun */
            return self->endings == 1 && !parser->quoted ? ROW_COMPLETE : ROW_MALFORMED;
        if (csv_error(parser) != CSV_EPARSE)
            return ROW_NO_MEMORY;
        if (parser->quoted)
            return ROW_MALFORMED;
        bytes = slice_after(bytes, used);
        csv_set_opts(parser, 0);
        bytes = slice_after(bytes, csv_parse(parser, bytes.data, 1, on_field, on_row_end, self));
        csv_set_opts(parser, CSV_STRICT);
    }
}

/* Most rows need no parser, and this is several times as fast. With `unquote` it gives up at a cell
 * that starts with a quote and is more than "text". */
static bool split_simple(row_reader *self, bg_key line, bool unquote) {
    const char *start = line.data, *end = slice_end(line), *stop;
    char separator = self->style.separator;
    self->cells = 0;
    do {
        bg_key cell;
        if (unquote && start < end && *start == '"') {
            stop = memchr(start + 1, '"', (size_t)(end - start - 1));
            if (!stop || (stop + 1 < end && (!separator || stop[1] != separator)))
                return false;
            cell = slice_between(start + 1, stop++);
        } else {
            stop = separator ? memchr(start, separator, (size_t)(end - start)) : NULL;
            stop = stop ? stop : end;
            cell = slice_between(start, stop);
        }
        self->on_cell(self->context, self->cells++, self->style.padded ? slice_trim(cell) : cell);
        start = stop + 1;
    } while (stop < end);
    return true;
}

static row_status read_first_line(row_reader *self, bg_key line) {
    bool needs_parser = self->style.padded && memchr(line.data, '"', line.size);
    if (!needs_parser && split_simple(self, without_ending(line), true))
        return ROW_COMPLETE;
    self->cells = self->endings = 0;
    row_status status = feed(self, line);
    /* Many programs that write other separators never quote, so a cell may start "like" this. */
    if (status != ROW_MALFORMED || strchr(",;", self->style.separator))
        return status;
    restart_parser(self);
    split_simple(self, without_ending(line), false);
    return ROW_COMPLETE;
}

row_status row_read(row_reader *self, bg_key text, char terminator, bg_key *row) {
    row_status status = ROW_OPEN;
    while (status == ROW_OPEN && self->size < text.size) {
        bg_key line = first_line(slice_after(text, self->size), terminator);
        status = self->size ? feed(self, line) : read_first_line(self, slice_without_bom(line));
        self->size += line.size;
    }
    *row = (bg_key){text.data, self->size};
    if (status == ROW_MALFORMED)
        restart_parser(self);
    if (status != ROW_OPEN)
        self->size = 0;
    return status;
}
