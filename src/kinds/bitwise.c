#include "kinds/bitwise.h"

#include "kinds/model.h"

#include <math.h>

BG_INLINE void combine(bg_table *table, const bg_table *other, bool unite) {
    uint8_t *ours = table->data;
    const uint8_t *theirs = other->data;
    for (size_t i = 0, size = table->shape.size; i < size; i++)
        ours[i] = unite ? ours[i] | theirs[i] : ours[i] & theirs[i];
}

void bg_unite_table(bg_table *table, const bg_table *other) { combine(table, other, true); }

/* A plain store could undo another process's add. */
static void unite_atomically(bg_table *table, const bg_table *other) {
    _Atomic uint64_t *ours = (_Atomic uint64_t *)table->data;
    for (size_t i = 0; i < table->shape.size / sizeof *ours; i++) {
        uint64_t missing = bg_load64(other->data + i * sizeof *ours) & ~ours[i];
        if (missing)
            ours[i] |= missing;
    }
}

bg_status bg_unite_bits(bg_filter *filter, const bg_filter *other) {
    for (size_t i = 0; i < filter->table_count; i++)
        (filter->sharing ? unite_atomically : bg_unite_table)(&filter->tables[i],
                                                              &other->tables[i]);
    return BG_OK;
}

bg_status bg_intersect_bits(bg_filter *filter, const bg_filter *other) {
    for (size_t i = 0; i < filter->table_count; i++)
        combine(&filter->tables[i], &other->tables[i], false);
    return BG_OK;
}

bg_stats bg_measure_bits(const bg_filter *filter, const bg_table *table, uint64_t bits) {
    const bg_shape *shape = &table->shape;
    double cells = (double)bits, probes = (double)shape->probes;
    double set = fmin(cells, (double)filter->runtime.kernel->count_bits(table->data, shape->size));
    return (bg_stats){
        .fill = set / cells,
        .estimated_keys = bg_estimate_throws(cells, set) / probes,
        .over_capacity =
            shape->capacity && bg_exceeds_throws(cells, set, (double)shape->capacity * probes),
    };
}
