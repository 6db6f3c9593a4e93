#include "kinds/top_k/list.h"

enum { CELLS_A_SLOT = 4, FIRST_TEXT_A_SLOT = 32 };
#define MAX_TEXT (UINT64_C(1) << 31)

static bg_shape array_shape(uint64_t cells, uint64_t cell_bytes) {
    return (bg_shape){.size = bg_round_up(cells * cell_bytes, BG_LINE_BYTES),
                      .cells = cells,
                      .cell_bits = 8 * cell_bytes};
}

static bg_shape text_shape(uint64_t slots, uint64_t bytes) {
    return array_shape(bg_round_up(bg_max(bytes, slots * FIRST_TEXT_A_SLOT), BG_LINE_BYTES), 1);
}

bg_status bg_top_plan_list(bg_filter *filter, uint32_t slots) {
    BG_TRY(bg_plan_table(filter, array_shape(slots, sizeof(bg_top_slot))));
    BG_TRY(bg_plan_table(filter, array_shape((uint64_t)slots * CELLS_A_SLOT, sizeof(uint32_t))));
    return bg_plan_table(filter, text_shape(slots, 0));
}

void bg_top_clear_list(bg_filter *filter) {
    filter->tables[BG_TOP_TEXT].shape = text_shape(bg_top_slots(filter), 0);
}

/* ---- The index: linear probing. A cell holds a slot's place plus one, or 0. ---- */

static uint32_t cell_count(const bg_filter *filter) { return bg_top_slots(filter) * CELLS_A_SLOT; }

static uint32_t next_cell(const bg_filter *filter, uint32_t cell) {
    return cell + 1 == cell_count(filter) ? 0 : cell + 1;
}

static uint32_t home_cell(const bg_filter *filter, uint64_t id) {
    return (uint32_t)bg_reduce(id, cell_count(filter));
}

/* BG_UNLISTED for an empty cell. */
static uint32_t place_in(const bg_filter *filter, uint32_t cell) {
    uint32_t value;
    memcpy(&value, filter->tables[BG_TOP_INDEX].data + (size_t)cell * sizeof value, sizeof value);
    return value - 1;
}

static void set_cell(const bg_filter *filter, uint32_t cell, uint32_t place) {
    uint32_t value = place + 1;
    memcpy(filter->tables[BG_TOP_INDEX].data + (size_t)cell * sizeof value, &value, sizeof value);
}

static uint8_t *slot_bytes(const bg_filter *filter, uint32_t place) {
    return filter->tables[BG_TOP_HEAP].data + (size_t)place * sizeof(bg_top_slot);
}

static void store_slot(bg_filter *filter, uint32_t place, bg_top_slot slot) {
    memcpy(slot_bytes(filter, place), &slot, sizeof slot);
    if (slot.form)
        set_cell(filter, slot.cell, place);
}

/* RedisBloom saved an item only up to its first zero byte, so the start of a key matches too. */
static bool starts_with(bg_key key, bg_key start) {
    return start.size <= key.size && (!start.size || memcmp(key.data, start.data, start.size) == 0);
}

uint32_t bg_top_find(const bg_filter *filter, const bg_top_key *key) {
    for (uint32_t cell = home_cell(filter, key->id);; cell = next_cell(filter, cell)) {
        uint32_t place = place_in(filter, cell);
        if (place == BG_UNLISTED)
            return place;
        bg_top_slot slot = bg_top_slot_at(filter, place);
        if (slot.id == key->id &&
            (!key->has_weak_id || starts_with(key->text, bg_top_text(filter, slot))))
            return place;
    }
}

static uint32_t first_empty_cell(const bg_filter *filter, uint64_t id) {
    uint32_t cell = home_cell(filter, id);
    while (place_in(filter, cell) != BG_UNLISTED)
        cell = next_cell(filter, cell);
    return cell;
}

static uint32_t distance(const bg_filter *filter, uint32_t from, uint32_t to) {
    return to >= from ? to - from : to + cell_count(filter) - from;
}

uint32_t bg_top_probes_to(const bg_filter *filter, bg_top_slot slot) {
    return distance(filter, home_cell(filter, slot.id), slot.cell);
}

/* A later entry moves back into the gap if its search would stop there. */
static void empty_cell(bg_filter *filter, uint32_t gap) {
    for (uint32_t cell = next_cell(filter, gap); place_in(filter, cell) != BG_UNLISTED;
         cell = next_cell(filter, cell)) {
        uint32_t place = place_in(filter, cell);
        bg_top_slot slot = bg_top_slot_at(filter, place);
        if (bg_top_probes_to(filter, slot) < distance(filter, gap, cell))
            continue;
        slot.cell = gap;
        store_slot(filter, place, slot);
        gap = cell;
    }
    set_cell(filter, gap, BG_UNLISTED);
}

/* ---- The text: keys are appended, and the listed ones move to a new table when it is full. ----
 */

static uint32_t append_text(bg_table *table, bg_key text) {
    uint64_t start = table->shape.extra[0];
    if (text.size)
        memcpy(table->data + start, text.data, text.size);
    table->shape.extra[0] += text.size;
    return (uint32_t)start;
}

bg_status bg_top_make_room(bg_filter *filter, size_t size) {
    uint32_t slots = bg_top_slots(filter);
    uint64_t listed = 0;
    for (uint32_t place = 0; place < slots; place++)
        listed += bg_top_slot_at(filter, place).size;
    if (size > MAX_TEXT - listed)
        return bg_fail(BG_FULL, "the listed keys would pass the limit of 2 GiB");
    BG_TRY(bg_grow_table(filter, text_shape(slots, bg_min(2 * listed + size, MAX_TEXT))));

    bg_table fresh = filter->tables[BG_TOP_TABLES];
    for (uint32_t place = 0; place < slots; place++) {
        bg_top_slot slot = bg_top_slot_at(filter, place);
        slot.start = slot.form ? append_text(&fresh, bg_top_text(filter, slot)) : 0;
        store_slot(filter, place, slot);
    }
    filter->tables[BG_TOP_TABLES] = filter->tables[BG_TOP_TEXT];
    filter->tables[BG_TOP_TEXT] = fresh;
    bg_drop_tables(filter, BG_TOP_TABLES);
    return BG_OK;
}

/* ---- The heap ---- */

void bg_top_put(bg_filter *filter, uint32_t place, const bg_top_key *key, uint32_t count) {
    bg_top_slot old = bg_top_slot_at(filter, place);
    if (old.form)
        empty_cell(filter, old.cell);
    store_slot(filter, place,
               (bg_top_slot){.id = key->id,
                             .count = count,
                             .form = key->form,
                             .start = append_text(&filter->tables[BG_TOP_TEXT], key->text),
                             .size = (uint32_t)key->text.size,
                             .cell = first_empty_cell(filter, key->id)});
}

/* The first step down also passes a child of equal count. */
void bg_top_recount(bg_filter *filter, uint32_t place, uint32_t count) {
    uint32_t slots = bg_top_slots(filter);
    for (uint64_t bound = (uint64_t)count + 1; 2 * place + 1 < slots; bound = count) {
        uint32_t child = 2 * place + 1;
        child += child + 1 < slots &&
                 bg_top_count_at(filter, child + 1) < bg_top_count_at(filter, child);
        if (bg_top_count_at(filter, child) >= bound)
            break;
        bg_top_slot slot = bg_top_slot_at(filter, place);
        store_slot(filter, place, bg_top_slot_at(filter, child));
        store_slot(filter, child, slot);
        place = child;
    }
    memcpy(slot_bytes(filter, place) + offsetof(bg_top_slot, count), &count, sizeof count);
}

/* ---- Files ---- */

static bool has_shape(const bg_filter *filter, size_t table, bg_shape wanted) {
    return memcmp(&filter->tables[table].shape, &wanted, sizeof wanted) == 0;
}

static bool has_valid_shapes(const bg_filter *filter) {
    uint64_t slots = filter->tables[BG_TOP_HEAP].shape.cells;
    const bg_shape *text = &filter->tables[BG_TOP_TEXT].shape;
    if (slots == 0 || slots > BG_MAX_TOP_KEYS || text->size > MAX_TEXT)
        return false;
    bg_shape wanted_text = text_shape(slots, text->size);
    wanted_text.extra[0] = bg_min(text->extra[0], text->size);
    return has_shape(filter, BG_TOP_HEAP, array_shape(slots, sizeof(bg_top_slot))) &&
           has_shape(filter, BG_TOP_INDEX, array_shape(slots * CELLS_A_SLOT, sizeof(uint32_t))) &&
           has_shape(filter, BG_TOP_TEXT, wanted_text);
}

bool bg_top_list_is_valid(const bg_filter *filter) {
    if (!has_valid_shapes(filter))
        return false;
    uint64_t text_used = filter->tables[BG_TOP_TEXT].shape.extra[0], listed = 0, unmatched = 0;
    for (uint32_t cell = 0; cell < cell_count(filter); cell++)
        unmatched += place_in(filter, cell) != BG_UNLISTED;
    for (uint32_t place = 0; place < bg_top_slots(filter); place++) {
        bg_top_slot slot = bg_top_slot_at(filter, place);
        bool fits_form = slot.form == BG_BYTE_KEYS ||
                         (slot.form == BG_INTEGER_KEYS && slot.size == sizeof(uint64_t)) ||
                         (slot.form == 0 && slot.size == 0 && slot.count == 0);
        if (!fits_form || (uint64_t)slot.start + slot.size > text_used ||
            (slot.form &&
             (slot.cell >= cell_count(filter) || place_in(filter, slot.cell) != place)))
            return false;
        listed += slot.size;
        unmatched -= slot.form != 0;
    }
    return unmatched == 0 && listed <= text_used;
}
