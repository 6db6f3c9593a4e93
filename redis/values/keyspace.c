#include "values/keyspace.h"

struct family_types types[FAMILIES];

value *value_in(redis_key *key, family_id family) {
    redis_type *type = redis.ModuleTypeGetType(key);
    bool matches = type == types[family].ours || type == types[family].redisblooms;
    return matches ? redis.ModuleTypeGetValue(key) : NULL;
}

void store_value(redis_key *key, value *v) {
    long long expiry = REDIS_NO_EXPIRY, frequency = -1;
    /* Redis 8 crashes if it is asked when a missing key expires. */
    if (redis.KeyType(key) != REDIS_NO_KEY) {
        expiry = redis.GetAbsExpire(key);
        redis.GetLFU(key, &frequency);
    }
    const struct family_types *t = &types[v->family];
    redis.ModuleTypeSetValue(key, v->is_redisbloom && v->filter ? t->redisblooms : t->ours, v);
    if (expiry != REDIS_NO_EXPIRY)
        redis.SetAbsExpire(key, expiry);
    if (frequency >= 0)
        redis.SetLFU(key, frequency);
}
