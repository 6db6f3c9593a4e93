/* The workers. They take chunks one at a time, and each chunk gets the next ticket. They find the
 * keys at the same time, and then deliver them in the order of the tickets. */
#include "input.h"

#include "tally.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    TEXT_IN_FLIGHT = 1 << 20,
    MIN_CHUNK_SIZE = 4 << 10,
    BYTES_FOR_ONE_THREAD = 64 << 10, /* less is read sooner than a thread starts */
    TRIES_BEFORE_SLEEP = 10000       /* most waits are shorter than waking from sleep takes */
};

typedef struct worker {
    chunk chunk; /* first, so that a chunk leads back to its worker */
    struct reader *reader;
    uint64_t ticket;
    bool is_delivering;
    bool has_tallied; /* the start of its chunk */
} worker;

typedef struct reader {
    const input_handlers *handlers;
    unsigned threads;
    atomic_bool stopping; /* take no more chunks */

    pthread_mutex_t taking; /* guards this group */
    walk walk;
    worker *taker;
    uint64_t next_ticket;

    sem_t may_deliver[INPUT_MAX_THREADS]; /* by ticket; the worker that delivers owns this group */
    tally tally;
    input_progress progress;
    input_outcome outcome;

    worker workers[];
} reader;

static size_t chunk_size_for(const input_options *options, unsigned threads) {
    size_t size = (options->text_in_flight ? options->text_in_flight : TEXT_IN_FLIGHT) / threads;
    return size < MIN_CHUNK_SIZE ? MIN_CHUNK_SIZE : size > MAX_CHUNK_SIZE ? MAX_CHUNK_SIZE : size;
}

static void start_delivery(worker *self) {
    sem_t *ready = &self->reader->may_deliver[self->ticket % self->reader->threads];
    for (int tries = 0; !self->is_delivering; tries++)
        self->is_delivering =
            (tries < TRIES_BEFORE_SLEEP ? sem_trywait(ready) : sem_wait(ready)) == 0;
}

static void end_delivery(worker *self) {
    self->is_delivering = false;
    sem_post(&self->reader->may_deliver[(self->ticket + 1) % self->reader->threads]);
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

/* It waits for the chunks before to be delivered, so that their output can be flushed. */
static bool while_idle(void *context) {
    reader *self = context;
    start_delivery(self->taker);
    tick(self, true);
    return self->outcome == INPUT_ENDED;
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
    pthread_mutex_unlock(&shared->taking);
    return taken;
}

static bool call(bool (*handler)(void *, input_batch *), void *context, input_batch *batch) {
    return !handler || (batch->count == 0 && batch->header.size == 0) || handler(context, batch);
}

static bool run_parallel(chunk *self, const input_handlers *handlers) {
    if (!buffer_reserve(&self->scratch, self->found.count * handlers->scratch_per_key)) {
        chunk_fail(self, NULL, NO_MEMORY);
        self->batch.count = 0;
        self->more = false;
        return true;
    }
    self->batch.keys = self->found.keys;
    self->batch.records = self->found.records;
    self->batch.count = self->found.count;
    self->batch.scratch = self->scratch.data;
    return call(handlers->parallel, handlers->context, &self->batch);
}

static void run_ordered(reader *self, chunk *next, bool accepted) {
    if (self->outcome != INPUT_ENDED)
        return;
    if (next->source)
        list_inspect(next, &next->source->list);
    if (!accepted || !call(self->handlers->ordered, self->handlers->context, &next->batch))
        stop(self, INPUT_STOPPED);
    else if (!next->more && !tally_end(&self->tally, next))
        stop(self, INPUT_FAILED);
    self->progress.bytes = next->bytes_read;
    self->progress.keys += next->batch.count;
    tick(self, false);
}

static void await_earlier_chunks(chunk *taken) { start_delivery((worker *)taken); }

/* Takes the keys that were found through both handlers. Returns whether more are to come. */
static bool deliver(chunk *taken) {
    worker *self = (worker *)taken;
    reader *shared = self->reader;
    bool accepted = run_parallel(taken, shared->handlers);
    start_delivery(self);
    if (!self->has_tallied)
        tally_begin(&shared->tally, taken);
    self->has_tallied = true;
    run_ordered(shared, taken, accepted);
    taken->batch.header.size = 0;
    return taken->more && shared->outcome == INPUT_ENDED;
}

static void process_chunk(worker *self) {
    self->has_tallied = false;
    if (self->chunk.source)
        source_find_keys(self->chunk.source, &self->chunk);
    deliver(&self->chunk);
    end_delivery(self);
}

/* Worker 0 comes with a chunk in hand. */
static bg_status work(void *context, unsigned index) {
    worker *self = &((reader *)context)->workers[index];
    if (index == 0)
        process_chunk(self);
    while (take_chunk(self))
        process_chunk(self);
    return BG_OK;
}

/* Other threads start only once the input has proved large enough for them. */
static void work_on_all(reader *self) {
    for (worker *first = self->workers; take_chunk(first); process_chunk(first)) {
        if (first->chunk.bytes_read + first->chunk.text.size > BYTES_FOR_ONE_THREAD) {
            bg_run_parts(work, self, self->threads);
            return;
        }
    }
}

void input_locate(const input_batch *batch, size_t index, char place[INPUT_MAX_MESSAGE]) {
    tally_locate((const chunk *)batch, batch->records[index].data, place);
}

bool input_reject(input_batch *batch, size_t index, const char *reason) {
    chunk *self = (chunk *)batch;
    bool has_key = index < batch->count;
    chunk_fail(self, has_key ? batch->records[index].data : NULL, "%s", reason);
    self->more = batch->record_continues = false;
    if (!has_key)
        return true;
    batch->count = index;
    const bg_filter *filter = input_filter(self->source->plan.options);
    if (self->source->stream && filter && !fits_key_type(filter, batch->keys[index]))
        strncat(self->failure, SKIP_HINT, sizeof self->failure - strlen(self->failure) - 1);
    return true;
}

static bool ignores_space(const input_options *options) {
    const bg_filter *filter = input_filter(options);
    const char *type = filter ? bg_describe(filter).keys : "bytes";
    return strcmp(type, "bytes") != 0 && strcmp(type, "utf16") != 0;
}

static bg_list_syntax syntax_of(const input_options *options) {
    bg_list list;
    bool is_list = options->list_for && bg_list_begin(options->list_for, NULL, 0, &list) == BG_OK;
    return is_list ? list.syntax : BG_PLAIN_LIST;
}

static const char *find_conflict(const source_plan *plan) {
    const input_options *options = plan->options;
    if (options->min_count && (options->pattern || input_key_parts(options) > 1))
        return "--min-count does not go with --match or a compound key";
    if (options->min_count && plan->syntax != BG_DIGEST_LIST)
        return "--min-count is for lists of sha1 or ntlm keys";
    return input_find_conflict(options);
}

static void run_workers(reader *self) {
    pthread_mutex_init(&self->taking, NULL);
    for (unsigned i = 0; i < self->threads; i++) {
        sem_init(&self->may_deliver[i], 0, i == 0);
        self->workers[i].reader = self;
        self->workers[i].chunk = (chunk){
            .batch.worker = i, .await_earlier_chunks = await_earlier_chunks, .deliver = deliver};
    }
    work_on_all(self);
    for (unsigned i = 0; i < self->threads; i++) {
        sem_destroy(&self->may_deliver[i]);
        chunk_free(&self->workers[i].chunk);
    }
    pthread_mutex_destroy(&self->taking);
}

input_outcome input_read(const input_options *options, const input_handlers *handlers,
                         input_report *report) {
    report->error[0] = report->notice[0] = '\0';
    unsigned threads = input_threads(options);
    source_plan plan = {options, chunk_size_for(options, threads), syntax_of(options),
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
