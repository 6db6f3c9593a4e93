#include "common/lookup.h"
#include "terminal/output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct counting {
    uint64_t max_count;
    bool reached_max;
} counting;

static bg_status count_keys(const bg_filter *filter, const bg_key *keys, size_t count,
                            void *times) {
    return bg_count_many(filter, keys, count, times);
}

/* A call to stdio for each line would take longer than all the rest of the command. */
typedef struct page {
    size_t size;
    char text[16 << 10];
} page;

static void put(page *out, const void *bytes, size_t size) {
    if (size > sizeof out->text - out->size) {
        output_write(out->text, out->size);
        output_write(bytes, size);
        out->size = 0;
    } else {
        memcpy(out->text + out->size, bytes, size);
        out->size += size;
    }
}

static void put_count(page *out, uint64_t count) {
    char text[sizeof "18446744073709551615"];
    size_t start = sizeof text - 1;
    text[start] = '\t';
    do
        text[--start] = (char)('0' + (count % 10));
    while (count /= 10);
    put(out, text + start, sizeof text - start);
}

static bool print_counts(void *context, input_batch *batch, const bg_key *keys) {
    counting *state = context;
    (void)keys;
    report_conversion(batch);
    if (batch->header.size) {
        output_print("count\t");
        output_write(batch->header.data, batch->header.size);
    }
    const uint64_t *times = batch->scratch;
    page out;
    out.size = 0;
    for (size_t i = 0; i < batch->count; i++) {
        bg_key record = input_record(batch, i);
        state->reached_max |= times[i] == state->max_count;
        put_count(&out, times[i]);
        put(&out, record.data, record.size);
    }
    output_write(out.text, out.size);
    return true;
}

static int run(arguments operands) {
    filter_file file = map_filter(operands.items[0]);
    counting state = {.max_count = bg_describe(file.filter).max_count};
    ask((questions){&file, sizeof(uint64_t), count_keys, print_counts, &state,
                    .first_match_only = true},
        after_first(operands));
    output_flush();
    if (state.reached_max)
        report("counts in %s stop at %" PRIu64 ", so read that as \"or more\"", file.path,
               state.max_count);
    close_filter(&file);
    return EXIT_SUCCESS;
}

const command count_command = {
    .name = "count",
    .usage = "FILTER [OPTION...] [INPUT...]",
    .summary = "Print how many times each key was added",
    .description = "Prints a count, a tab and the line, for each line of the input. A count may be "
                   "too high. It is never too low, except that it stops at the largest count that "
                   "the filter can hold, which info shows. The counts of top-k are estimates, and "
                   "can be too low.",
    .examples = "bloomgate build -o hits.bgf --kind count-min paths.txt\n"
                "bloomgate count hits.bgf -e /index.html",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .groups = {&question_option_group, &read_only_option_group, &input_option_group},
    .run = run,
};
