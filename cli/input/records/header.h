/* Works out a table's separator, header and columns from its first rows. */
#pragma once

#include "input/chunk.h"
#include "row.h"

typedef struct table_format {
    row_style style;
    size_t columns[INPUT_MAX_PARTS], column_count; /* of the key, from 0 */
    size_t width;                                  /* cells in the header, or 0 if there is none */
    bool commented; /* the file opens with # lines, so later ones are comments too */
    buffer header;  /* without mark or ending */
} table_format;

/* Works the format out from the chunk's text, and gives the chunk its header. Returns where the
 * rows start, or NULL if it needs more text or has failed the chunk. */
const char *table_find_format(table_format *format, const input_options *options, chunk *start,
                              bool ended);
