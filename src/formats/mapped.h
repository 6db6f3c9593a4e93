/* Verifying a mapped file of our own, which sharers may change at any time after it was opened. */
#pragma once

#include "formats/header.h"

/* Call once the filter has borrowed its tables from its mapping. `stored` are their checksums. If
 * `lazily`, the stretches are verified as lookups reach them. */
bg_status bg_watch_mapping(bg_filter *filter, const bg_header *head, bg_key stored, bool lazily);
