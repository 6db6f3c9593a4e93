/* Threads and the locks between them. The system's own objects lie inside these structs, which
 * must not move while they are in use. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct bg_thread {
    void (*run)(void *context);
    void *context;
    uint64_t system[18];
} bg_thread;

/* Calls thread->run(thread->context) on a new thread, or returns false if none can be had. */
bool bg_os_start_thread(bg_thread *thread);
void bg_os_join_thread(bg_thread *thread);

/* The cores that this process may use: at least 1. */
unsigned bg_os_core_count(void);

void bg_os_yield(void);
void bg_os_sleep(unsigned microseconds);

/* For use within one call: a fork does not wait for it. */
typedef struct bg_mutex {
    uint64_t system[8];
} bg_mutex;

void bg_mutex_init(bg_mutex *mutex);
void bg_mutex_destroy(bg_mutex *mutex);
void bg_mutex_lock(bg_mutex *mutex);
bool bg_mutex_try_lock(bg_mutex *mutex);
void bg_mutex_unlock(bg_mutex *mutex);

/* One mutex for the library's few global lists. It needs no set-up, and a fork waits for it. Open
 * and close no file while it is held. */
void bg_os_lock_globals(void);
void bg_os_unlock_globals(void);

/* Many readers or one writer. A fork waits until it is free, so a child never sees half a change.
 * For that reason, while one is held, do not take, initialise or destroy another. */
typedef struct bg_rwlock {
    uint64_t system[28];
} bg_rwlock;

void bg_rwlock_init(bg_rwlock *lock);
void bg_rwlock_destroy(bg_rwlock *lock);
void bg_rwlock_lock(bg_rwlock *lock, bool writing);
void bg_rwlock_unlock(bg_rwlock *lock, bool writing);

/* Is greater in a forked child than it was in the parent, and otherwise stays the same. */
unsigned bg_os_fork_count(void);
