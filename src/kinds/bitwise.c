#include "kinds/bitwise.h"

#include "kinds/model.h"

#include <math.h>

BG_INLINE bg_status combine(bg_filter *filter, const bg_filter *other, bool unite) {
    for (size_t t = 0; t < filter->table_count; t++) {
        uint8_t *ours = filter->tables[t].data;
        const uint8_t *theirs = other->tables[t].data;
        for (size_t i = 0, size = filter->tables[t].shape.size; i < size; i++)
            ours[i] = unite ? ours[i] | theirs[i] : ours[i] & theirs[i];
    }
    return BG_OK;
}

bg_status bg_unite_bits(bg_filter *filter, const bg_filter *other) {
    return combine(filter, other, true);
}

bg_status bg_intersect_bits(bg_filter *filter, const bg_filter *other) {
    return combine(filter, other, false);
}

bg_stats bg_measure_bits(const bg_filter *filter, const bg_table *table, uint64_t bits) {
    const bg_shape *shape = &table->shape;
    double cells = (double)bits, probes = (double)shape->probes;
    double set = fmin(cells, (double)filter->runtime.kernel->count_bits(table->data, shape->size));
    return (bg_stats){
        .fill = set / cells,
        .estimated_keys = bg_throws_for(cells, set) / probes,
        .over_capacity =
            shape->capacity && bg_exceeds_throws(cells, set, (double)shape->capacity * probes),
    };
}
