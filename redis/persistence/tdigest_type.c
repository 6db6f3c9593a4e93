#include "persistence/tdigest_type.h"

#include "host/runtime.h"
#include "persistence/load.h"
#include "values/keyspace.h"

#include <math.h>
#include <string.h>

enum { ENCODING = 0, FIXED_BYTES = sizeof(tdigest) - offsetof(tdigest, compression) };

static bg_key stored_bytes(const tdigest *d) {
    return (bg_key){&d->compression, FIXED_BYTES + d->count * sizeof(centroid)};
}

/* Makes the digest that `fields` describe, with its centroids still to come. */
static const char *begin_tdigest(const tdigest *fields, tdigest **d) {
    if (fields->compression == 0 || fields->count > capacity_of(fields))
        return DAMAGED;
    *d = new_tdigest(fields->compression);
    if (!*d)
        return NO_MEMORY;
    **d = *fields;
    return NULL;
}

const char *load_tdigest_bytes(bg_key bytes, tdigest **d) {
    *d = NULL;
    if (bytes.size < FIXED_BYTES || (bytes.size - FIXED_BYTES) % sizeof(centroid) != 0)
        return DAMAGED;
    tdigest fields = {.count = (bytes.size - FIXED_BYTES) / sizeof(centroid)};
    memcpy((char *)&fields + offsetof(tdigest, compression), bytes.data, FIXED_BYTES);
    const char *reason = begin_tdigest(&fields, d);
    if (reason)
        return reason;
    memcpy((*d)->centroids, (const char *)bytes.data + FIXED_BYTES, bytes.size - FIXED_BYTES);
    if (is_sound(*d))
        return NULL;
    redis.Free(*d);
    return DAMAGED;
}

/* ---- The RDB ---- */

static void save(redis_io *io, void *saved) {
    const tdigest *d = saved;
    redis.SaveDouble(io, (double)d->compression);
    redis.SaveDouble(io, d->min);
    redis.SaveDouble(io, d->max);
    redis.SaveUnsigned(io, capacity_of(d));
    redis.SaveUnsigned(io, d->count);
    redis.SaveUnsigned(io, 0); /* unmerged nodes */
    redis.SaveUnsigned(io, d->compressions);
    redis.SaveDouble(io, d->weight);
    redis.SaveDouble(io, 0); /* their weight */
    for (size_t i = 0; i < d->count; i++)
        redis.SaveDouble(io, d->centroids[i].mean);
    for (size_t i = 0; i < d->count; i++)
        redis.SaveDouble(io, d->centroids[i].weight);
}

static bool load_fields(redis_io *io, tdigest *fields) {
    double compression = redis.LoadDouble(io);
    if (!(compression >= 1 && compression < 0x1p53 && compression == floor(compression)))
        return false;
    fields->compression = (uint64_t)compression;
    fields->min = redis.LoadDouble(io);
    fields->max = redis.LoadDouble(io);
    uint64_t capacity = redis.LoadUnsigned(io);
    fields->count = redis.LoadUnsigned(io);
    uint64_t unmerged = redis.LoadUnsigned(io);
    fields->compressions = redis.LoadUnsigned(io);
    fields->weight = redis.LoadDouble(io);
    double unmerged_weight = redis.LoadDouble(io);
    fields->weight += unmerged_weight;
    return capacity == capacity_of(fields) && unmerged <= (fields->count == 0) &&
           unmerged_weight == (double)unmerged;
}

/* RedisBloom saves a digest of one value without its centroid, and loads one of weight 0 in its
 * place. The lost value is an extreme that no centroid has, or else is unknown. */
static void restore_lost_value(tdigest *d) {
    size_t kept = 0;
    double weight = 0;
    for (size_t i = 0; i < d->count; i++) {
        weight += d->centroids[i].weight;
        if (d->centroids[i].weight != 0)
            d->centroids[kept++] = d->centroids[i];
    }
    d->count = kept;
    if (d->weight - weight != 1 || d->weight >= 0x1p53 || (kept == 0 && d->min != d->max))
        return;
    double lost = d->min;
    if (kept > 0 && d->centroids[0].mean <= d->min)
        lost = d->centroids[kept - 1].mean < d->max ? d->max : d->centroids[kept / 2].mean;
    d->weight = weight;
    if (kept == 0 || is_sound(d))
        add_values(d, &lost, 1);
}

static const char *load_tdigest(redis_io *io, tdigest **loaded) {
    tdigest fields = {0};
    const char *reason = load_fields(io, &fields) ? begin_tdigest(&fields, loaded) : DAMAGED;
    if (reason)
        return reason;
    tdigest *d = *loaded;
    for (size_t i = 0; i < 2 * d->count; i++) {
        centroid *c = &d->centroids[i % d->count];
        *(i < d->count ? &c->mean : &c->weight) = redis.LoadDouble(io);
        if (redis.IsIOError(io))
            return DAMAGED;
    }
    restore_lost_value(d);
    return !redis.IsIOError(io) && is_sound(d) ? NULL : DAMAGED;
}

static void *load(redis_io *io, int encoding) {
    budget_for_stored_value(origin_of_stored_value(redis.GetKeyNameFromIO(io)));
    tdigest *d = NULL;
    const char *reason = encoding == ENCODING ? load_tdigest(io, &d) : "its encoding is newer";
    if (!reason)
        return d;
    redis.LogIOError(io, "warning", "cannot load a t-digest: %s", reason);
    redis.Free(d);
    return NULL;
}

/* ---- The other methods ---- */

static void rewrite(redis_io *io, redis_string *name, void *d) {
    bg_key bytes = stored_bytes(d);
    redis.EmitAOF(io, "TDIGEST.LOAD", "sb", name, bytes.data, bytes.size);
}

static void digest(redis_digest *sum, void *d) {
    bg_key bytes = stored_bytes(d);
    redis.DigestAddStringBuffer(sum, bytes.data, bytes.size);
    redis.DigestEndSequence(sum);
}

static size_t measure(const void *d) { return tdigest_bytes(d); }

static void *copy(redis_string *from, redis_string *to, const void *d) {
    (void)from;
    budget_for_stored_value(origin_of_stored_value(to));
    tdigest *made;
    return load_tdigest_bytes(stored_bytes(d), &made) ? NULL : made;
}

bool register_tdigest_type(redis_context *context) {
    redis_type_methods methods = {
        .version = REDIS_METHODS_VERSION,
        .rdb_load = load,
        .rdb_save = save,
        .aof_rewrite = rewrite,
        .mem_usage = measure,
        .digest = digest,
        .free = redis.Free,
        .copy = copy,
    };
    tdigest_type =
        redis.CreateDataType(context, families[TDIGEST].redisbloom_type, ENCODING, &methods);
    return tdigest_type;
}
