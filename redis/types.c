#include "types.h"

#include "clock.h"
#include "dump.h"
#include "host.h"
#include "load.h"
#include "redisbloom.h"

enum { OUR_ENCODING = 0, METHODS_VERSION = 3, PAGE_BYTES = 4096 };

static struct family_types {
    const char *our_name, *redisbloom_name, *load_command;
    int redisbloom_encoding;
    redis_type *ours, *redisblooms;
} types[FAMILIES] = {
    [BF] = {"bloomgtBF", "MBbloom--", "BF.LOADCHUNK", 4, NULL, NULL},
    [CF] = {"bloomgtCF", "MBbloomCF", "CF.LOADCHUNK", 4, NULL, NULL},
    [CMS] = {"bloomgtCM", "CMSk-TYPE", "CMS.LOADCHUNK", 0, NULL, NULL},
};

value *value_in(redis_key *key, family_id family) {
    redis_type *type = redis.ModuleTypeGetType(key);
    bool matches = type == types[family].ours || type == types[family].redisblooms;
    return matches ? redis.ModuleTypeGetValue(key) : NULL;
}

void store_value(redis_key *key, value *v) {
    /* Redis 8 crashes if it is asked when a missing key expires. */
    bool exists = redis.KeyType(key) != REDIS_NO_KEY;
    long long expiry = exists ? redis.GetAbsExpire(key) : REDIS_NO_EXPIRY;
    const struct family_types *t = &types[v->family];
    redis.ModuleTypeSetValue(key, v->is_redisbloom && v->filter ? t->redisblooms : t->ours, v);
    if (expiry != REDIS_NO_EXPIRY)
        redis.SetAbsExpire(key, expiry);
}

/* ---- The RDB: the header, the body's size, and its chunks ---- */

static void save_chunk(void *io, uint64_t end, bg_key bytes) {
    (void)end;
    redis.SaveStringBuffer(io, bytes.data, bytes.size);
}

static void save(redis_io *io, void *saved) {
    const value *v = saved;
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
    while (!reason && (*v)->dump.received < size)
        reason = load_string(io, family, v);
    if (reason)
        return reason;
    return redis.IsIOError(io) || (*v)->dump.received != size ? DAMAGED : NULL;
}

static void *load(redis_io *io, int encoding, family_id family, bool is_redisbloom) {
    const struct family_types *t = &types[family];
    const char *name = is_redisbloom ? t->redisbloom_name : t->our_name;
    int known = is_redisbloom ? t->redisbloom_encoding : OUR_ENCODING;
    if (encoding != known) {
        redis.LogIOError(io, "warning", "cannot load %s encoding %d, which is %s than encoding %d",
                         name, encoding, encoding < known ? "older" : "newer", known);
        return NULL;
    }
    origin from = origin_of_stored_value(redis.GetKeyNameFromIO(io));
    budget_for_stored_value(from);
    value *v = NULL;
    const char *reason = (is_redisbloom ? redisbloom_load : load_ours)(io, family, &v);
    if (reason) {
        redis.LogIOError(io, "warning", "cannot load %s: %s", name, reason);
        free_value(v);
        return NULL;
    }
    if (tells_time(v)) {
        /* What comes from the disk may be a RESTORE in the AOF, with another server's lead. */
        resume_clock(v, from == FROM_DISK ? FROM_CLIENT : from);
        if (from == FROM_CLIENT)
            replicate_clock_after_restore(io);
    }
    return v;
}

/* The server does not tell a loader which type it is loading. */
static void *load_bf(redis_io *io, int encoding) { return load(io, encoding, BF, false); }
static void *load_cf(redis_io *io, int encoding) { return load(io, encoding, CF, false); }
static void *load_cms(redis_io *io, int encoding) { return load(io, encoding, CMS, false); }
static void *load_their_bf(redis_io *io, int encoding) { return load(io, encoding, BF, true); }
static void *load_their_cf(redis_io *io, int encoding) { return load(io, encoding, CF, true); }
static void *load_their_cms(redis_io *io, int encoding) { return load(io, encoding, CMS, true); }

/* ---- The other methods ---- */

typedef struct rewriting {
    redis_io *io;
    redis_string *name;
    family_id family;
} rewriting;

static void emit_chunk(void *context, uint64_t end, bg_key bytes) {
    const rewriting *r = context;
    redis.EmitAOF(r->io, types[r->family].load_command, "slb", r->name, (long long)end + 1,
                  bytes.data, bytes.size);
}

static void rewrite(redis_io *io, redis_string *name, void *v) {
    rewriting r = {io, name, ((value *)v)->family};
    dump_header(v, read_clock(v), emit_chunk, &r);
    dump_body(v, emit_chunk, &r);
}

static void digest_chunk(void *digest, uint64_t end, bg_key bytes) {
    (void)end;
    redis.DigestAddStringBuffer(digest, bytes.data, bytes.size);
}

static void digest(redis_digest *sum, void *v) {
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
    return copy_value(v);
}

bool register_types(redis_context *context) {
    void *(*const ours[FAMILIES])(redis_io *, int) = {load_bf, load_cf, load_cms};
    void *(*const theirs[FAMILIES])(redis_io *, int) = {load_their_bf, load_their_cf,
                                                        load_their_cms};
    redis_type_methods methods = {
        .version = METHODS_VERSION,
        .aof_rewrite = rewrite,
        .mem_usage = measure,
        .digest = digest,
        .free = release,
        .free_effort = effort_to_free,
        .copy = copy,
    };
    for (family_id f = BF; f < FAMILIES; f++) {
        struct family_types *t = &types[f];
        methods.rdb_load = ours[f];
        methods.rdb_save = save;
        t->ours = redis.CreateDataType(context, t->our_name, OUR_ENCODING, &methods);
        methods.rdb_load = theirs[f];
        methods.rdb_save = redisbloom_save;
        t->redisblooms =
            redis.CreateDataType(context, t->redisbloom_name, t->redisbloom_encoding, &methods);
        if (!t->ours || !t->redisblooms)
            return false;
    }
    return true;
}
