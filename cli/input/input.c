/* The workers. Each chunk gets a ticket as it is taken, and its results are used when that ticket
 * has the turn. */
#include "cores.h"
#include "tally.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    TEXT_IN_FLIGHT = 1 << 20,
    MIN_CHUNK_SIZE = 4 << 10,
    BYTES_FOR_ONE_THREAD = 64 << 10, /* less is done before another thread has started */
    TRIES_BEFORE_SLEEP = 10000       /* a turn mostly comes sooner than a sleeper would wake */
};

typedef struct worker {
    struct reader *reader;
    pthread_t thread;
    uint64_t ticket;
    bool has_turn;
    chunk chunk;
} worker;

typedef struct reader {
    const input_handlers *handlers;
    unsigned threads;
    atomic_bool stopping; /* take no more chunks */

    pthread_mutex_t taking; /* guards this group */
    walk walk;
    worker *taker;
    uint64_t next_ticket;
    unsigned started;

    sem_t turns[INPUT_MAX_THREADS]; /* by ticket; the turn guards this group */
    tally tally;
    input_progress progress;
    input_outcome outcome;

    worker workers[];
} reader;

unsigned input_threads(const input_options *options) {
    unsigned threads = options->threads ? options->threads : count_cores();
    return threads < INPUT_MAX_THREADS ? threads : INPUT_MAX_THREADS;
}

static size_t chunk_size_for(const input_options *options, unsigned threads) {
    size_t size = (options->text_in_flight ? options->text_in_flight : TEXT_IN_FLIGHT) / threads;
    return size < MIN_CHUNK_SIZE ? MIN_CHUNK_SIZE : size > MAX_CHUNK_SIZE ? MAX_CHUNK_SIZE : size;
}

static void await_turn(worker *self) {
    sem_t *turn = &self->reader->turns[self->ticket % self->reader->threads];
    for (int tries = 0; !self->has_turn; tries++)
        self->has_turn = (tries < TRIES_BEFORE_SLEEP ? sem_trywait(turn) : sem_wait(turn)) == 0;
}

static void pass_turn(worker *self) {
    self->has_turn = false;
    sem_post(&self->reader->turns[(self->ticket + 1) % self->reader->threads]);
}

static void stop(reader *self, input_outcome outcome) {
    self->outcome = outcome;
    self->stopping = true;
}

static void tick(reader *self, bool idle) {
    const input_handlers *handlers = self->handlers;
    self->progress.idle = idle;
    if (self->outcome == INPUT_ENDED && handlers->tick &&
        !handlers->tick(handlers->context, &self->progress))
        stop(self, INPUT_STOPPED);
}

/* The taker waits for its turn first, so that all output so far is there to be flushed. */
static bool while_idle(void *context) {
    reader *self = context;
    await_turn(self->taker);
    tick(self, true);
    return self->outcome == INPUT_ENDED;
}

static void *work(void *context);

/* If no thread can be had, the others do its share. */
static void start_worker(reader *self) {
    worker *next = &self->workers[self->started];
    next->reader = self;
    next->chunk.batch.worker = self->started;
    if (start_thread(&next->thread, work, next))
        self->started++;
}

static bool take_chunk(worker *self) {
    reader *shared = self->reader;
    chunk_reset(&self->chunk);
    pthread_mutex_lock(&shared->taking);
    shared->taker = self;
    self->ticket = shared->next_ticket++;
    bool taken = !shared->stopping && walk_take(&shared->walk, &self->chunk);
    if (!taken || self->chunk.failure[0])
        shared->stopping = true;
    else if (shared->started < shared->threads &&
             self->chunk.bytes_read + self->chunk.text.size > BYTES_FOR_ONE_THREAD)
        start_worker(shared);
    pthread_mutex_unlock(&shared->taking);
    return taken;
}

static bool call(bool (*handler)(void *, input_batch *), void *context, input_batch *batch) {
    return !handler || (batch->count == 0 && batch->header.size == 0) || handler(context, batch);
}

static bool run_parallel(chunk *self, const input_handlers *handlers) {
    if (self->source)
        source_find_keys(self->source, self);
    if (!buffer_reserve(&self->scratch, self->found.count * handlers->scratch_per_key)) {
        chunk_fail(self, NULL, NO_MEMORY);
        return true;
    }
    self->batch.keys = self->found.keys;
    self->batch.records = self->found.records;
    self->batch.count = self->found.count;
    self->batch.scratch = self->scratch.data;
    return call(handlers->parallel, handlers->context, &self->batch);
}

static void run_ordered(reader *self, chunk *next, bool accepted) {
    tally_begin(&self->tally, next);
    if (self->outcome != INPUT_ENDED)
        return;
    if (!accepted || !call(self->handlers->ordered, self->handlers->context, &next->batch))
        stop(self, INPUT_STOPPED);
    else if (!tally_end(&self->tally, next))
        stop(self, INPUT_FAILED);
    self->progress.bytes = next->bytes_read;
    self->progress.keys += next->batch.count;
    tick(self, false);
}

static void *work(void *context) {
    worker *self = context;
    while (take_chunk(self)) {
        bool accepted = run_parallel(&self->chunk, self->reader->handlers);
        await_turn(self);
        run_ordered(self->reader, &self->chunk, accepted);
        pass_turn(self);
    }
    chunk_free(&self->chunk);
    return NULL;
}

static bool ignores_space(const input_options *options) {
    const bg_filter *filter = options->list_for ? options->list_for : options->asked_of;
    const char *type = filter ? bg_describe(filter).keys : "bytes";
    return strcmp(type, "bytes") != 0 && strcmp(type, "utf16") != 0;
}

static const char *find_conflict(const source_plan *plan) {
    const input_options *options = plan->options;
    if (options->column && options->field)
        return "give --column or --field, not both";
    if (options->column && options->nul_separated)
        return "-z does not go with --column";
    if (options->column && strspn(options->column, "0") == strlen(options->column))
        return "--column needs a name, or a number from 1";
    if (options->field && !options->field[0])
        return "--field needs a name, or a path such as a.b";
    if (options->min_count && plan->list.syntax != LIST_DIGESTS)
        return "--min-count is for lists of sha1 or ntlm keys";
    return NULL;
}

static void run_workers(reader *self) {
    pthread_mutex_init(&self->taking, NULL);
    for (unsigned i = 0; i < self->threads; i++)
        sem_init(&self->turns[i], 0, i == 0);
    self->workers[0].reader = self;
    self->started = 1;
    work(&self->workers[0]);
    for (unsigned i = 1; i < self->started; i++)
        pthread_join(self->workers[i].thread, NULL);
    for (unsigned i = 0; i < self->threads; i++)
        sem_destroy(&self->turns[i]);
    pthread_mutex_destroy(&self->taking);
}

input_outcome input_read(const input_options *options, const input_handlers *handlers,
                         input_report *report) {
    report->error[0] = report->notice[0] = '\0';
    unsigned threads = input_threads(options);
    source_plan plan = {options, chunk_size_for(options, threads), list_rules_for(options),
                        ignores_space(options)};
    const char *conflict = find_conflict(&plan);
    reader *self = conflict ? NULL : calloc(1, sizeof *self + threads * sizeof(worker));
    if (!self) {
        snprintf(report->error, sizeof report->error, "%s", conflict ? conflict : NO_MEMORY);
        return INPUT_FAILED;
    }
    self->handlers = handlers;
    self->threads = threads;
    self->walk = (walk){.plan = plan, .host = {.idle = while_idle, .context = self}};
    self->tally.report = report;
    self->progress.total_bytes = walk_total_bytes(options);

    run_workers(self);

    input_outcome outcome = self->outcome;
    tally_close(&self->tally, &self->walk);
    walk_close(&self->walk);
    free(self);
    return outcome;
}
