/* Holds the hashes of a filter that is built at once, until bg_finish: up to 64 MiB of them in
 * memory, and the rest in an unnamed file. */
#pragma once

#include "kinds/kind.h"

struct bg_collector;

/* With `keep_repeats`, keys are dealt to the parts in turn and not by their top bits, so that one
 * common key cannot make a huge part. */
bg_status bg_collector_new(const bg_runtime *runtime, bool wide, bool keep_repeats,
                           struct bg_collector **collector);

/* Fails as a kind's add does: at a key, with the keys before it kept. */
bg_status bg_collector_add(struct bg_collector *collector, bg_hashes keys);

/* The keys so far, counted exactly, each part in the order of first adding. The set lasts until
 * the next add. Whether this succeeds or fails, the collector keeps every key.
 *
 * Dropping repeats reads every hash once more. With `may_guess` that is left out if a sample has
 * none. */
bg_status bg_collector_keys(struct bg_collector *collector, bool may_guess, bg_key_set *keys);

/* The memory that it holds, but for its short lists of runs. */
uint64_t bg_collector_bytes(const struct bg_collector *collector);

/* NULL is allowed. */
void bg_collector_free(struct bg_collector *collector);

/* How many threads may work on a set's parts at once, if each needs `scratch_bytes`. */
unsigned bg_collector_threads(const bg_runtime *runtime, uint64_t keys, uint64_t scratch_bytes);
