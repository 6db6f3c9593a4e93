/* From the sizes that a user gives to a plan of tables. */
#pragma once

#include "core/filter.h"

bool bg_has_size(const bg_options *options);

/* Refuses sizes that are out of range, contradict each other or do not suit the kind. */
bg_status bg_check_sizes(const bg_kind *kind, const bg_options *options);

/* The rate in the options, or else the default for the filter's key type. */
double bg_wanted_rate(const bg_filter *filter, const bg_options *options);

/* Sets the filter's capacity, rate and hash width, and plans its tables. */
bg_status bg_size_filter(bg_filter *filter, const bg_options *options);
