/* Working out a table's separator, header and column from its first rows. */
#include "table.h"

#include <strings.h>

enum {
    MAX_TITLE_LINES = 1000,
    MAX_TITLE_BYTES = 1 << 20,
    SAMPLE_ROWS = 50 /* to tell the separator of a table without a header */
};

/* The likeliest first: a cell often holds a comma, and hardly ever a tab. */
static const char separators[] = {'\t', ';', ','};

/* One row, as it reads with one separator. */
typedef struct trial {
    bg_key name;
    bool any_case;
    size_t least_filled; /* a row with fewer cells that are not empty is no match */
    char separator;
    bg_key row;
    size_t cells; /* 0 if it is no row */
    size_t filled, matches, column;
    bool matched_comment;
} trial;

static void look_at_cell(void *context, size_t index, bg_key cell) {
    trial *self = context;
    cell = slice_trim(cell);
    /* Some lists name their columns in the last line of a comment. */
    bool comment = index == 0 && slice_starts_with(cell, "#") && !slice_equals(cell, self->name);
    if (comment)
        cell = slice_trim(slice_after(cell, 1));
    if (index == 0)
        self->matches = self->filled = 0;
    self->filled += cell.size > 0;
    if (self->name.size && cell.size == self->name.size &&
        (self->any_case ? strncasecmp(cell.data, self->name.data, cell.size)
                        : memcmp(cell.data, self->name.data, cell.size)) == 0) {
        self->matches++;
        self->column = index;
        self->matched_comment = comment;
    }
}

static trial try_row(trial self, char separator, bg_key text, char terminator) {
    row_reader reader;
    row_reader_init(&reader, (row_style){separator, .padded = true}, look_at_cell, &self);
    self.separator = separator;
    self.cells = row_read(&reader, text, terminator, &self.row) == ROW_WHOLE ? reader.cells : 0;
    if (self.cells == 0 || self.filled < self.least_filled ||
        (self.cells == 1 && self.matched_comment))
        self.matches = 0;
    row_reader_free(&reader);
    return self;
}

/* Spaces belong to a cell, unless the first row shows one after every separator. */
static row_style style_of(bg_key row, char separator) {
    size_t count = 0, padded = 0;
    bool quoted = false;
    for (const char *byte = row.data; separator && byte + 1 < slice_end(row); byte++) {
        quoted ^= *byte == '"';
        count += !quoted && *byte == separator;
        padded += !quoted && *byte == separator && byte[1] == ' ';
    }
    return (row_style){separator, .padded = count > 0 && padded == count};
}

static bg_key after_line(bg_key text, char terminator) {
    return slice_after(text, first_line(text, terminator).size);
}

/* ---- By name --------------------------------------------------------------------------------- */

/* The first row with the name in it. `exhausted` says that more text would not help. */
static trial find_header(bg_key text, char terminator, trial wanted, bool *exhausted) {
    /* A line inside a row that was tried is tried alone, or open quotes would take quadratic time.
     */
    const char *tried_to[sizeof separators] = {text.data, text.data, text.data};
    bg_key rest = text;
    for (int lines = 0; rest.size; rest = after_line(rest, terminator)) {
        trial best = {0};
        for (size_t i = 0; i < sizeof separators; i++) {
            bool alone = (const char *)rest.data < tried_to[i];
            trial tried = try_row(wanted, separators[i],
                                  alone ? first_line(rest, terminator) : rest, terminator);
            if (!alone)
                tried_to[i] = slice_end(tried.row);
            if (tried.matches && tried.cells > best.cells)
                best = tried;
        }
        if (best.matches)
            return best;
        if (++lines == MAX_TITLE_LINES || text.size - rest.size > MAX_TITLE_BYTES) {
            *exhausted = true;
            break;
        }
    }
    return wanted;
}

/* Under the header `Word,Count`, a row `word,7` is data. Only a row with fewer cells is surely a
 * title. Returns such a rival to the header, or NULL. */
static const char *find_rival(const chunk *start, trial header) {
    bool exhausted;
    trial rival = find_header(
        slice_between(start->text.data, header.row.data), start->terminator,
        (trial){.name = header.name, .any_case = true, .least_filled = header.filled}, &exhausted);
    return rival.matches ? rival.row.data : NULL;
}

static const char *find_by_name(table_format *format, const char *name, chunk *start, bool ended) {
    trial wanted = {.name = slice_trim((bg_key){name, strlen(name)})};
    trial header = find_header(start->text, start->terminator, wanted, &ended);
    wanted.any_case = true;
    if (!header.matches && ended)
        header = find_header(start->text, start->terminator, wanted, &ended);
    if (!header.matches) {
        if (ended)
            chunk_fail(start, NULL, "no row in the first %d lines has a column named '%s'",
                       MAX_TITLE_LINES, name);
        return NULL;
    }
    bg_key names = without_ending(slice_without_bom(header.row));
    const char *rival = find_rival(start, header);
    if (rival)
        chunk_fail(
            start, rival,
            "this row has '%s' in another case and a later row has it exactly, so the header "
            "is in doubt; spell the name as the header does, or give a number",
            name);
    else if (header.matches > 1)
        chunk_fail(start, header.row.data, "%zu columns are named '%s'; give a number instead",
                   header.matches, name);
    else if (!buffer_append(&format->header, names.data, names.size))
        chunk_fail(start, NULL, NO_MEMORY);
    if (start->failure[0])
        return NULL;
    for (bg_key rest = start->text; rest.data <= header.row.data;
         rest = after_line(rest, start->terminator))
        format->commented |= is_comment(rest);
    format->style = style_of(header.row, (char)(header.cells > 1 ? header.separator : '\0'));
    format->column = header.column;
    format->width = header.cells;
    start->batch.header = header.row;
    return slice_end(header.row);
}

/* ---- By number ------------------------------------------------------------------------------- */

/* The separator that splits the most rows. Of those that tie, a tab, or else the one that gives the
 * most cells. */
static char guess_separator(bg_key text, char terminator) {
    char best = '\0';
    size_t best_rows = 0, best_cells = 0;
    for (size_t i = 0; i < sizeof separators; i++) {
        size_t rows = 0, cells = 0;
        bg_key rest = text;
        for (int sampled = 0; sampled < SAMPLE_ROWS && rest.size; sampled++) {
            trial tried = try_row((trial){0}, separators[i], rest, terminator);
            rows += tried.cells > 1;
            cells += tried.cells;
            rest = slice_after(rest, tried.row.size);
        }
        if (rows > best_rows || (rows && rows == best_rows && best != '\t' && cells > best_cells)) {
            best = separators[i];
            best_rows = rows;
            best_cells = cells;
        }
    }
    return best;
}

static const char *find_by_number(table_format *format, const char *number, chunk *start) {
    bg_key rest = start->text;
    for (; rest.size; rest = after_line(rest, start->terminator)) {
        bg_key line = without_ending(slice_without_bom(first_line(rest, start->terminator)));
        bool excel_hint = line.size == strlen("sep=;") && slice_starts_with(line, "sep=");
        format->commented |= is_comment(rest);
        if (line.size && !excel_hint && !is_comment(rest))
            break;
    }
    if (rest.size == 0) {
        if (start->text.size > MAX_TITLE_BYTES)
            chunk_fail(start, NULL, "the first MiB holds no row");
        return NULL;
    }
    format->style =
        style_of(first_line(rest, start->terminator), guess_separator(rest, start->terminator));
    format->column = strtoul(number, NULL, 10) - 1;
    return rest.data;
}

const char *table_find_format(table_format *format, const char *column, chunk *start, bool ended) {
    if (strspn(column, "0123456789") == strlen(column))
        return find_by_number(format, column, start);
    bool empty = without_ending(slice_without_bom(start->text)).size == 0;
    return empty && ended ? NULL : find_by_name(format, column, start, ended);
}
