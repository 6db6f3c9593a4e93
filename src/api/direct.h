/* Choosing the way by which one key, or a few, goes straight from its digest to the kind. */
#pragma once

#include "core/filter.h"

/* Sets filter->direct. Call it again whenever the tables move. */
void bg_set_direct(bg_filter *filter);
