/* A filter's list of tables, and who owns their bytes. */
#include "core/memory.h"

#include <inttypes.h>

uint64_t bg_table_bytes(const bg_filter *filter) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < filter->table_count; i++)
        bytes += filter->tables[i].shape.size;
    return bytes;
}

bg_status bg_check_fits(const bg_filter *filter, uint64_t bytes) {
    uint64_t limit = filter->runtime.memory_limit;
    if (limit && bytes > limit)
        return bg_fail(BG_NO_MEMORY,
                       "the filter needs at least %" PRIu64
                       " bytes, past the memory limit of %" PRIu64,
                       bytes, limit);
    if (bytes > SIZE_MAX / 2)
        return bg_fail(BG_NO_MEMORY,
                       "a filter of %" PRIu64 " bytes is too large for a 32-bit system", bytes);
    return BG_OK;
}

bg_status bg_plan_table(bg_filter *filter, bg_shape shape) {
    size_t count = filter->table_count;
    if (count == BG_MAX_TABLES)
        return bg_fail(BG_FULL, "the filter has reached the limit of %d tables", BG_MAX_TABLES);

    if (count == filter->table_room) {
        bg_table *tables = bg_allocate(&filter->runtime, bg_max(1, 2 * count) * sizeof *tables);
        if (!tables)
            return BG_NO_MEMORY;
        if (count)
            memcpy(tables, filter->tables, count * sizeof *tables);
        bg_release(&filter->runtime, filter->tables);
        filter->tables = tables;
        filter->table_room = bg_max(1, 2 * count);
    }
    filter->tables[filter->table_count++] = (bg_table){.shape = shape};
    return BG_OK;
}

bg_status bg_borrow_table(bg_filter *filter, bg_shape shape, const uint8_t *data) {
    BG_TRY(bg_plan_table(filter, shape));
    filter->tables[filter->table_count - 1].data = (uint8_t *)data;
    return BG_OK;
}

/* Gives a table memory of its own, holding what it borrowed, if anything. */
static bg_status own_table(const bg_filter *filter, bg_table *table) {
    uint8_t *data = bg_allocate_lines(&filter->runtime, table->shape.size, &table->allocation);
    if (!data)
        return BG_NO_MEMORY;
    bool may_be_changing = filter->runtime.concurrent && !filter->read_only;
    if (table->data && may_be_changing)
        for (size_t i = 0, size = table->shape.size; i < size; i++)
            data[i] =
                atomic_load_explicit((_Atomic uint8_t *)&table->data[i], memory_order_relaxed);
    else if (table->data)
        memcpy(data, table->data, table->shape.size);
    table->data = data;
    return BG_OK;
}

bg_status bg_allocate_tables(bg_filter *filter) {
    BG_TRY(bg_check_memory_limit(filter));
    for (size_t i = 0; i < filter->table_count; i++)
        if (!filter->tables[i].data)
            BG_TRY(own_table(filter, &filter->tables[i]));
    return BG_OK;
}

bg_status bg_own_tables(bg_filter *filter) {
    for (size_t i = 0; i < filter->table_count; i++)
        if (!filter->tables[i].allocation)
            BG_TRY(own_table(filter, &filter->tables[i]));
    return BG_OK;
}

bg_status bg_grow_table(bg_filter *filter, bg_shape shape) {
    BG_TRY(bg_plan_table(filter, shape));
    bg_status status = bg_allocate_tables(filter);
    if (status != BG_OK)
        bg_drop_tables(filter, filter->table_count - 1);
    return status;
}

void bg_drop_tables(bg_filter *filter, size_t keep) {
    while (filter->table_count > keep)
        bg_release(&filter->runtime, filter->tables[--filter->table_count].allocation);
}
