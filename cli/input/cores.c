#include "cores.h"

#include <sched.h>
#include <unistd.h>

unsigned count_cores(void) {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = CPU_COUNT(&allowed);
#endif
    return cores < 1 ? 1 : (unsigned)cores;
}

/* Linux may queue a new thread behind its parent for longer than the whole command takes. Barring
 * it from this core for a moment moves it to another. */
static void move_away(pthread_t thread) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    cpu_set_t others = allowed;
    CPU_CLR(here, &others);
    if (pthread_setaffinity_np(thread, sizeof others, &others) == 0)
        pthread_setaffinity_np(thread, sizeof allowed, &allowed);
#else
    (void)thread;
#endif
}

bool start_thread(pthread_t *thread, void *(*run)(void *context), void *context) {
    bool started = pthread_create(thread, NULL, run, context) == 0;
    if (started)
        move_away(*thread);
    return started;
}
