#include "parts.h"

#include "row.h"

typedef struct cells {
    buffer text;
    size_t ends[INPUT_MAX_PARTS];
    bool no_memory;
} cells;

static void keep_cell(void *context, size_t index, bg_key cell) {
    cells *self = context;
    if (index == 0)
        self->text.size = 0;
    if (index < INPUT_MAX_PARTS) {
        self->no_memory |= !buffer_append(&self->text, cell.data, cell.size);
        self->ends[index] = self->text.size;
    }
}

/* The number of cells, or 0 if the line is not one row. */
static size_t read_cells(cells *into, bg_key line, char separator) {
    row_reader reader;
    row_reader_init(&reader, (row_style){separator}, keep_cell, into);
    bg_key row;
    bool is_row = row_read(&reader, line, '\n', &row) == ROW_COMPLETE && row.size == line.size;
    row_reader_free(&reader);
    return is_row && !into->no_memory && reader.cells <= INPUT_MAX_PARTS ? reader.cells : 0;
}

/* A tab that gives the right number of cells, or else the only separator that does; or NUL. */
static char choose_separator(cells *scratch, bg_key line, size_t parts) {
    char chosen = '\0';
    for (const char *each = ROW_SEPARATORS; *each && chosen != '\t'; each++) {
        if (read_cells(scratch, line, *each) != parts)
            continue;
        if (chosen)
            return '\0';
        chosen = *each;
    }
    return chosen;
}

static bool add_parts(chunk *self, cells *found, bg_key line, bg_key record, size_t parts,
                      char separator) {
    if (!separator)
        separator = choose_separator(found, line, parts);
    size_t count = separator ? read_cells(found, line, separator) : 0;
    if (count == 0 && parts == 0)
        return chunk_fail(self, record.data, "the key is not one row of at most %d cells",
                          INPUT_MAX_PARTS);
    if (parts && count != parts)
        return chunk_fail(self, record.data,
                          "the key needs %zu parts, written as a row such as eu,ann; if a part "
                          "holds a separator, put it in quotes and give --separator",
                          parts);
    bg_key values[INPUT_MAX_PARTS];
    for (size_t i = 0, start = 0; i < count; start = found->ends[i++])
        values[i] = (bg_key){found->text.data + start, found->ends[i] - start};
    return chunk_add_value(self, values, count, false, record, true);
}

void split_into_parts(chunk *self, size_t parts, char separator) {
    key_list keys = chunk_refine(self);
    buffer line = {0};
    cells found = {0};
    for (size_t i = 0; i < keys.count; i++) {
        line.size = 0;
        bool copied = (buffer_append(&line, keys.keys[i].data, keys.keys[i].size) &&
                       buffer_append(&line, "\n", 1)) ||
                      chunk_fail(self, NULL, NO_MEMORY);
        if (!copied || !add_parts(self, &found, slice_of(&line), keys.records[i], parts, separator))
            break;
    }
    buffer_free(&line);
    buffer_free(&found.text);
}
