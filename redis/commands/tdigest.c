/* TDIGEST.* */
#include "commands/commands.h"
#include "host/runtime.h"
#include "persistence/load.h"
#include "persistence/tdigest_type.h"
#include "values/keyspace.h"

#include <limits.h>
#include <math.h>

#define ERROR(text) "ERR T-Digest: " text

enum { DEFAULT_COMPRESSION = 100 };

/* What RedisBloom adds to the centroids in `Memory usage`. */
enum { DIGEST_OVERHEAD = 80 };

static const char OVERFLOWED[] = ERROR("overflow detected");
static const number_rule COMPRESSION = {
    1, LLONG_MAX, ERROR("error parsing compression parameter"),
    ERROR("compression parameter needs to be a positive integer")};

static const char *check_key(redis_key *key) {
    if (tdigest_in(key))
        return NULL;
    return redis.KeyType(key) == REDIS_NO_KEY ? families[TDIGEST].missing_error : WRONG_TYPE;
}

const char *need_tdigest(request *r) { return check_key(r->key); }

/* ---- Writing. Nothing here depends on a setting, so replicas get the command as it came. ---- */

static const char *finish_write(request *r, const char *event) {
    note_change(r, event);
    redis.ReplicateVerbatim(r->context);
    return reply_ok(r);
}

static const char *need_no_key(request *r) {
    if (redis.KeyType(r->key) == REDIS_NO_KEY)
        return NULL;
    return tdigest_in(r->key) ? families[TDIGEST].exists_error : WRONG_TYPE;
}

const char *tdigest_create(request *r) {
    if (r->words.count != 0 && r->words.count != 2)
        return WRONG_ARITY;
    long long compression = DEFAULT_COMPRESSION;
    const char *error = need_no_key(r);
    if (!error && r->words.count > 0)
        error = accept_word(&r->words, "COMPRESSION")
                    ? read_number(next_word(&r->words), &COMPRESSION, &compression)
                    : ERROR("wrong keyword");
    if (error)
        return error;
    budget_for_command(r->context, 0);
    tdigest *d = new_tdigest((uint64_t)compression);
    if (!d)
        return no_memory_error(r);
    store_in_key(r->key, tdigest_type, d);
    return finish_write(r, "reserve");
}

const char *tdigest_load(request *r) {
    const char *error = need_no_key(r);
    if (error)
        return error;
    budget_for_command(r->context, 0);
    tdigest *d;
    const char *reason = load_tdigest_bytes(bytes_of(*r->words.words), &d);
    if (reason)
        return reason == NO_MEMORY ? no_memory_error(r) : ERROR("received bad data");
    store_in_key(r->key, tdigest_type, d);
    return finish_write(r, "load");
}

const char *tdigest_reset(request *r) {
    reset_tdigest(tdigest_in(r->key));
    return finish_write(r, "reset");
}

const char *tdigest_add(request *r) {
    double *values = scratch(r, r->words.count, sizeof *values);
    for (size_t i = 0; i < r->words.count; i++) {
        if (!read_real(r->words.words[i], &values[i]))
            return ERROR("error parsing val parameter");
        if (!isfinite(values[i]))
            return ERROR("val parameter needs to be a finite number");
    }
    return add_values(tdigest_in(r->key), values, r->words.count) ? finish_write(r, "add")
                                                                  : OVERFLOWED;
}

typedef struct merge {
    const tdigest **inputs; /* the destination, if its values are kept, and then the sources */
    size_t count;
    long long compression;
} merge;

static const char *read_merge_options(word_list words, merge *m, bool *override) {
    const char *error = NULL;
    while (!error && words.count > 0) {
        if (accept_word(&words, "OVERRIDE"))
            *override = true;
        else if (!accept_word(&words, "COMPRESSION"))
            error = ERROR("wrong keyword");
        else
            error = words.count > 0 ? read_number(next_word(&words), &COMPRESSION, &m->compression)
                                    : WRONG_ARITY;
    }
    return error;
}

static const char *read_merge(request *r, merge *m) {
    static const number_rule rule = {1, LLONG_MAX, ERROR("error parsing numkeys"),
                                     ERROR("numkeys needs to be a positive integer")};
    long long sources;
    const char *error = read_number(next_word(&r->words), &rule, &sources);
    if (error)
        return error;
    if ((unsigned long long)sources > r->words.count)
        return WRONG_ARITY;
    bool override = false;
    error = read_merge_options((word_list){r->words.words + sources, r->words.count - sources}, m,
                               &override);
    m->inputs = (const tdigest **)scratch(r, (size_t)sources + 1, sizeof(tdigest *));
    const tdigest *kept = override ? NULL : tdigest_in(r->key);
    if (kept)
        m->inputs[m->count++] = kept;
    uint64_t largest = 0;
    for (long long i = 0; !error && i < sources; i++) {
        redis_key *key = redis.OpenKey(r->context, r->words.words[i], REDIS_READ);
        const tdigest *source = m->inputs[m->count++] = tdigest_in(key);
        error = check_key(key);
        redis.CloseKey(key);
        if (source && source->compression > largest)
            largest = source->compression;
    }
    if (m->compression == 0)
        m->compression = (long long)(kept ? kept->compression : largest);
    return error;
}

const char *tdigest_merge(request *r) {
    merge m = {0};
    const char *error = check_key(r->key) == WRONG_TYPE ? WRONG_TYPE : read_merge(r, &m);
    if (error)
        return error;
    budget_for_command(r->context, 0);
    tdigest *merged = new_tdigest((uint64_t)m.compression);
    if (!merged)
        return ERROR("allocation of destination digest failed");
    for (size_t i = 0; i < m.count; i++) {
        if (!add_digest(merged, m.inputs[i])) {
            redis.Free(merged);
            return OVERFLOWED;
        }
    }
    store_in_key(r->key, tdigest_type, merged);
    return finish_write(r, "merge");
}

/* ---- Reading ---- */

static const char *reply_real(const request *r, double number) {
    redis.ReplyWithDouble(r->context, number);
    return NULL;
}

const char *tdigest_min(request *r) {
    const tdigest *d = tdigest_in(r->key);
    return reply_real(r, d->count > 0 ? d->min : NAN);
}

const char *tdigest_max(request *r) {
    const tdigest *d = tdigest_in(r->key);
    return reply_real(r, d->count > 0 ? d->max : NAN);
}

const char *tdigest_info(request *r) {
    const tdigest *d = tdigest_in(r->key);
    const named_count fields[] = {
        {"Compression", d->compression},
        {"Capacity", capacity_of(d)},
        {"Merged nodes", d->count},
        {"Unmerged nodes", 0},
        {"Merged weight", (uint64_t)d->weight},
        {"Unmerged weight", 0},
        {"Observations", (uint64_t)d->weight},
        {"Total compressions", d->compressions},
        {"Memory usage", capacity_of(d) * sizeof(centroid) + DIGEST_OVERHEAD},
    };
    return reply_counts(r, fields, sizeof fields / sizeof *fields);
}

const char *tdigest_trimmed_mean(request *r) {
    double low, high;
    if (!read_real(r->words.words[0], &low))
        return ERROR("error parsing low_cut_percentile");
    if (!read_real(r->words.words[1], &high))
        return ERROR("error parsing high_cut_percentile");
    if (low < 0 || low > 1 || high < 0 || high > 1)
        return ERROR("low_cut_percentile and high_cut_percentile should be in [0,1]");
    if (low >= high)
        return ERROR("low_cut_percentile should be lower than high_cut_percentile");
    if (tdigest_in(r->key)->count == 0)
        return reply_real(r, NAN);
    tdigest *d = compressed_copy(tdigest_in(r->key));
    reply_real(r, mean_between(d, floor(low * d->weight), ceil(high * d->weight)));
    redis.Free(d);
    return NULL;
}

/* A command with one answer for each argument. */
typedef struct question {
    const char *(*read)(const redis_string *word, double *argument);
    double (*answer)(const tdigest *d, double argument);
    bool is_rank; /* and so an integer, which is -2 in an empty digest */
} question;

static const char *answer_each(request *r, question q) {
    size_t count = r->words.count;
    double *arguments = scratch(r, count, sizeof *arguments);
    for (size_t i = 0; i < count; i++) {
        const char *error = q.read(r->words.words[i], &arguments[i]);
        if (error)
            return error;
    }
    tdigest *d = tdigest_in(r->key)->count > 0 ? compressed_copy(tdigest_in(r->key)) : NULL;
    redis.ReplyWithArray(r->context, (long)count);
    for (size_t i = 0; i < count; i++) {
        if (q.is_rank)
            redis.ReplyWithLongLong(r->context, d ? (long long)q.answer(d, arguments[i]) : -2);
        else
            reply_real(r, d ? q.answer(d, arguments[i]) : NAN);
    }
    redis.Free(d);
    return NULL;
}

static const char *read_quantile(const redis_string *word, double *quantile) {
    if (!read_real(word, quantile))
        return ERROR("error parsing quantile");
    return *quantile >= 0 && *quantile <= 1 ? NULL : ERROR("quantile should be in [0,1]");
}

static const char *read_cdf_value(const redis_string *word, double *number) {
    return read_real(word, number) ? NULL : ERROR("error parsing cdf");
}

static const char *read_value(const redis_string *word, double *number) {
    return read_real(word, number) ? NULL : ERROR("error parsing value");
}

static const char *read_rank(const redis_string *word, double *rank) {
    static const number_rule rule = {0, LLONG_MAX, ERROR("error parsing rank"),
                                     ERROR("rank needs to be non negative")};
    long long whole = 0;
    const char *error = read_number(word, &rule, &whole);
    *rank = (double)whole;
    return error;
}

static double quantile(const tdigest *d, double share) {
    return value_at_rank(d, share * d->weight);
}

static double cdf(const tdigest *d, double x) {
    return x < d->min ? 0 : x > d->max ? 1 : rank_of_value(d, x) / d->weight;
}

static double rank(const tdigest *d, double x) {
    return x < d->min   ? -1
           : x > d->max ? d->weight
                        : fmin(ceil(rank_of_value(d, x) - 0.5), d->weight);
}

static double reverse_rank(const tdigest *d, double x) {
    return x < d->min ? d->weight : x > d->max ? -1 : d->weight - round(rank_of_value(d, x));
}

static double by_rank(const tdigest *d, double place) {
    return place >= d->weight ? INFINITY : value_at_rank(d, place);
}

static double by_reverse_rank(const tdigest *d, double place) {
    if (place >= d->weight)
        return -INFINITY;
    return place == 0 ? d->max : value_at_rank(d, d->weight - place - 1);
}

const char *tdigest_quantile(request *r) {
    return answer_each(r, (question){read_quantile, quantile});
}

const char *tdigest_cdf(request *r) { return answer_each(r, (question){read_cdf_value, cdf}); }

const char *tdigest_rank(request *r) { return answer_each(r, (question){read_value, rank, true}); }

const char *tdigest_revrank(request *r) {
    return answer_each(r, (question){read_value, reverse_rank, true});
}

const char *tdigest_byrank(request *r) { return answer_each(r, (question){read_rank, by_rank}); }

const char *tdigest_byrevrank(request *r) {
    return answer_each(r, (question){read_rank, by_reverse_rank});
}
