#include "os/threads.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

typedef struct posix_thread {
    pthread_t id;
#ifdef __GLIBC__
    cpu_set_t cores;
#endif
} posix_thread;

_Static_assert(sizeof(posix_thread) <= sizeof((bg_thread *)0)->system, "bg_thread has room");
_Static_assert(sizeof(pthread_mutex_t) <= sizeof(bg_mutex), "bg_mutex has room");

static posix_thread *posix_thread_of(bg_thread *thread) { return (posix_thread *)thread->system; }

#ifdef __GLIBC__
/* Linux may queue a new thread behind its parent for longer than a whole batch takes. So a thread
 * starts on any core but its parent's, and then allows itself all of them again. */
static void avoid_this_core(posix_thread *self, pthread_attr_t *attributes) {
    int here = sched_getcpu();
    CPU_ZERO(&self->cores);
    if (here < 0 || sched_getaffinity(0, sizeof self->cores, &self->cores) != 0)
        return;
    cpu_set_t others = self->cores;
    CPU_CLR(here, &others);
    if (CPU_COUNT(&others) > 0)
        pthread_attr_setaffinity_np(attributes, sizeof others, &others);
}
#endif

static void *run_thread(void *argument) {
    bg_thread *thread = argument;
#ifdef __GLIBC__
    sched_setaffinity(0, sizeof(cpu_set_t), &posix_thread_of(thread)->cores);
#endif
    thread->run(thread->context);
    return NULL;
}

bool bg_os_start_thread(bg_thread *thread) {
    enum { LEAST_STACK = 2 << 20 }; /* musl gives 128 KiB, and macOS 512 KiB */
    pthread_attr_t attributes;
    size_t stack = 0;
    pthread_attr_init(&attributes);
    if (pthread_attr_getstacksize(&attributes, &stack) == 0 && stack < LEAST_STACK)
        pthread_attr_setstacksize(&attributes, LEAST_STACK);
#ifdef __GLIBC__
    avoid_this_core(posix_thread_of(thread), &attributes);
#endif
    int failure = pthread_create(&posix_thread_of(thread)->id, &attributes, run_thread, thread);
    pthread_attr_destroy(&attributes);
    return !failure;
}

void bg_os_join_thread(bg_thread *thread) { pthread_join(posix_thread_of(thread)->id, NULL); }

unsigned bg_os_core_count(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
#endif
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores < 1 ? 1 : (unsigned)cores;
}

void bg_os_yield(void) { sched_yield(); }

void bg_os_sleep(unsigned microseconds) {
    nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000L}, NULL);
}

void bg_mutex_init(bg_mutex *mutex) { pthread_mutex_init((pthread_mutex_t *)mutex, NULL); }
void bg_mutex_destroy(bg_mutex *mutex) { pthread_mutex_destroy((pthread_mutex_t *)mutex); }
void bg_mutex_lock(bg_mutex *mutex) { pthread_mutex_lock((pthread_mutex_t *)mutex); }
bool bg_mutex_try_lock(bg_mutex *mutex) { return !pthread_mutex_trylock((pthread_mutex_t *)mutex); }
void bg_mutex_unlock(bg_mutex *mutex) { pthread_mutex_unlock((pthread_mutex_t *)mutex); }
