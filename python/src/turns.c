#include <Python.h>

#include "turns.h"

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

bool wait_for_turn(turns *state, use purpose) {
    if (state->forks != forks) {
        if (state->at_work < 0)
            return false;
        *state = (turns){.forks = forks};
    }
    unsigned ticket = state->next_ticket++;
    while (state->serving != ticket || !is_free_for(state, purpose))
        nap();
    state->serving++;
    return true;
}
