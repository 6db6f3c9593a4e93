/* Pieces of arithmetic that the kinds' accuracy models share. */
#pragma once

#include "core/filter.h"

/* The chance that an absent key's whole hash equals that of one of `keys` keys. */
double bg_collision_rate(const bg_filter *filter, double keys);

/* The chance that a given one of `cells` cells is hit by `throws` uniform throws. */
double bg_hit_chance(double cells, double throws);

/* The inverse: how many throws leave `hit` of `cells` cells hit. */
double bg_throws_for(double cells, double hit);

/* The same as an estimate of what a table holds: NaN once every cell is hit. */
double bg_estimate_throws(double cells, double hit);

/* The variance of the number of cells hit. */
double bg_hit_variance(double cells, double throws);

/* Whether `hit` cells are more than `throws` throws can explain, by seven standard deviations. */
bool bg_exceeds_throws(double cells, double hit, double throws);

/* The least n in 1..limit for which `enough` holds, or 0 if none does. `enough` must hold for
 * every n above one for which it holds. A good guess makes it quicker. */
uint64_t bg_least(bool (*enough)(void *context, uint64_t n), void *context, uint64_t guess,
                  uint64_t limit);

/* The failure for a plan that would pass BG_MAX_BYTES. */
static inline bg_status bg_fail_too_large(void) {
    return bg_fail(BG_INVALID, "the filter would pass the limit of 64 TiB");
}
