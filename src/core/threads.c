#include "core/threads.h"

#include <pthread.h>
#include <sched.h>

typedef struct worker {
    bg_task *task;
    void *context;
    unsigned part;
    bool started;
    pthread_t thread;
    bg_error error;
#ifdef __GLIBC__
    cpu_set_t cores;
#endif
} worker;

static void work(worker *self) {
    if (self->task(self->context, self->part) != BG_OK)
        self->error = *bg_last_error();
}

#ifdef __GLIBC__
/* Linux may queue a new thread behind its parent for longer than a whole batch takes. So a worker
 * starts on any core but its parent's, and then frees itself. */
static void avoid_this_core(worker *self, pthread_attr_t *attributes) {
    int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof self->cores, &self->cores) != 0)
        return;
    cpu_set_t others = self->cores;
    CPU_CLR(here, &others);
    if (CPU_COUNT(&others) > 0)
        pthread_attr_setaffinity_np(attributes, sizeof others, &others);
}
#endif

static void *work_apart(void *argument) {
    worker *self = argument;
#ifdef __GLIBC__
    sched_setaffinity(0, sizeof self->cores, &self->cores);
#endif
    work(self);
    return NULL;
}

static bool start(worker *self) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
#ifdef __GLIBC__
    avoid_this_core(self, &attributes);
#endif
    bool started = pthread_create(&self->thread, &attributes, work_apart, self) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

bg_status bg_run_parts(bg_task *task, void *context, unsigned parts) {
    if (parts == 1)
        return task(context, 0);

    worker workers[BG_MAX_THREADS];
    for (unsigned part = 0; part < parts; part++) {
        worker *next = &workers[part];
        *next = (worker){.task = task, .context = context, .part = part};
        next->started = part > 0 && start(next);
    }
    for (unsigned part = 0; part < parts; part++) {
        if (workers[part].started)
            pthread_join(workers[part].thread, NULL);
        else
            work(&workers[part]);
    }
    for (unsigned part = 0; part < parts; part++)
        if (workers[part].error.status != BG_OK)
            return bg_fail_with(&workers[part].error);
    return BG_OK;
}
