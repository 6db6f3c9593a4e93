#include "hasher.h"

#include <sodium.h>

bg_status bg_hasher_open(bg_hasher *hasher, const char *keys) {
    *hasher = (bg_hasher){.keys = "bytes"};
    if (!keys || strcmp(keys, hasher->keys) == 0)
        return BG_OK;
    BG_TRY(bg_create(&(bg_options){.capacity = 1, .keys = keys}, &hasher->key_type));
    hasher->keys = bg_describe(hasher->key_type).keys;
    return BG_OK;
}

void bg_hasher_close(bg_hasher *hasher) { bg_free(hasher->key_type); }

bg_hash bg_hasher_hash(const bg_hasher *hasher, bg_key bytes) {
    bg_hash hash;
    crypto_shorthash_siphashx24((unsigned char *)&hash, bytes.size ? bytes.data : "", bytes.size,
                                hasher->secret);
    return hash;
}

typedef struct destination {
    const bg_hasher *hasher;
    bg_digest *digest;
} destination;

static void digest_prepared(void *context, bg_key key) {
    const destination *to = context;
    *to->digest = bg_hasher_hash(to->hasher, key);
}

static bg_status digest_bytes(destination to, bg_key key) {
    if (to.hasher->key_type)
        return bg_prepare_key(to.hasher->key_type, key, false, digest_prepared, &to);
    digest_prepared(&to, key);
    return BG_OK;
}

static bg_status digest_integer(destination to, const uint64_t *value) {
    if (to.hasher->key_type) /* refuses an integer that does not fit the type */
        BG_TRY(bg_may_contain_many_u64(to.hasher->key_type, value, 1, &(bool){false}));
    digest_prepared(&to, (bg_key){value, sizeof *value});
    return BG_OK;
}

static bg_status digest_slice(destination to, const bg_batch *keys, uint64_t start, uint64_t end) {
    if (start > end || end > keys->data_size)
        return bg_fail(BG_INVALID, "an offset runs backwards or passes the end of the data");
    const char *bytes = start < end ? (const char *)keys->data + start : NULL;
    return digest_bytes(to, (bg_key){bytes, end - start});
}

static bg_status digest_item(destination to, const bg_batch *keys, size_t i) {
    const uint32_t *narrow = keys->items;
    const uint64_t *wide = keys->items;
    switch (keys->form) {
    case BG_BATCH_KEYS:
        return digest_bytes(to, ((const bg_key *)keys->items)[i]);
    case BG_BATCH_INTEGERS:
        return digest_integer(to, &wide[i]);
    case BG_BATCH_HASHES:
        *to.digest = ((const bg_hash *)keys->items)[i];
        return BG_OK;
    case BG_BATCH_OFFSETS32:
        return digest_slice(to, keys, narrow[i], narrow[i + 1]);
    case BG_BATCH_OFFSETS64:
        return digest_slice(to, keys, wide[i], wide[i + 1]);
    }
    return bg_fail(BG_INVALID, "the batch has an unknown form");
}

bg_status bg_hasher_digest(const bg_hasher *hasher, const bg_batch *keys, size_t start,
                           size_t *count, bg_digest *digests) {
    for (size_t i = 0, end = *count; i < end; i++) {
        bg_status status = digest_item((destination){hasher, &digests[i]}, keys, start + i);
        if (status != BG_OK) {
            *count = i;
            return status;
        }
        digests[i] = bg_digest_from(digests[i]);
    }
    return BG_OK;
}
