/* Adding one big batch to a table of blocks from several threads. */
#pragma once

#include "probe/hash.h"

/* Returns false, with nothing added, if the filter does not suit this or scratch cannot be had. */
bool bg_add_in_regions(bg_filter *filter, bg_batch batch, unsigned parts);
