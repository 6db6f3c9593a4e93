/* dedupe --count, --repeated and --unique, which can print only once the input has ended. */
#pragma once

#include "history.h"

typedef struct occurrence_options {
    bool shows_counts, only_repeated, only_unique;
} occurrence_options;

typedef struct line_totals {
    uint64_t read, printed;
} line_totals;

/* `past` only digests the keys. */
line_totals print_occurrences(const input_options *input, const history *past,
                              occurrence_options options, uint64_t memory);
