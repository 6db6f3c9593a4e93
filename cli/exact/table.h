/* Digests in memory, by linear probing. A digest's slot rises with its value, so the table grows in
 * place, in one sweep, and is always nearly sorted. */
#pragma once

#include "digest.h"

typedef struct table {
    digest *slots; /* 0 is an empty slot */
    size_t homes;  /* the slots at which a probe can start */
    size_t count;
    size_t bytes; /* the most that it may grow to */
} table;

table table_open(size_t bytes);
void table_close(table *held);

/* False if the table cannot grow enough for `more` digests. */
bool table_make_room(table *held, size_t more);

bool table_contains(const table *held, digest value);

/* Passes over each digest that is marked as seen. Marks those that it holds, and adds the rest. */
void table_test_and_add(table *held, const digest *digests, size_t count, bool *seen);

/* Returns the digests in order. After this, the table can only be closed. */
const digest *table_sort(table *held);
