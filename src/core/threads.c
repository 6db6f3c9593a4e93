#include "core/threads.h"

#include <pthread.h>

typedef struct worker {
    bg_task *task;
    void *context;
    unsigned part;
    bool started;
    pthread_t thread;
    bg_error error;
} worker;

static void *work(void *argument) {
    worker *self = argument;
    if (self->task(self->context, self->part) != BG_OK)
        self->error = *bg_last_error();
    return NULL;
}

bg_status bg_run_parts(bg_task *task, void *context, unsigned parts) {
    if (parts == 1)
        return task(context, 0);

    worker workers[BG_MAX_THREADS];
    for (unsigned part = 0; part < parts; part++) {
        worker *next = &workers[part];
        *next = (worker){.task = task, .context = context, .part = part};
        next->started = part > 0 && pthread_create(&next->thread, NULL, work, next) == 0;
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
