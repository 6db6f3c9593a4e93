#include "occurrences.h"

#include "common/key_input.h"
#include "common/memory_cap.h"
#include "counter.h"
#include "spool.h"
#include "terminal/output.h"

#include <string.h>

enum { OUTPUT_BYTES = 64 << 10, SMALL_SPOOLS_BYTES = 1 << 20, LONGEST_COUNT = 21 };

/* In the spool, each record comes after its size. This bit of the size marks a table's header. */
#define IS_HEADER (UINT32_C(1) << 31)

typedef struct counting {
    const history *past;
    bool by_value;
    counter *counts;
    spool records; /* each that may be a first occurrence */
    line_totals lines;
} counting;

static bool digest_batch(void *context, input_batch *batch) {
    const counting *job = context;
    history_digest(job->past, batch, job->by_value);
    return true;
}

static void keep(counting *job, bg_key record, uint32_t flags) {
    spool_write(&job->records, &(uint32_t){(uint32_t)record.size | flags}, sizeof(uint32_t));
    spool_write(&job->records, record.data, record.size);
}

static bool count_batch(void *context, input_batch *batch) {
    counting *job = context;
    report_conversion(batch);
    if (batch->header.size)
        keep(job, batch->header, IS_HEADER);
    if (batch->count == 0)
        return true;
    bool *is_repeat = (bool *)((bg_hash *)batch->scratch + batch->count);
    counter_add(job->counts, batch->scratch, batch->count, is_repeat);
    for (size_t i = 0; i < batch->count; i++)
        if (!is_repeat[i])
            keep(job, input_record(batch, i), 0);
    job->lines.read += batch->count;
    return true;
}

/* ---- Printing ---- */

/* Gathers small pieces, for each of which a call to the C library would cost too much. */
typedef struct printer {
    size_t size;
    char bytes[OUTPUT_BYTES];
} printer;

static void print_bytes(printer *out, const char *bytes, size_t size) {
    if (size > sizeof out->bytes - out->size) {
        output_write(out->bytes, out->size);
        output_write(bytes, size);
        out->size = 0;
        return;
    }
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

static void print_count(printer *out, uint64_t count) {
    char text[LONGEST_COUNT], *end = text + sizeof text, *start = end;
    for (*--start = '\t'; count > 0; count /= 10)
        *--start = (char)('0' + (count % 10));
    print_bytes(out, start, (size_t)(end - start));
}

static void print_records(counting *job, occurrence_options options) {
    static printer out;
    for (uint32_t size; spool_read(&job->records, &size, sizeof size);) {
        bool is_header = size & IS_HEADER;
        uint64_t count = is_header ? 0 : counter_next(job->counts);
        bool is_wanted = count == 1 ? !options.only_repeated : count > 1 && !options.only_unique;
        job->lines.printed += is_wanted;
        if (options.shows_counts && is_header)
            print_bytes(&out, "count\t", strlen("count\t"));
        else if (options.shows_counts && is_wanted)
            print_count(&out, count);
        for (size_t left = size & ~IS_HEADER, taken = left; taken > 0; taken = left -= taken) {
            const char *bytes = spool_take(&job->records, &taken);
            if (is_header || is_wanted)
                print_bytes(&out, bytes, taken);
        }
    }
    output_write(out.bytes, out.size);
}

line_totals print_occurrences(const input_options *input, const history *past,
                              occurrence_options options, uint64_t memory) {
    size_t half = (memory - SMALL_SPOOLS_BYTES) / 2;
    counting job = {past, input_takes_values(input), counter_open(half), spool_open(half)};
    read_input(input, (input_handlers){.parallel = digest_batch,
                                       .ordered = count_batch,
                                       .context = &job,
                                       .scratch_per_key = EXACT_SCRATCH});
    counter_finish(job.counts);
    spool_rewind(&job.records);
    print_records(&job, options);
    counter_close(job.counts);
    spool_close(&job.records);
    return job.lines;
}
