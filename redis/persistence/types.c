#include "persistence/types.h"

#include "host/runtime.h"
#include "persistence/dump.h"
#include "persistence/load.h"
#include "persistence/redisbloom.h"
#include "values/keyspace.h"
#include "values/window_clock.h"

#include <stdio.h>

enum { OUR_ENCODING = 0, PAGE_BYTES = 4096 };

/* The server keeps a key under the type that it was loaded as, so every Top-K has RedisBloom's
 * type. We save it in our own form, under an encoding far from RedisBloom's. */
enum { OUR_TOP_K_ENCODING = 1023 };

/* ---- The RDB: the header, the body's size, and its chunks ---- */

static void save_chunk(void *io, uint64_t end, bg_key bytes) {
    (void)end;
    redis.SaveStringBuffer(io, bytes.data, bytes.size);
}

static void save(redis_io *io, void *saved) {
    value *v = saved;
    attach_value(v);
    dump_header(v, read_clock(v), save_chunk, io);
    redis.SaveUnsigned(io, dump_size(v));
    dump_body(v, save_chunk, io);
}

static const char *load_string(redis_io *io, family_id family, value **v) {
    size_t size = 0;
    char *bytes = redis.LoadStringBuffer(io, &size);
    if (!bytes)
        return DAMAGED;
    bg_key chunk = {bytes, size};
    const char *reason = *v ? continue_load(*v, chunk) : begin_load(family, chunk, v);
    redis.Free(bytes);
    return reason;
}

static const char *load_ours(redis_io *io, family_id family, value **v) {
    const char *reason = load_string(io, family, v);
    uint64_t size = redis.LoadUnsigned(io);
    while (!reason && (*v)->dump->received < size)
        reason = load_string(io, family, v);
    if (reason)
        return reason;
    return (*v)->dump->received != size ? DAMAGED : NULL;
}

static void *load(redis_io *io, int encoding, family_id family, bool is_redisbloom) {
    const struct family *f = &families[family];
    const char *name = is_redisbloom || !f->our_type ? f->redisbloom_type : f->our_type;
    int known = is_redisbloom ? f->redisbloom_encoding : OUR_ENCODING;
    if (encoding != known) {
        redis.LogIOError(io, "warning", "cannot load %s encoding %d, which is %s than encoding %d",
                         name, encoding, encoding < known ? "older" : "newer", known);
        return NULL;
    }
    origin from = origin_of_stored_value(redis.GetKeyNameFromIO(io));
    budget_for_stored_value(from);
    value *v = NULL;
    const char *reason =
        is_redisbloom ? reason_for(redisbloom_load(io, family, &v)) : load_ours(io, family, &v);
    if (redis.IsIOError(io))
        reason = DAMAGED;
    if (reason) {
        redis.LogIOError(io, "warning", "cannot load %s: %s", name, reason);
        free_value(v);
        return NULL;
    }
    if (is_window(v)) {
        /* What comes from the disk may be a RESTORE in the AOF, with another server's lead. */
        resume_clock(v, from == FROM_DISK ? FROM_CLIENT : from);
        if (from == FROM_CLIENT)
            replicate_clock_after_restore(io);
    }
    return share_if_small(v);
}

/* The server does not tell a loader which type it is loading. */
static void *load_bf(redis_io *io, int encoding) { return load(io, encoding, BF, false); }
static void *load_cf(redis_io *io, int encoding) { return load(io, encoding, CF, false); }
static void *load_cms(redis_io *io, int encoding) { return load(io, encoding, CMS, false); }
static void *load_their_bf(redis_io *io, int encoding) { return load(io, encoding, BF, true); }
static void *load_their_cf(redis_io *io, int encoding) { return load(io, encoding, CF, true); }
static void *load_their_cms(redis_io *io, int encoding) { return load(io, encoding, CMS, true); }

static void *load_top_k(redis_io *io, int encoding) {
    bool is_ours = encoding == OUR_TOP_K_ENCODING;
    return load(io, is_ours ? OUR_ENCODING : encoding, TOPK, !is_ours);
}

/* ---- The other methods ---- */

typedef struct aof_writer {
    redis_io *io;
    redis_string *name;
    family_id family;
} aof_writer;

static void emit_chunk(void *context, uint64_t end, bg_key bytes) {
    const aof_writer *r = context;
    char command[32];
    (void)snprintf(command, sizeof command, "%s.LOADCHUNK", families[r->family].prefix);
    redis.EmitAOF(r->io, command, "slb", r->name, (long long)end + 1, bytes.data, bytes.size);
}

static void rewrite(redis_io *io, redis_string *name, void *v) {
    aof_writer r = {io, name, ((value *)v)->family};
    attach_value(v);
    dump_header(v, read_clock(v), emit_chunk, &r);
    dump_body(v, emit_chunk, &r);
}

static void digest_chunk(void *digest, uint64_t end, bg_key bytes) {
    (void)end;
    redis.DigestAddStringBuffer(digest, bytes.data, bytes.size);
}

static void digest(redis_digest *sum, void *v) {
    attach_value(v);
    dump_header(v, (clock_reading){0}, digest_chunk, sum);
    dump_body(v, digest_chunk, sum);
    redis.DigestEndSequence(sum);
}

static size_t measure(const void *v) { return value_bytes(v); }

static void release(void *v) { free_value(v); }

/* UNLINK frees in the background whatever takes more than a few dozen steps. */
static size_t effort_to_free(redis_string *name, const void *v) {
    (void)name;
    return 1 + value_bytes(v) / PAGE_BYTES;
}

static void *copy(redis_string *from, redis_string *to, const void *v) {
    (void)from;
    budget_for_stored_value(origin_of_stored_value(to));
    value *made = copy_value((value *)v);
    return made ? share_if_small(made) : NULL;
}

bool register_types(redis_context *context) {
    void *(*const ours[])(redis_io *, int) = {load_bf, load_cf, load_cms};
    void *(*const theirs[])(redis_io *, int) = {load_their_bf, load_their_cf, load_their_cms};
    redis_type_methods methods = {
        .version = REDIS_METHODS_VERSION,
        .aof_rewrite = rewrite,
        .mem_usage = measure,
        .digest = digest,
        .free = release,
        .free_effort = effort_to_free,
        .copy = copy,
    };
    for (family_id f = BF; f <= CMS; f++) {
        struct family_types *t = &types[f];
        methods.rdb_load = ours[f];
        methods.rdb_save = save;
        t->ours = redis.CreateDataType(context, families[f].our_type, OUR_ENCODING, &methods);
        methods.rdb_load = theirs[f];
        methods.rdb_save = redisbloom_save;
        t->redisblooms = redis.CreateDataType(context, families[f].redisbloom_type,
                                              families[f].redisbloom_encoding, &methods);
        if (!t->ours || !t->redisblooms)
            return false;
    }
    methods.rdb_load = load_top_k;
    methods.rdb_save = save;
    types[TOPK].ours = types[TOPK].redisblooms =
        redis.CreateDataType(context, families[TOPK].redisbloom_type, OUR_TOP_K_ENCODING, &methods);
    return types[TOPK].ours;
}
