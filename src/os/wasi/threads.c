/* WASI has one thread and no fork, so no lock ever waits. */
#include "os/threads.h"

#include <unistd.h>

bool bg_os_start_thread(bg_thread *thread) { return (void)thread, false; }
void bg_os_join_thread(bg_thread *thread) { (void)thread; }
unsigned bg_os_core_count(void) { return 1; }
void bg_os_yield(void) {}
void bg_os_sleep(unsigned microseconds) { usleep(microseconds); }

void bg_mutex_init(bg_mutex *mutex) { (void)mutex; }
void bg_mutex_destroy(bg_mutex *mutex) { (void)mutex; }
void bg_mutex_lock(bg_mutex *mutex) { (void)mutex; }
bool bg_mutex_try_lock(bg_mutex *mutex) { return (void)mutex, true; }
void bg_mutex_unlock(bg_mutex *mutex) { (void)mutex; }

void bg_os_lock_globals(void) {}
void bg_os_unlock_globals(void) {}

void bg_rwlock_init(bg_rwlock *lock) { (void)lock; }
void bg_rwlock_destroy(bg_rwlock *lock) { (void)lock; }
void bg_rwlock_lock(bg_rwlock *lock, bool writing) { (void)lock, (void)writing; }
void bg_rwlock_unlock(bg_rwlock *lock, bool writing) { (void)lock, (void)writing; }

unsigned bg_os_fork_count(void) { return 0; }
