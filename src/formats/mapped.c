#include "formats/mapped.h"

#include "core/memory.h"

static bool is_same_filter(const bg_filter *filter) {
    bg_header now;
    memcpy(&now, filter->mapping.data, sizeof now);
    return bg_header_had(filter, now, filter->checksums->seed);
}

/* Sharers only set bits, so a stretch that they changed gets another checksum before the file is at
 * rest again. A failure is damage only if neither happened while it was being summed. */
static bool stretch_is_sound(const bg_filter *filter, uint64_t number, bg_key stretch) {
    const _Atomic uint64_t *stored = (const _Atomic uint64_t *)filter->checksums->stored + number;
    const _Atomic uint64_t *header_checksum = bg_checksum_in(filter->mapping.data);
    while (is_same_filter(filter)) {
        if (bg_is_in_use(*filter->file_flags))
            return true;
        uint64_t seed = *header_checksum, expected = *stored;
        if (filter->runtime.kernel->checksum(stretch.data, stretch.size, seed + number + 1) ==
            expected)
            return true;
        atomic_thread_fence(memory_order_acquire);
        if (!bg_is_in_use(*filter->file_flags) && seed == *header_checksum && expected == *stored)
            break;
    }
    return false;
}

/* The first words that have any bit set. Another filter of the same size is unlikely to have all.
 */
static void take_sample(bg_checksums *sums, const bg_table *table) {
    enum { MOST_SEARCHED = 256 << 10 };
    size_t taken = 0, end = (size_t)bg_min(table->shape.size, MOST_SEARCHED);
    for (size_t at = 0; at < end && taken < BG_LENGTH(sums->sample); at += sizeof(uint64_t))
        if ((sums->sample[taken].bits = bg_load64(table->data + at)))
            sums->sample[taken++].offset = at;
}

bg_status bg_watch_mapping(bg_filter *filter, const bg_header *head, bg_key stored, bool lazily) {
    size_t count = stored.size / sizeof(uint64_t);
    bg_checksums *sums =
        bg_allocate(&filter->runtime, sizeof *sums + count * sizeof *sums->verified);
    if (!sums)
        return BG_NO_MEMORY;
    sums->is_sound = stretch_is_sound;
    sums->seed = head->checksum;
    sums->stored = stored.data;
    sums->lookups_left = 2 * count;
    sums->all_verified = !lazily;
    if (filter->kind->plain_blocks)
        take_sample(sums, filter->tables);
    filter->checksums = sums;
    filter->file_flags = bg_flags_in(filter->mapping.data);
    return BG_OK;
}

bg_status bg_check_mapping(const bg_filter *filter) {
    const bg_checksums *sums = filter->checksums;
    if (!sums || !filter->kind->plain_blocks)
        return bg_fail(BG_UNSUPPORTED, "the filter is not a map of a file that can be shared");
    const bg_table *table = filter->tables;
    bool is_sound = true;
    for (size_t i = 0; i < BG_LENGTH(sums->sample); i++)
        is_sound &= !(sums->sample[i].bits & ~bg_load64(table->data + sums->sample[i].offset));
    for (uint64_t at = 0; is_sound && at < table->shape.size; at += BG_STRETCH) {
        bg_key stretch = {table->data + at, (size_t)bg_min(BG_STRETCH, table->shape.size - at)};
        is_sound = stretch_is_sound(filter, at / BG_STRETCH, stretch);
    }
    return is_sound ? BG_OK : bg_fail(BG_DAMAGED, "the file was written to while it was mapped");
}
