/* From a typed value to the hashes of what a column would store for it. */
#pragma once

#include "foreign/parquet/schema.h"

enum { BG_MAX_FORMS = 2 };

typedef struct bg_forms {
    uint64_t *hashes; /* with room for BG_MAX_FORMS more */
    size_t count;
    bool has_unknown; /* some value has too many forms to try, so no filter can rule it out */
} bg_forms;

/* BG_UNSUPPORTED if the column's values cannot be typed. */
bg_status bg_check_column(const bg_column *column);

bg_status bg_hash_value(const bg_column *column, bg_key text, bg_forms *forms);
