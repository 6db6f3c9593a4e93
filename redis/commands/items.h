/* Adds a command's items in batches, with one reply for each. */
#pragma once

#include "commands/request.h"

typedef struct addition {
    bool test_first;   /* report items that seem present */
    bool only_absent;  /* report them, and store no second copy */
    bool seen_matters; /* adding such an item changes the filter too */
    uint64_t room;     /* new items past this many are refused as BG_FULL */
    /* Optional. Whether an item that met BG_FULL shows that the rest have no room either. */
    bool (*is_full)(const request *r, bg_key item);
    void (*reply_added)(const request *r, bool is_new);
    void (*reply_refused)(const request *r, bg_status status);
} addition;

typedef struct additions {
    word_list changes; /* the items that a replica must add */
    uint64_t new_items;
} additions;

/* The items are the request's remaining words. One that is refused does not stop the rest. */
additions add_items(request *r, const addition *how);

typedef struct increments {
    bg_key *items;
    uint64_t *times;
    size_t count;
} increments;

/* Reads the request's remaining words as pairs of an item and a number. */
const char *read_increments(const request *r, const number_rule *rule, increments *found);

void reply_flag(const request *r, bool flag);
