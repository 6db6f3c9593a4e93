/* The options that describe a new filter, which build and plan share. */
#pragma once

#include "options.h"

#include <bloomgate.h>

extern bg_options new_filter;
extern const option_group size_option_group, kind_option_group;
