/* The list of our kinds, and what each can do. */
#include "kinds/kind.h"

#include <stdio.h>

extern const bg_kind bg_bloom_kind, bg_classic_kind, bg_partitioned_kind, bg_scalable_kind,
    bg_counting_kind, bg_cuckoo_kind, bg_window_kind, bg_static_kind, bg_count_min_kind,
    bg_split_block_kind, bg_top_k_kind;

static const bg_kind *const kinds[] = {
    &bg_bloom_kind,     &bg_classic_kind,     &bg_partitioned_kind, &bg_scalable_kind,
    &bg_counting_kind,  &bg_cuckoo_kind,      &bg_window_kind,      &bg_static_kind,
    &bg_count_min_kind, &bg_split_block_kind, &bg_top_k_kind,
};

const bg_kind *bg_kind_at(size_t index) { return index < BG_LENGTH(kinds) ? kinds[index] : NULL; }

const char *bg_kind_name(size_t index) {
    const bg_kind *kind = bg_kind_at(index);
    return kind ? kind->name : NULL;
}

const bg_kind *bg_find_kind(const char *name) {
    const bg_kind *kind = NULL;
    for (size_t i = 0; (kind = bg_kind_at(i)) && strcmp(kind->name, name) != 0; i++)
        ;
    return kind;
}

static const char *verb_for(bg_ability ability) {
    switch (ability) {
    case BG_CAN_REMOVE:
        return "remove keys";
    case BG_CAN_COUNT:
        return "count keys";
    case BG_CAN_RANK:
        return "list its most frequent keys";
    case BG_CAN_UNION:
        return "merge";
    case BG_CAN_INTERSECT:
        return "intersect";
    default:
        return "change once built";
    }
}

bg_status bg_require(const bg_filter *filter, bg_ability ability) {
    if (filter->kind->abilities & ability)
        return BG_OK;
    char able[160] = "";
    size_t length = 0;
    for (size_t i = 0; bg_kind_at(i) && length < sizeof able; i++)
        if (bg_kind_at(i)->abilities & ability)
            length += (size_t)snprintf(able + length, sizeof able - length, "%s%s",
                                       length ? ", " : "", bg_kind_name(i));
    return bg_fail(BG_UNSUPPORTED, "a %s filter cannot %s; these kinds can: %s", filter->kind->name,
                   verb_for(ability), able);
}
