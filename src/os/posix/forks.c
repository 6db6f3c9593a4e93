/* A forked child has one thread, but a copy of every lock and open file. So a fork first takes
 * every lock that outlives a call, and the child then resets those and closes the locked files. */
#include "os/posix/forks.h"

#include "os/threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct listed_lock {
    pthread_rwlock_t lock;
    struct listed_lock *next, **link; /* `link` is the pointer that points here */
} listed_lock;

_Static_assert(sizeof(listed_lock) <= sizeof(bg_rwlock), "bg_rwlock has room");

static pthread_mutex_t rwlocks_mutex = PTHREAD_MUTEX_INITIALIZER;
static listed_lock *rwlocks;

static pthread_mutex_t globals_mutex = PTHREAD_MUTEX_INITIALIZER;
static int *descriptors;
static size_t descriptor_count;

static unsigned fork_count;

static void reset_rwlock(pthread_rwlock_t *lock) {
    pthread_rwlockattr_t attributes;
    pthread_rwlockattr_init(&attributes);
#ifdef __GLIBC__ /* its default would let a stream of lookups hold off every add */
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
#endif
    pthread_rwlock_init(lock, &attributes);
    pthread_rwlockattr_destroy(&attributes);
}

/* A read lock is enough to keep every writer out. */
static void before_fork(void) {
    pthread_mutex_lock(&rwlocks_mutex);
    for (listed_lock *each = rwlocks; each; each = each->next)
        pthread_rwlock_rdlock(&each->lock);
    pthread_mutex_lock(&globals_mutex);
}

static void after_fork(void) {
    pthread_mutex_unlock(&globals_mutex);
    for (listed_lock *each = rwlocks; each; each = each->next)
        pthread_rwlock_unlock(&each->lock);
    pthread_mutex_unlock(&rwlocks_mutex);
}

static void after_fork_in_child(void) {
    fork_count++;
    while (descriptor_count)
        close(descriptors[--descriptor_count]);
    pthread_mutex_unlock(&globals_mutex);
    for (listed_lock *each = rwlocks; each; each = each->next) {
        pthread_rwlock_unlock(&each->lock);
        reset_rwlock(&each->lock); /* it still counts the parent's other readers */
    }
    pthread_mutex_unlock(&rwlocks_mutex);
}

static void add_fork_handlers(void) {
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

static void watch_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_fork_handlers);
}

unsigned bg_os_fork_count(void) {
    watch_forks();
    return fork_count;
}

void bg_os_lock_globals(void) {
    watch_forks();
    pthread_mutex_lock(&globals_mutex);
}

void bg_os_unlock_globals(void) { pthread_mutex_unlock(&globals_mutex); }

bool bg_close_on_fork(int descriptor) {
    int *longer = realloc(descriptors, (descriptor_count + 1) * sizeof *longer);
    if (!longer)
        return false;
    descriptors = longer;
    descriptors[descriptor_count++] = descriptor;
    return true;
}

void bg_forget_on_fork(int descriptor) {
    for (size_t i = 0; i < descriptor_count; i++)
        if (descriptors[i] == descriptor)
            descriptors[i] = descriptors[--descriptor_count];
}

/* ---- Locks for readers and writers ---- */

void bg_rwlock_init(bg_rwlock *lock) {
    listed_lock *self = (listed_lock *)lock;
    reset_rwlock(&self->lock);
    watch_forks();
    pthread_mutex_lock(&rwlocks_mutex);
    self->next = rwlocks;
    self->link = &rwlocks;
    if (rwlocks)
        rwlocks->link = &self->next;
    rwlocks = self;
    pthread_mutex_unlock(&rwlocks_mutex);
}

void bg_rwlock_destroy(bg_rwlock *lock) {
    listed_lock *self = (listed_lock *)lock;
    pthread_mutex_lock(&rwlocks_mutex);
    *self->link = self->next;
    if (self->next)
        self->next->link = self->link;
    pthread_mutex_unlock(&rwlocks_mutex);
    pthread_rwlock_destroy(&self->lock);
}

void bg_rwlock_lock(bg_rwlock *lock, bool writing) {
    (writing ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&((listed_lock *)lock)->lock);
}

void bg_rwlock_unlock(bg_rwlock *lock, bool writing) {
    (void)writing;
    pthread_rwlock_unlock(&((listed_lock *)lock)->lock);
}
