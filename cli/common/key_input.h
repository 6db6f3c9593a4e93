/* What the commands that read keys share: the options, the progress bar and the error handling. */
#pragma once

#include "command.h"
#include "input/input.h"

extern const option_group input_option_group; /* --column, --match, --threads and the rest */
extern const option_group list_option_group;  /* --min-count, for commands that read members */

/* The input that those options describe, for these INPUT arguments. */
input_options inputs_from(arguments paths);

/* The same options for one file, whatever its name. `path` must last. */
input_options input_of_file(input_options options, const char *const *path);

/* As if none of those options had been given. */
void forget_input_options(void);

bool reads_standard_input(const input_options *options);
bool is_the_output(const input_options *options, size_t index);

/* --threads, as the library takes it. */
unsigned library_threads(void);

/* Like input_read, but reports what was skipped and dies on failure. It also draws the progress
 * bar, and flushes the output while the input is idle. */
void read_input(const input_options *options, input_handlers handlers);

/* For a handler: ends the reading at the key that the library's latest failure names. */
bool reject_failed_key(input_batch *batch);

/* Before printing a batch's records: says, once, if they are not in the input's encoding. */
void report_conversion(const input_batch *batch);

/* Prints the batch's header, if any, and each record whose answer is `wanted`. */
void print_selected(const input_batch *batch, const bool *answers, bool wanted);

static inline arguments after_first(arguments all) {
    return (arguments){all.items + 1, all.count - 1};
}
