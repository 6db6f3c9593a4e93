/* A table of blocks that threads or processes add to at once, with no lock. Its data is aligned to
 * eight bytes. */
#pragma once

#include "kinds/kind.h"

/* Looks each key up, if `found` is not NULL, and adds it, if `adding`. Among all who add a key, at
 * most one finds it absent. */
void bg_probe_atomically(bg_blocks blocks, bg_hashes keys, bool adding, bool *found);

/* The same for one key, in the table of bg_filter.state. */
bg_digest_lookup bg_look_up_atomically;
bg_digest_test_and_add bg_test_and_add_atomically;
