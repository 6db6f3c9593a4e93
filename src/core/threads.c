#include "core/threads.h"

#include "os/threads.h"

typedef struct worker {
    bg_task *task;
    void *context;
    unsigned part;
    bool started;
    bg_thread thread;
    bg_error error;
} worker;

static void run_worker(void *context) {
    worker *self = context;
    bg_status status = self->task(self->context, self->part);
    if (status != BG_OK)
        self->error = *bg_last_error();
    self->error.status = status;
}

unsigned bg_core_count(void) { return bg_os_core_count(); }

bg_status bg_run_parts(bg_task *task, void *context, unsigned parts) {
    if (parts == 1)
        return task(context, 0);
    if (parts > BG_MAX_THREADS)
        return bg_fail(BG_INVALID, "a task has at most %d parts", BG_MAX_THREADS);

    worker workers[BG_MAX_THREADS];
    for (unsigned part = 0; part < parts; part++) {
        worker *next = &workers[part];
        *next = (worker){task, context, part, .thread = {run_worker, next}};
        next->started = part > 0 && bg_os_start_thread(&next->thread);
    }
    for (unsigned part = 0; part < parts; part++) {
        if (workers[part].started)
            bg_os_join_thread(&workers[part].thread);
        else
            run_worker(&workers[part]);
    }
    for (unsigned part = 0; part < parts; part++)
        if (workers[part].error.status != BG_OK)
            return bg_fail_with(&workers[part].error);
    return BG_OK;
}
