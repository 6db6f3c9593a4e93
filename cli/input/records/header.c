#include "header.h"

#include <strings.h>

enum {
    MAX_TITLE_LINES = 1000,
    MAX_TITLE_BYTES = 1 << 20,
    SAMPLE_ROWS = 50 /* to tell the separator of a table without a header */
};

/* One row, as it reads with one separator. */
typedef struct trial {
    const char *separators; /* to try */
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
    self.cells = row_read(&reader, text, terminator, &self.row) == ROW_COMPLETE ? reader.cells : 0;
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
    const char *tried_to[sizeof ROW_SEPARATORS] = {text.data, text.data, text.data, text.data};
    bg_key rest = text;
    for (int lines = 0; rest.size; rest = after_line(rest, terminator)) {
        trial best = {0};
        for (size_t i = 0; wanted.separators[i]; i++) {
            bool alone = (const char *)rest.data < tried_to[i];
            trial tried = try_row(wanted, wanted.separators[i],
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
        (trial){header.separators, header.name, .any_case = true, .least_filled = header.filled},
        &exhausted);
    return rival.matches ? rival.row.data : NULL;
}

static bool is_number(const char *column) { return strspn(column, "0123456789") == strlen(column); }

static bg_key trimmed(const char *name) { return slice_trim((bg_key){name, strlen(name)}); }

static bool fail_unknown(chunk *start, const char *name) {
    return chunk_fail(start, NULL, "no row in the first %d lines has a column named '%s'%s",
                      MAX_TITLE_LINES, name,
                      strchr(name, ',') ? "; for a key of several columns, repeat --column" : "");
}

/* A row that is one cell only because it was read with the wrong separator. */
static bool is_several_columns(trial header, char terminator) {
    for (const char *each = header.separators; *each && header.cells == 1; each++)
        if (try_row(header, *each, header.row, terminator).cells > 1)
            return true;
    return false;
}

static bool find_column(trial header, const char *name, chunk *start, size_t *column) {
    trial wanted = {.name = trimmed(name)};
    trial found = try_row(wanted, header.separator, header.row, start->terminator);
    wanted.any_case = true;
    if (!found.matches)
        found = try_row(wanted, header.separator, header.row, start->terminator);
    *column = found.column;
    if (found.matches > 1)
        return chunk_fail(start, header.row.data,
                          "%zu columns are named '%s'; give a number instead", found.matches, name);
    return found.matches ||
           chunk_fail(start, header.row.data, "the header has no column named '%s'", name);
}

static bool check_header(trial header, const char *name, chunk *start) {
    if (is_several_columns(header, start->terminator))
        return chunk_fail(start, header.row.data,
                          "'%s' is the whole header, not one column; for a key of several columns, "
                          "repeat --column",
                          name);
    const char *rival = find_rival(start, header);
    return !rival ||
           chunk_fail(start, rival,
                      "this row has '%s' in another case and a later row has it exactly, so the "
                      "header is in doubt; spell the name as the header does, or give a number",
                      name);
}

/* The header is the first row that has `name`. It must have the other names too. */
static const char *find_by_name(table_format *format, text_list columns, trial wanted,
                                const char *name, chunk *start, bool ended) {
    trial header = find_header(start->text, start->terminator, wanted, &ended);
    wanted.any_case = true;
    if (!header.matches && ended)
        header = find_header(start->text, start->terminator, wanted, &ended);
    if (!header.matches && ended)
        fail_unknown(start, name);
    if (!header.matches || !check_header(header, name, start))
        return NULL;
    for (size_t i = 0; i < columns.count; i++)
        if (!is_number(columns.items[i]) &&
            !find_column(header, columns.items[i], start, &format->columns[i]))
            return NULL;
    bg_key names = without_ending(slice_without_bom(header.row));
    if (!buffer_append(&format->header, names.data, names.size)) {
        chunk_fail(start, NULL, NO_MEMORY);
        return NULL;
    }
    for (bg_key rest = start->text; rest.data <= header.row.data;
         rest = after_line(rest, start->terminator))
        format->commented |= is_comment(rest);
    format->style = style_of(header.row, (char)(header.cells > 1 ? header.separator : '\0'));
    format->width = header.cells;
    start->batch.header = header.row;
    return slice_end(header.row);
}

/* ---- By number ------------------------------------------------------------------------------- */

/* How one separator splits the first rows. */
typedef struct sample {
    char separator;
    size_t split_rows, rows, cells;
    bool looks_like_prose; /* the rows differ in their number of cells, or a space follows each */
} sample;

static sample take_sample(bg_key text, char separator, char terminator) {
    sample found = {separator,
                    .looks_like_prose = style_of(first_line(text, terminator), separator).padded};
    for (size_t tries = 0, width = 0; tries < SAMPLE_ROWS && text.size; tries++) {
        trial tried = try_row((trial){0}, separator, text, terminator);
        text = slice_after(text, tried.row.size);
        if (without_ending(tried.row).size == 0)
            continue;
        found.looks_like_prose |= width && tried.cells != width;
        width = tried.cells;
        found.rows++;
        found.split_rows += tried.cells > 1;
        found.cells += tried.cells;
    }
    return found;
}

/* The separator that splits the most rows wins. In a tie a tab wins, and otherwise the one that
 * gives the most cells. Cells often hold bars, so a bar must split most rows, and wins a tie only
 * against what looks like prose. */
static bool is_likelier(sample next, sample best) {
    bool is_bar = next.separator == '|';
    if (next.split_rows == 0 || (is_bar && 2 * next.split_rows <= next.rows))
        return false;
    if (next.split_rows != best.split_rows)
        return next.split_rows > best.split_rows;
    return best.separator != '\t' &&
           (is_bar ? best.looks_like_prose && !next.looks_like_prose : next.cells > best.cells);
}

static char guess_separator(bg_key text, char terminator) {
    sample best = {0};
    for (const char *each = ROW_SEPARATORS; *each; each++) {
        sample next = take_sample(text, *each, terminator);
        best = is_likelier(next, best) ? next : best;
    }
    return best.separator;
}

static const char *find_by_number(table_format *format, char separator, chunk *start) {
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
    if (!separator)
        separator = guess_separator(rest, start->terminator);
    format->style = style_of(first_line(rest, start->terminator), separator);
    return rest.data;
}

const char *table_find_format(table_format *format, const input_options *options, chunk *start,
                              bool ended) {
    const char *name = NULL, given[] = {options->separator, '\0'};
    format->column_count = options->columns.count;
    for (size_t i = 0; i < options->columns.count; i++) {
        const char *column = options->columns.items[i];
        if (is_number(column))
            format->columns[i] = strtoul(column, NULL, 10) - 1;
        else if (!name)
            name = column;
    }
    if (!name)
        return find_by_number(format, options->separator, start);
    if (ended && without_ending(slice_without_bom(start->text)).size == 0)
        return NULL;
    trial wanted = {options->separator ? given : ROW_SEPARATORS, trimmed(name)};
    return find_by_name(format, options->columns, wanted, name, start, ended);
}
