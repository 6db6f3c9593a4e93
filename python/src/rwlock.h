/* Who may use a filter: any readers, or one writer.
 *
 * The GIL guards this state, and is itself enough for a call that keeps it, so such a call only
 * checks that nobody is at work without the GIL. No Python code runs between rwlock_hold and
 * rwlock_release, so a thread never waits for itself. */
#pragma once

#include <stdbool.h>

typedef enum use { READING, WRITING } use;

typedef struct rwlock {
    int holders; /* the number of readers, or -1 for a writer */
    unsigned next_ticket, serving;
    unsigned forks; /* as counted when those threads came */
} rwlock;

static inline bool rwlock_is_free(const rwlock *lock, use purpose) {
    return purpose == WRITING ? lock->holders == 0 : lock->holders >= 0;
}

/* Returns once the filter is free and earlier callers have been served, which lasts for as long as
 * the caller keeps the GIL. False if this process was forked from under a writer. */
bool rwlock_wait(rwlock *lock, use purpose);

/* Follows rwlock_wait, and makes the turn last while the GIL is released. */
static inline void rwlock_hold(rwlock *lock, use purpose) {
    lock->holders += purpose == WRITING ? -1 : 1;
}

static inline void rwlock_release(rwlock *lock) { lock->holders += lock->holders < 0 ? 1 : -1; }

/* Call once, so that a forked child does not wait for its parent's threads. */
void count_forks(void);
