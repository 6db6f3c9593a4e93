#pragma once

#include "probe/hash.h"

/* Hashes byte keys on all threads, then adds the hashes. False, with nothing done, if the batch
 * cannot go this way or there is no memory for it. */
bool bg_add_prehashed(bg_filter *filter, bg_batch batch, bool *seen, bg_status *status);
