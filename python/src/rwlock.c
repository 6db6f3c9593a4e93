#include "rwlock.h"

#include <time.h>

/* The lock is held for milliseconds, so polling is fast enough, and leaves no mutex to be forked.
 */
static void nap(void) {
    PyThreadState *thread = PyEval_SaveThread();
    nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    PyEval_RestoreThread(thread);
}

bool rwlock_wait(rwlock *lock, use purpose) {
    pid_t process = getpid();
    if (lock->process != process) {
        if (lock->holders < 0) {
            PyErr_SetString(PyExc_RuntimeError,
                            "this process was forked while a thread changed the filter");
            return false;
        }
        *lock = (rwlock){.process = process};
    }
    unsigned ticket = lock->next_ticket++;
    while (lock->serving != ticket || !rwlock_is_free(lock, purpose))
        nap();
    lock->serving++;
    return true;
}
