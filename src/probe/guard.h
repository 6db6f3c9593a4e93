/* The capacity guard: noticing that a filter holds more keys than its rate allows. */
#pragma once

#include "probe/job.h"

/* Starts the guard afresh, for a filter that has just been made, opened or cleared. */
void bg_reset_guard(bg_filter *filter);

static inline bool bg_is_guarded(const bg_filter *filter) { return filter->guard.is_on; }

/* As bg_run_job, for the adds of a guarded filter. */
bg_status bg_run_guarded(const bg_job *job);

/* Takes note of keys that were added: the new ones if the guard counts those, and otherwise all. */
bg_status bg_check_guard(bg_filter *filter);
static inline bg_status bg_note_added(bg_filter *filter, size_t keys) {
    filter->guard.countdown -= (int64_t)keys;
    return bg_likely(filter->guard.countdown >= 0) ? BG_OK : bg_check_guard(filter);
}

/* bg_check_capacity, on a filter that is finished and verified. */
bg_status bg_check_load(const bg_filter *filter);
