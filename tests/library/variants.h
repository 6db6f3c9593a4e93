/* Small filters of every kind, and of each shape that a kind can take. */
#pragma once

#include "support.h"

static inline uint64_t stopped_clock(void *context) {
    (void)context;
    return 1000000;
}

static inline void for_each_variant(void (*check)(bg_options)) {
    static const bg_options others[] = {
        {.kind = "scalable", .capacity = 100},
        {.kind = "scalable", .capacity = 30, .fp_rate = 0.2, .growth = 1},
        {.kind = "cuckoo", .capacity = 30, .growth = 2},
        {.kind = "window", .capacity = 100, .fp_rate = 0.1},
        {.kind = "window", .capacity = 500, .window_seconds = 1, .clock = stopped_clock},
        {.kind = "count-min", .width = 501, .depth = 3},
        {.kind = "top-k", .k = 7},
    };
    const char *kind;
    FOR_EACH_KIND(kind) {
        check((bg_options){.kind = kind, .capacity = 500});
        check((bg_options){.kind = kind, .capacity = 500, .fp_rate = 1e-7});
    }
    for (size_t i = 0; i < LENGTH(others); i++)
        check(others[i]);
}
