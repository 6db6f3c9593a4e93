#include "probe/hash.h"

#include "keys/key_type.h"

/* A stage while it holds digests. */
typedef struct digests {
    const bg_filter *filter;
    bg_stage *stage;
    size_t count;
    bool is_first; /* in its batch */
} digests;

static void digest_keys(digests *out, const bg_key *keys, size_t count, size_t following) {
    const bg_filter *filter = out->filter;
    uint64_t *low = out->stage->low + out->count, *high = out->stage->high + out->count;
    out->count += count;
    if (filter->kind->hash) {
        filter->kind->hash(filter, keys, count, low, high);
        return;
    }
    filter->runtime.kernel->digest_many(keys, count, following, out->is_first, filter->seed, low);
    if (filter->wide)
        filter->runtime.kernel->digest_high_many(keys, count, filter->seed, high);
}

/* The bytes that stand for an integer in this filter. */
static bg_key integer_key(const bg_filter *filter, uint64_t value, uint8_t bytes[8]) {
    bool narrow = filter->kind->hash && filter->key_type->integer_width == 4;
    size_t width = narrow ? 4 : 8;
    if (filter->kind->integer_bytes)
        return (bg_key){bytes, filter->kind->integer_bytes(value, width, bytes)};
    bg_store64(bytes, value);
    return (bg_key){bytes, width};
}

static void digest_prepared(void *context, bg_key key) {
    digests *out = context;
    uint8_t bytes[8];
    if (out->filter->key_type->integer_width && key.size == sizeof bytes) /* or it is compound */
        key = integer_key(out->filter, bg_load64(key.data), bytes);
    digest_keys(out, &key, 1, 0);
}

/* Digests a stage of the `left` keys. */
static bg_status digest_bytes(digests *out, const bg_key *keys, size_t left) {
    size_t count = bg_min(left, BG_STAGE);
    const bg_filter *filter = out->filter;
    if (!filter->key_type->prepare) {
        digest_keys(out, keys, count, left - count);
        return BG_OK;
    }
    for (size_t i = 0; i < count; i++)
        BG_TRY(bg_prepare_key(filter, keys[i], false, digest_prepared, out));
    return BG_OK;
}

static bg_status digest_integers(digests *out, const uint64_t *values, size_t count) {
    const bg_key_type *type = out->filter->key_type;
    if (type->prepare && !type->integer_width)
        return bg_fail(BG_BAD_KEY, "the filter has %s keys, which are not integers", type->name);

    uint8_t bytes[BG_STAGE][8];
    bg_key keys[BG_STAGE];
    size_t fitting = 0;
    for (; fitting < count; fitting++) {
        if (type->integer_width == 4 && (int64_t)values[fitting] != (int32_t)values[fitting])
            break;
        keys[fitting] = integer_key(out->filter, values[fitting], bytes[fitting]);
    }
    if (fitting)
        digest_keys(out, keys, fitting, 0);
    return fitting == count ? BG_OK : bg_fail(BG_BAD_KEY, "the integer does not fit in int32");
}

/* Turns digests into hashes. `has_high` is whether the stage's high words were written. */
static void spread(const digests *in, bool has_high) {
    const bg_filter *filter = in->filter;
    bg_stage *stage = in->stage;
    stage->hashes = (bg_hashes){stage->low, filter->wide ? stage->high : stage->low, in->count};
    if (filter->kind->hash)
        return;
    if (has_high)
        for (size_t i = 0; i < in->count; i++)
            stage->low[i] += bg_mix(stage->high[i]);
    filter->runtime.kernel->mix_many(stage->low, bg_salt(filter->seed), in->count, stage->low);
    if (filter->wide)
        for (size_t i = 0; i < in->count; i++)
            stage->high[i] ^= stage->low[i];
}

/* Whether every integer is its own digest. */
static bool takes_integers_whole(const bg_filter *filter) {
    const bg_key_type *type = filter->key_type;
    return !filter->kind->hash && (!type->prepare || type->integer_width == 8);
}

static bg_status fail_unhashed(const bg_filter *filter) {
    return bg_fail(BG_UNSUPPORTED, "a %s filter takes only byte keys", filter->kind->name);
}

static bg_status pass_unhashed(const bg_filter *filter, bg_batch keys, bg_stage *stage) {
    bool usable = keys.form == BG_BATCH_KEYS && !filter->collector;
    stage->hashes = (bg_hashes){.count = usable ? keys.count : 0, .unhashed = keys.items};
    return usable ? BG_OK : fail_unhashed(filter);
}

bg_status bg_hash_stage(const bg_filter *filter, bg_batch batch, size_t start, bg_stage *stage) {
    size_t count = bg_min(BG_STAGE, batch.count - start);
    if (filter->kind->rehashes)
        return pass_unhashed(filter, bg_batch_part(batch, start, start + count), stage);

    digests out = {filter, stage, 0, start == 0};
    bg_status status = BG_OK;
    if (batch.form == BG_BATCH_KEYS) {
        status = digest_bytes(&out, (const bg_key *)batch.items + start, batch.count - start);
    } else if (batch.form == BG_BATCH_HASHES) {
        for (const bg_hash *given = (const bg_hash *)batch.items + start; out.count < count;) {
            stage->low[out.count] = given->low;
            stage->high[out.count++] = given++->high;
        }
    } else if (takes_integers_whole(filter)) {
        const uint64_t *values = (const uint64_t *)batch.items + start;
        filter->runtime.kernel->mix_many(values, bg_salt(filter->seed), count, stage->low);
        /* The CPU's own prefetcher loses the thread while a stage is probed. */
        size_t end = bg_min(batch.count - start, 3 * BG_STAGE);
        for (size_t i = start ? 2 * BG_STAGE : BG_STAGE; i < end; i += BG_LINE_BYTES / 8)
            bg_prefetch(values + i);
        stage->hashes = (bg_hashes){stage->low, stage->low, count};
        return BG_OK;
    } else {
        status = digest_integers(&out, (const uint64_t *)batch.items + start, count);
    }
    spread(&out, filter->wide || batch.form == BG_BATCH_HASHES);
    return status == BG_OK ? BG_OK : bg_fail_at(status, start + out.count);
}

bg_status bg_hash_tries(const bg_filter *filter, bg_batch batch, size_t *start, bg_stage *stage,
                        size_t owners[BG_STAGE]) {
    const bg_key *keys = batch.items;
    digests out = {filter, stage, 0};
    bg_status status = BG_OK;
    while (*start < batch.count && out.count + BG_MAX_LOOKUP_KEYS <= BG_STAGE) {
        size_t first = out.count;
        status = bg_prepare_key(filter, keys[*start], true, digest_prepared, &out);
        if (status != BG_OK)
            break;
        while (first < out.count)
            owners[first++] = *start;
        ++*start;
    }
    spread(&out, filter->wide);
    return status == BG_OK ? BG_OK : bg_fail_at(status, *start);
}

bg_batch bg_batch_part(bg_batch batch, size_t start, size_t end) {
    static const size_t key_sizes[] = {sizeof(bg_key), sizeof(uint64_t), sizeof(bg_hash)};
    return (bg_batch){batch.form, (const char *)batch.items + start * key_sizes[batch.form],
                      end - start};
}

bg_status bg_hash_many(const bg_filter *filter, const bg_key *keys, size_t count, bg_hash *hashes) {
    if (filter->kind->rehashes)
        return fail_unhashed(filter);
    bg_stage stage;
    for (size_t start = 0; start < count; start += BG_STAGE) {
        digests out = {filter, &stage, 0, start == 0};
        bg_status status = digest_bytes(&out, keys + start, count - start);
        for (size_t i = 0; i < out.count; i++)
            hashes[start + i] = (bg_hash){stage.low[i], filter->wide ? stage.high[i] : 0};
        if (status != BG_OK)
            return bg_fail_at(status, start + out.count);
    }
    return BG_OK;
}
