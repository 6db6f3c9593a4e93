/* Who may use a filter: any readers, or one writer.
 *
 * The GIL guards this state, and is itself enough for a call that keeps it, so such a call only
 * checks that nobody is at work without the GIL. No Python code runs between begin_turn and
 * end_turn, so a thread never waits for itself. */
#pragma once

#include <stdbool.h>

typedef enum use { READING, WRITING } use;

typedef struct turns {
    int at_work; /* the number of readers, or -1 for a writer */
    unsigned next_ticket, serving;
    unsigned forks; /* as counted when those threads came */
} turns;

static inline bool is_free_for(const turns *state, use purpose) {
    return purpose == WRITING ? state->at_work == 0 : state->at_work >= 0;
}

/* Returns once the filter is free and earlier callers have been served, which lasts for as long as
 * the caller keeps the GIL. False if this process was forked from under a writer. */
bool wait_for_turn(turns *state, use purpose);

/* Follows wait_for_turn, and makes the turn last while the GIL is released. */
static inline void begin_turn(turns *state, use purpose) {
    state->at_work += purpose == WRITING ? -1 : 1;
}

static inline void end_turn(turns *state) { state->at_work += state->at_work < 0 ? 1 : -1; }

/* Call once, so that a forked child does not wait for its parent's threads. */
void count_forks(void);
