/* `static`: built once from all its keys, in little more than the fingerprint's bits a key. */
#include "kinds/model.h"
#include "kinds/static/fill.h"

#include <math.h>

enum {
    /* A shard's rows fit in the cache, and the directory adds 0.02 bits a key. */
    KEYS_PER_SHARD = 4096,
    /* With this and one spare block, few shards need a second seed. */
    KEYS_PER_SPARE = 16,
    /* For keys that crowd a few shards, as those picked by their hashes do. */
    CROWDED_KEYS_PER_SPARE = 2,
    MAX_FINGERPRINT_BITS = 64,
};

/* Each shard lies within one part of the key set, or is made of whole parts. */
static uint64_t shards_for(uint64_t keys) {
    uint64_t least = bg_divide_up(keys, KEYS_PER_SHARD);
    uint64_t shards = 1;
    while (shards < bg_min(least, BG_KEY_SET_PARTS))
        shards *= 2;
    return bg_round_up(least, shards);
}

/* A lookup reads whole groups of eight words, from its block and the next. */
static uint64_t size_of(const bg_shape *shape) {
    uint64_t words =
        (shape->cells / BG_RIBBON_WIDTH) * shape->cell_bits + bg_round_up(shape->cell_bits, 8);
    return bg_directory_bytes(shape->extra[BG_SHARDS]) + bg_round_up(8 * words, BG_LINE_BYTES);
}

static bg_status shape_for(const bg_filter *filter, uint64_t keys_per_spare, bg_shape *shape) {
    double rate = bg_key_rate(filter) - bg_collision_rate(filter, (double)filter->capacity);
    int bits = 1;
    while (bits <= MAX_FINGERPRINT_BITS && ldexp(1, -bits) > rate)
        bits++;
    uint64_t shards = shards_for(filter->capacity);
    *shape = (bg_shape){
        .cells = bg_blocks_before(filter->capacity, shards, keys_per_spare) * BG_RIBBON_WIDTH,
        .cell_bits = bits,
        .probes = BG_RIBBON_WIDTH,
        .capacity = filter->capacity,
        .extra[BG_SHARDS] = shards,
    };
    shape->size = size_of(shape);
    return bits <= MAX_FINGERPRINT_BITS && shape->size <= BG_MAX_BYTES ? BG_OK
                                                                       : bg_fail_too_large();
}

static bg_status plan(bg_filter *filter, const bg_options *options) {
    (void)options;
    bg_shape shape;
    BG_TRY(shape_for(filter, KEYS_PER_SPARE, &shape));
    return bg_plan_table(filter, shape);
}

static bg_status build_with(bg_filter *filter, const bg_key_set *keys, uint64_t keys_per_spare) {
    bg_shape shape;
    BG_TRY(shape_for(filter, keys_per_spare, &shape));
    shape.total = keys->count;
    BG_TRY(bg_grow_table(filter, shape));
    bg_status status = bg_fill_ribbon(filter, keys, keys_per_spare);
    if (status != BG_OK)
        bg_drop_tables(filter, 0);
    return status;
}

static bg_status build(bg_filter *filter, const bg_key_set *keys) {
    bg_status status = build_with(filter, keys, KEYS_PER_SPARE);
    return status == BG_FULL && !keys->is_guess ? build_with(filter, keys, CROWDED_KEYS_PER_SPARE)
                                                : status;
}

static bool is_valid(const bg_filter *filter) {
    if (filter->table_count != 1)
        return false;
    const bg_shape *shape = &filter->tables->shape;
    uint64_t shards = shape->extra[BG_SHARDS];
    if (shape->cell_bits == 0 || shape->cell_bits > MAX_FINGERPRINT_BITS || shards == 0 ||
        shards > UINT32_MAX || shape->cells > BG_MAX_BYTES * 8 || shape->cells == 0 ||
        shape->cells % BG_RIBBON_WIDTH != 0 || shape->probes != BG_RIBBON_WIDTH ||
        shape->total > shape->cells || shape->size != size_of(shape))
        return false;
    for (uint64_t i = 0; i < shards; i++) {
        uint64_t shard = bg_load64(filter->tables->data + 8 * i);
        if (bg_first_block(shard) + bg_shard_blocks(shard) > shape->cells / BG_RIBBON_WIDTH)
            return false;
    }
    return true;
}

static void may_contain(const bg_filter *filter, bg_hashes keys, bool *answers) {
    bg_ribbon table = bg_ribbon_of(filter->tables);
    if (filter->tables->shape.total == 0)
        memset(answers, 0, keys.count);
    else
        filter->runtime.kernel->ribbon->look_up(&table, keys.low, keys.high, keys.count, answers);
}

static bg_digest_lookup *single_lookup(const bg_filter *filter) {
    return filter->tables->shape.total ? filter->runtime.kernel->ribbon->look_up_one : NULL;
}

static bool verify_reads(const bg_filter *filter, uint64_t low, uint64_t high) {
    bg_ribbon table = bg_ribbon_of(filter->tables);
    const uint8_t *shard = bg_shard_of(&table, low);
    bg_window window = bg_window_of(bg_load64(shard), low, high, table.bits);
    return bg_verify_bytes(filter, shard, 8) &&
           bg_verify_bytes(filter, table.blocks + window.offset, 2 * 8 * table.bits);
}

static double rate_at(const bg_filter *filter, double keys) {
    double fingerprint_rate = ldexp(1, -(int)filter->tables->shape.cell_bits);
    return keys > 0 ? fingerprint_rate + bg_collision_rate(filter, keys) : 0;
}

static bg_stats measure(const bg_filter *filter) {
    const bg_shape *shape = &filter->tables->shape;
    double keys = (double)shape->total;
    return (bg_stats){.fill = keys / (double)shape->cells,
                      .estimated_keys = keys,
                      .current_fp_rate = rate_at(filter, keys)};
}

const bg_kind bg_static_kind = {
    .name = "static",
    .built_at_once = true,
    .plan = plan,
    .is_valid = is_valid,
    .rate_at = rate_at,
    .measure = measure,
    .may_contain = may_contain,
    .build = build,
    .single_lookup = single_lookup,
    .verify_reads = verify_reads,
};
