/* The short cuts for one key. */
#pragma once

#include "core/filter.h"

/* Sets the filter's state and its calls on one key. Call it again when the tables move, and when
 * the forms of key that it holds change. No other thread may be using the filter. */
void bg_choose_single_calls(bg_filter *filter);

/* The part of that which other threads' lookups may overlap, for when a file becomes verified. */
void bg_choose_single_lookups(bg_filter *filter);
