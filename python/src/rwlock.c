#include <Python.h>

#include "rwlock.h"

#include <pthread.h>
#include <time.h>

static unsigned forks;

static void count_fork(void) { forks++; }

void count_forks(void) { pthread_atfork(NULL, NULL, count_fork); }

/* A turn takes milliseconds, so a nap is as good as a wake-up, and leaves no lock to be forked. */
static void nap(void) {
    PyThreadState *thread = PyEval_SaveThread();
    nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    PyEval_RestoreThread(thread);
}

bool rwlock_wait(rwlock *lock, use purpose) {
    if (lock->forks != forks) {
        if (lock->holders < 0)
            return false;
        *lock = (rwlock){.forks = forks};
    }
    unsigned ticket = lock->next_ticket++;
    while (lock->serving != ticket || !rwlock_is_free(lock, purpose))
        nap();
    lock->serving++;
    return true;
}
