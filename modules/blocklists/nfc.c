#include "blocklists/nfc.h"

#include "core/bits.h"

/* Each composite, in rising order, is its first and its second. */
static const uint32_t composites[] = {
#include "blocklists/unicode/composites.inc"
};
static const uint32_t firsts[] = {
#include "blocklists/unicode/firsts.inc"
};
static const uint32_t seconds[] = {
#include "blocklists/unicode/seconds.inc"
};

/* Hangul stays whole, since nothing can come between its parts. */
static size_t decompose(uint32_t *points, size_t count) {
    for (size_t at = 0; at < count;) {
        size_t pair = bg_last_at_most(composites, BG_LENGTH(composites), points[at]);
        if (composites[pair] != points[at]) {
            at++;
            continue;
        }
        memmove(points + at + 1, points + at, (count++ - at) * sizeof *points);
        points[at] = firsts[pair];
        points[at + 1] = seconds[pair];
    }
    return count;
}

/* 0 if the two make nothing. */
static uint32_t compose(uint32_t first, uint32_t second) {
    enum { LEAD = 0x1100, VOWEL = 0x1161, TAIL = 0x11a8, SYLLABLE = 0xac00 };
    enum { LEADS = 19, VOWELS = 21, TAILS = 28 /* the first of them is none */ };
    if (first - LEAD < LEADS && second - VOWEL < VOWELS)
        return SYLLABLE + ((first - LEAD) * VOWELS + second - VOWEL) * TAILS;
    if (first - SYLLABLE < LEADS * VOWELS * TAILS && (first - SYLLABLE) % TAILS == 0 &&
        second - TAIL < TAILS - 1)
        return first + 1 + second - TAIL;
    for (size_t pair = 0; pair < BG_LENGTH(composites); pair++)
        if (seconds[pair] == second && firsts[pair] == first)
            return composites[pair];
    return 0;
}

static void sort_marks(uint32_t *points, size_t count, bg_traits_of *traits_of) {
    for (size_t i = 1; i < count; i++) {
        uint32_t point = points[i];
        unsigned class = traits_of(point) & BG_CLASS;
        size_t at = i;
        for (; class > 0 && at > 0 && (traits_of(points[at - 1]) & BG_CLASS) > class; at--)
            points[at] = points[at - 1];
        points[at] = point;
    }
}

size_t bg_normalise(uint32_t *points, size_t count, bg_traits_of *traits_of) {
    count = decompose(points, count);
    sort_marks(points, count, traits_of);
    size_t kept = 0;
    uint32_t *starter = NULL;
    unsigned last_class = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned traits = traits_of(points[i]), class = traits & BG_CLASS;
        bool may_join =
            starter && (traits & BG_COMPOSES) && (last_class == 0 || last_class < class);
        uint32_t composite = may_join ? compose(*starter, points[i]) : 0;
        if (composite) {
            *starter = composite;
            continue;
        }
        starter = class == 0 ? points + kept : starter;
        last_class = class;
        points[kept++] = points[i];
    }
    return kept;
}
