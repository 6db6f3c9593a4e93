#include "asking.h"
#include "filter_file.h"
#include "output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool invert, count_only, quiet;
static const char *confirm_list;

typedef struct checking {
    bg_filter *filter;
    uint64_t selected;
} checking;

static bg_status look_up(void *context, const bg_key *keys, size_t count, void *answers) {
    const checking *state = context;
    return bg_may_contain_many(state->filter, keys, count, answers);
}

/* Records that lie side by side go out in one write. */
static void print_selected(const input_batch *batch, const bool *answers) {
    bg_key run = batch->header;
    for (size_t i = 0; i < batch->count; i++) {
        if (answers[i] == invert)
            continue;
        bg_key record = input_record(batch, i);
        if (run.size && record.data == (const char *)run.data + run.size) {
            run.size += record.size;
        } else {
            output_write(run.data, run.size);
            run = record;
        }
    }
    output_write(run.data, run.size);
}

static bool select_records(void *context, input_batch *batch) {
    checking *state = context;
    const bool *answers = batch->scratch;
    size_t present = 0;
    for (size_t i = 0; i < batch->count; i++)
        present += answers[i];
    state->selected += invert ? batch->count - present : present;
    if (!quiet && !count_only)
        print_selected(batch, answers);
    return !(quiet && state->selected);
}

static int run(arguments operands) {
    const char *path = operands.items[0];
    checking state = {.filter = open_filter(path)};
    ask((questions){path, state.filter, sizeof(bool), look_up, select_records, &state},
        after_first(operands));
    if (count_only && !quiet)
        output_print("%" PRIu64 "\n", state.selected);
    bg_free(state.filter);
    return state.selected ? EXIT_SUCCESS : EXIT_NOTHING_SELECTED;
}

static const option_group options = {
    "Options",
    (const option[]){
        {"invert", 'v', NULL, "Select the lines that are definitely not present",
         FLAG_OPTION(&invert)},
        {"count", 'c', NULL, "Print only the number of selected lines", FLAG_OPTION(&count_only)},
        {"quiet", 'q', NULL, "Print nothing, and stop at the first selected line",
         FLAG_OPTION(&quiet)},
        {"confirm", 0, "LIST",
         "Settle each \"maybe\" against the list that the filter was built from, so that the "
         "output is exact",
         TEXT_OPTION(&confirm_list)},
        {0},
    },
};

const command check_command = {
    .name = "check",
    .usage = "FILTER [OPTION...] [INPUT...]",
    .summary = "Print the lines that may be present in a filter",
    .description =
        "Prints the lines of the input that may be present in FILTER, unchanged and in order. "
        "Every key that was added is among them. So are a few that were not, at the filter's "
        "false-positive rate, unless --confirm is given.\n"
        "Like grep, it exits with 0 if it selected a line, 1 if it selected none, and 2 on any "
        "error.",
    .examples = "bloomgate check -v seen.bgf urls.txt\n"
                "bloomgate check -q ads.bgf -e https://ads.example/banner && echo blocked\n"
                "bloomgate check users.bgf --confirm users.txt signups.txt",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .groups = {&options, &question_option_group, &read_only_option_group, &input_option_group},
    .run = run,
};
