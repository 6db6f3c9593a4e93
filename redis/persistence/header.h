/* The first chunk in a dump of one of our kinds. */
#pragma once

#include "values/value.h"

enum { HEADER_BYTES = 72 };

typedef struct header {
    uint64_t body_size;
    bool is_file; /* "bgf:SIZE", which gives only the size */
    counters counters;
    clock_reading clock;
} header;

void write_header(header fields, uint8_t bytes[HEADER_BYTES]);

/* Also reads "bgf:SIZE", which stands before a file that was built offline. False if the bytes are
 * neither. */
bool read_header(bg_key bytes, header *found);
