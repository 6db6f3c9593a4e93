/* Whole-table work for the kinds whose tables are plain bits. */
#pragma once

#include "core/filter.h"

/* bg_kind's unite and intersect, as OR and AND over every table. */
bg_status bg_unite_bits(bg_filter *filter, const bg_filter *other);
bg_status bg_intersect_bits(bg_filter *filter, const bg_filter *other);
