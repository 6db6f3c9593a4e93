/* The states that release 0.1.0 wrote, whose runs are LMDB files. */
#pragma once

#include "store.h"

/* If the folder has such a state, rewrites it in today's form. A crash leaves one or the other. The
 * caller has the folder to itself, and afterwards removes the files that end in "mdb". */
bg_status bg_migrate_legacy_state(const char *folder);
