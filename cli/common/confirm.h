/* Settles a filter's "maybe"s against the list that it was built from. A failure ends the process.
 */
#pragma once

#include "input/input.h"

typedef struct confirmer confirmer;

/* `list` names the list and how to read it; its paths and the filter must outlive the confirmer.
 * `memory` caps the anonymous memory, or is 0 for the default. The list is read at the first need.
 */
confirmer *confirm_open(const bg_filter *filter, const input_options *list, uint64_t memory);

/* Turns to false each true answer whose key the list does not hold. The keys are those that the
 * filter was asked. One thread at a time may call this. */
void confirm_answers(confirmer *list, const bg_key *keys, size_t count, bool *answers);

void confirm_close(confirmer *list);
