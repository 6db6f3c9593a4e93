/* The 128 bits that stand for a key. Digests are uniform, so their high word also places them, in
 * order, in a table or a file. */
#pragma once

#include "core/bits.h"
#include "core/error.h"

typedef bg_hash bg_digest;

/* The most digests that the layers below the public calls take at once. */
enum { BG_EXACT_STAGE = 1024 };

/* Tables mark their slots with zero words and with this low word, so no digest has those. */
#define BG_SEALED UINT64_MAX

static inline bg_digest bg_digest_from(bg_hash hash) {
    return (bg_digest){hash.low == 0 || hash.low == BG_SEALED ? 1 : hash.low,
                       hash.high ? hash.high : 1};
}

static inline bool bg_digest_is(bg_digest a, bg_digest b) {
    return ((a.high ^ b.high) | (a.low ^ b.low)) == 0;
}

static inline bool bg_digest_precedes(bg_digest a, bg_digest b) {
    return bg_unlikely(a.high == b.high) ? a.low < b.low : a.high < b.high;
}

/* Takes the next digests of a rising sequence. */
typedef bg_status bg_digest_sink(void *context, const bg_digest *sorted, size_t count);
