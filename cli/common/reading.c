#include "reading.h"

#include "output.h"
#include "progress.h"

#include <string.h>
#include <unistd.h>

static input_options chosen;

const option_group input_option_group = {
    "Input options",
    (const option[]){
        {"column", 0, "NAME", "Take keys from this CSV or TSV column, by name or by number from 1",
         TEXT_OPTION(&chosen.column)},
        {"field", 0, "PATH", "Take keys from this field of JSON Lines, such as user.id",
         TEXT_OPTION(&chosen.field)},
        {"encoding", 0, "NAME", "Read text in this encoding, such as latin1 or utf-16le",
         TEXT_OPTION(&chosen.encoding)},
        {"null-data", 'z', NULL, "Lines end in NUL, not in a newline",
         FLAG_OPTION(&chosen.nul_separated)},
        {"threads", 'j', "N", "Use N cores (default: all)", SMALL_COUNT_OPTION(&chosen.threads)},
        {0},
    },
};

const option_group list_option_group = {
    "List options",
    (const option[]){
        {"min-count", 0, "N", "Leave out HASH:count lines whose count is below N",
         COUNT_OPTION(&chosen.min_count)},
        {0},
    },
};

input_options inputs_from(arguments paths) {
    input_options options = chosen;
    options.paths = paths.items;
    options.path_count = paths.count;
    return options;
}

unsigned library_threads(void) { return chosen.threads ? input_threads(&chosen) : BG_ALL_CORES; }

bool reads_standard_input(const input_options *options) {
    for (size_t i = 0; i < options->path_count; i++)
        if (strcmp(options->paths[i], "-") == 0)
            return true;
    return options->path_count == 0 && options->literal_count == 0;
}

static bool shows_progress;
static bool (*callers_tick)(void *context, const input_progress *progress);

static bool tick(void *context, const input_progress *progress) {
    if (progress->idle)
        output_flush();
    else if (shows_progress)
        progress_update(progress->bytes, progress->total_bytes, progress->keys);
    return !callers_tick || callers_tick(context, progress);
}

bool read_input(const input_options *options, input_handlers handlers) {
    shows_progress = !(reads_standard_input(options) && isatty(STDIN_FILENO));
    callers_tick = handlers.tick;
    handlers.tick = tick;

    input_report result;
    input_outcome outcome = input_read(options, &handlers, &result);
    if (result.notice[0])
        report("%s", result.notice);
    if (outcome == INPUT_FAILED)
        die("%s", result.error);
    return outcome == INPUT_ENDED;
}

bool reject_failed_key(input_batch *batch) {
    const bg_error *error = bg_last_error();
    return input_reject(batch, error->key_index, error->message);
}

/* Records that lie side by side go out in one write. */
void print_selected(const input_batch *batch, const bool *answers, bool wanted) {
    bg_key run = batch->header;
    for (size_t i = 0; i < batch->count; i++) {
        if (answers[i] != wanted)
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
