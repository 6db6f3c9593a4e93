/* Workers hash their batches at once, and then take turns to apply them in the input's order. So
 * every kind comes out the same with any number of threads. */
#include "changing.h"

#include "filter_file.h"
#include "progress.h"
#include "reading.h"
#include "report.h"

#include <stdio.h>

typedef struct changing {
    change wanted;
    bool hashes_ahead; /* some other systems' filters take only whole keys */
    uint64_t keys;
    uint64_t next_measure; /* so that a huge input is refused long before its end */
} changing;

static bool hash_batch(void *context, input_batch *batch) {
    const changing *state = context;
    const bg_filter *filter = state->wanted.filter;
    while (batch->count && bg_hash_many(filter, batch->keys, batch->count, batch->scratch))
        reject_failed_key(batch); /* the keys before it still need their hashes */
    return true;
}

static bool reject_change(input_batch *batch) {
    const bg_error *error = bg_last_error();
    char reason[INPUT_MAX_MESSAGE];
    (void)snprintf(reason, sizeof reason, "%s%s; nothing was written", error->message,
                   error->status == BG_FULL ? " (see build's -n, --growth and --kind)" : "");
    return input_reject(batch, error->key_index, reason);
}

static bg_status apply(const changing *state, const input_batch *batch) {
    const change *wanted = &state->wanted;
    if (!state->hashes_ahead)
        return (wanted->removes ? bg_remove_many : bg_add_many)(wanted->filter, batch->keys,
                                                                batch->count);
    return (wanted->removes ? bg_remove_many_hashes
                            : bg_add_many_hashes)(wanted->filter, batch->scratch, batch->count);
}

static bool apply_batch(void *context, input_batch *batch) {
    changing *state = context;
    const change *wanted = &state->wanted;
    if (apply(state, batch) != BG_OK)
        return reject_change(batch);
    state->keys += batch->count;
    if (state->next_measure && state->keys >= state->next_measure) {
        require_within_capacity(wanted->filter, wanted->path);
        state->next_measure = 2 * state->keys;
    }
    return true;
}

void apply_input(change wanted, arguments inputs) {
    changing state = {wanted, .hashes_ahead = bg_hash_many(wanted.filter, NULL, 0, NULL) == BG_OK};
    must(apply(&state, &(input_batch){0}), wanted.path); /* the kind may lack the operation */
    bg_info info = bg_describe(wanted.filter);
    if (info.finished && !wanted.past_capacity)
        state.next_measure = 2 * info.capacity;

    input_options options = inputs_from(inputs);
    options.list_for = wanted.filter;
    read_input(&options, (input_handlers){.parallel = state.hashes_ahead ? hash_batch : NULL,
                                          .ordered = apply_batch,
                                          .context = &state,
                                          .scratch_per_key = sizeof(bg_hash)});
    progress_step("Building...");
    must(bg_finish(wanted.filter), wanted.path);
    if (!wanted.past_capacity)
        require_within_capacity(wanted.filter, wanted.path);
}

void change_file(change wanted, arguments operands) {
    wanted.path = operands.items[0];
    lock_filter(wanted.path);
    wanted.filter = open_filter(wanted.path);
    require_line_keys(wanted.filter, wanted.path);
    apply_input(wanted, after_first(operands));
    save_filter(wanted.filter, wanted.path);
}
