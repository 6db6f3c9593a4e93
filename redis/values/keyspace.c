#include "values/keyspace.h"

struct family_types types[FILTER_FAMILIES];
redis_type *tdigest_type;

value *value_in(redis_key *key, family_id family) {
    if (family == TDIGEST)
        return NULL;
    redis_type *type = redis.ModuleTypeGetType(key);
    bool matches = type == types[family].ours || type == types[family].redisblooms;
    value *v = matches ? redis.ModuleTypeGetValue(key) : NULL;
    if (v)
        attach_value(v);
    return v;
}

tdigest *tdigest_in(redis_key *key) {
    return redis.ModuleTypeGetType(key) == tdigest_type ? redis.ModuleTypeGetValue(key) : NULL;
}

void store_in_key(redis_key *key, redis_type *type, void *contents) {
    long long expiry = REDIS_NO_EXPIRY, frequency = -1;
    /* Redis 8 crashes if it is asked when a missing key expires. */
    if (redis.KeyType(key) != REDIS_NO_KEY) {
        expiry = redis.GetAbsExpire(key);
        redis.GetLFU(key, &frequency);
    }
    redis.ModuleTypeSetValue(key, type, contents);
    if (expiry != REDIS_NO_EXPIRY)
        redis.SetAbsExpire(key, expiry);
    if (frequency >= 0)
        redis.SetLFU(key, frequency);
}

void store_value(redis_key *key, value *v) {
    const struct family_types *t = &types[v->family];
    store_in_key(key, v->is_redisbloom && v->filter ? t->redisblooms : t->ours, v);
}
