#include "values/tdigest.h"

#include "host/runtime.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const uint64_t MAX_COMPRESSION = SIZE_MAX / 128;
static const double MAX_WEIGHT = 0x1p63;

/* Centroids are this much finer than RedisBloom's, in the same memory. */
static const double FINENESS = 3;

tdigest *new_tdigest(uint64_t compression) {
    tdigest empty = {.compression = compression};
    tdigest *d = compression <= MAX_COMPRESSION ? allocate_in_budget(tdigest_bytes(&empty)) : NULL;
    if (d) {
        d->compression = compression;
        reset_tdigest(d);
    }
    return d;
}

void reset_tdigest(tdigest *d) {
    *d = (tdigest){.compression = d->compression, .min = DBL_MAX, .max = -DBL_MAX};
}

bool is_sound(const tdigest *d) {
    if (d->count == 0)
        return d->weight == 0 && d->min == DBL_MAX && d->max == -DBL_MAX;
    double previous = d->min, weight = 0;
    for (const centroid *c = d->centroids; c < d->centroids + d->count; c++) {
        if (!(c->mean >= previous && c->weight >= 1 && c->weight == floor(c->weight)))
            return false;
        previous = c->mean;
        weight += c->weight;
    }
    double rounding = d->weight < 0x1p53 ? 0 : d->weight * 1e-6;
    return isfinite(d->min) && isfinite(d->max) && previous <= d->max && d->weight < MAX_WEIGHT &&
           fabs(weight - d->weight) <= rounding;
}

/* ---- Compressing ---- */

static double clamp(double value, double least, double most) {
    return value < least ? least : value > most ? most : value;
}

/* Within 0.05, and unlike log() the same on every replica. */
static double rough_log(double value) {
    int exponent;
    double fraction = frexp(value, &exponent);
    return (exponent - 2 + 2 * fraction) * M_LN2;
}

/* Makes the digest's list from a sorted one of its weight, which may be its own. Neighbours join
 * while their weight is small beside q(1 - q) at both their ends, so the tails stay exact. */
static void compress(tdigest *d, const centroid *list, size_t count) {
    double total = d->weight, per_total = 1 / total, below = 0;
    double scale = FINENESS * (double)d->compression * total / (2 * M_PI * rough_log(total + 1));
    d->count = 0;
    for (size_t first = 0, end; first < count; first = end) {
        bool is_last_place = d->count + 1 == capacity_of(d);
        double weight = list[first].weight, share = list[first].mean * (weight * per_total);
        for (end = first + 1; end < count; end++) {
            double joined = weight + list[end].weight, above = total - below - joined;
            if (!is_last_place && (joined * scale > below * (total - below) ||
                                   joined * scale > (below + joined) * above))
                break;
            weight = joined;
            share += list[end].mean * (list[end].weight * per_total); /* a plain sum may overflow */
        }
        double mean = clamp(share * (total / weight), list[first].mean, list[end - 1].mean);
        d->centroids[d->count++] = (centroid){mean, weight};
        below += weight;
    }
}

tdigest *compressed_copy(const tdigest *d) {
    tdigest *copy = redis.Alloc(sizeof *d + d->count * sizeof(centroid));
    *copy = *d;
    compress(copy, d->centroids, d->count);
    return copy;
}

/* ---- Adding ---- */

/* `list` has room for both. */
static void merge_lists(centroid *list, size_t count, const centroid *added, size_t added_count) {
    for (; added_count > 0; added_count--) {
        for (; count > 0 && list[count - 1].mean > added[added_count - 1].mean; count--)
            list[count + added_count - 1] = list[count - 1];
        list[count + added_count - 1] = added[added_count - 1];
    }
}

static bool add_sorted(tdigest *d, const centroid *added, size_t added_count, double weight) {
    if (d->weight + weight >= MAX_WEIGHT)
        return false;
    d->weight += weight;
    if (added_count > 0) {
        d->min = fmin(d->min, added[0].mean);
        d->max = fmax(d->max, added[added_count - 1].mean);
    }
    size_t count = d->count + added_count;
    if (count <= capacity_of(d)) {
        merge_lists(d->centroids, d->count, added, added_count);
        d->count = count;
        return true;
    }
    centroid *list =
        memcpy(redis.Alloc(count * sizeof *list), d->centroids, d->count * sizeof *list);
    merge_lists(list, d->count, added, added_count);
    compress(d, list, count);
    d->compressions++;
    redis.Free(list);
    return true;
}

bool add_digest(tdigest *d, const tdigest *other) {
    if (!add_sorted(d, other->centroids, other->count, other->weight))
        return false;
    d->min = fmin(d->min, other->min);
    d->max = fmax(d->max, other->max);
    return true;
}

/* A double's bits, changed so that they order as unsigned integers as the doubles do. */
static uint64_t sort_key(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (-(bits >> 63) | UINT64_C(1) << 63);
}

static double value_of_key(uint64_t key) {
    key ^= ((key >> 63) - 1) | UINT64_C(1) << 63;
    double value;
    memcpy(&value, &key, sizeof value);
    return value;
}

static void insertion_sort(uint64_t *keys, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        size_t place = i;
        for (; place > 0 && keys[place - 1] > key; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

/* Several times as fast as qsort. A command has fewer than 2^31 arguments. */
static void radix_sort(uint64_t *keys, uint64_t *spare, size_t count) {
    uint32_t places[8][256] = {0};
    for (size_t i = 0; i < count; i++)
        for (unsigned byte = 0; byte < 8; byte++)
            places[byte][(uint8_t)(keys[i] >> 8 * byte)]++;
    for (unsigned byte = 0; byte < 8; byte++) {
        uint32_t *place = places[byte];
        for (uint32_t digit = 0, start = 0; digit < 256; digit++) {
            start += place[digit];
            place[digit] = start - place[digit];
        }
        uint64_t *from = byte % 2 ? spare : keys, *to = byte % 2 ? keys : spare;
        for (size_t i = 0; i < count; i++)
            to[place[(uint8_t)(from[i] >> 8 * byte)]++] = from[i];
    }
}

bool add_values(tdigest *d, const double *values, size_t count) {
    centroid *added = redis.Alloc(count * (sizeof *added + 2 * sizeof(uint64_t)));
    uint64_t *keys = (uint64_t *)(added + count);
    for (size_t i = 0; i < count; i++)
        keys[i] = sort_key(values[i]);
    if (count < 100)
        insertion_sort(keys, count);
    else
        radix_sort(keys, keys + count, count);
    for (size_t i = 0; i < count; i++)
        added[i] = (centroid){value_of_key(keys[i]), 1};
    bool fits = add_sorted(d, added, count, (double)count);
    redis.Free(added);
    return fits;
}

/* ---- Estimating ----
 *
 * Value against rank is a broken line from (0, min) to (weight, max). A centroid is a point at the
 * middle of its ranks, but one of weight 1 is known exactly, and so is a flat step. */

typedef struct point {
    double rank, value;
} point;

/* How far a centroid's part of the line lies inside its ranks, at each end. */
static double inset_of(const centroid *c) { return c->weight > 1 ? c->weight / 2 : 0; }

static double value_between(point left, point right, double rank) {
    double share = (rank - left.rank) / (right.rank - left.rank);
    return clamp(left.value * (1 - share) + right.value * share, left.value, right.value);
}

static double rank_between(point left, point right, double value) {
    double unit = isinf(right.value - left.value) ? 0.5 : 1;
    double share = (value * unit - left.value * unit) / (right.value * unit - left.value * unit);
    return left.rank + share * (right.rank - left.rank);
}

double value_at_rank(const tdigest *d, double rank) {
    if (rank <= 0 || rank >= d->weight)
        return rank <= 0 ? d->min : d->max;
    point left = {0, d->min};
    double below = 0;
    for (const centroid *c = d->centroids; c < d->centroids + d->count; c++) {
        if (rank < below + inset_of(c))
            return value_between(left, (point){below + inset_of(c), c->mean}, rank);
        below += c->weight;
        left = (point){below - inset_of(c), c->mean};
        if (rank < left.rank)
            return c->mean;
    }
    return value_between(left, (point){d->weight, d->max}, rank);
}

double rank_of_value(const tdigest *d, double value) {
    point left = {0, d->min};
    double below = 0, equal = 0;
    const centroid *c = d->centroids, *end = c + d->count;
    for (; c < end && c->mean < value; c++) {
        below += c->weight;
        left = (point){below - inset_of(c), c->mean};
    }
    for (const centroid *same = c; same < end && same->mean == value; same++)
        equal += same->weight;
    if (equal > 0)
        return below + equal / 2;
    point right = c < end ? (point){below + inset_of(c), c->mean} : (point){d->weight, d->max};
    return rank_between(left, right, value);
}

double mean_between(const tdigest *d, double low, double high) {
    if (high <= low) /* the two cuts rounded to one rank */
        return value_at_rank(d, low);
    double below = 0, mean = 0;
    for (const centroid *c = d->centroids; c < d->centroids + d->count; c++) {
        double inside = fmin(below + c->weight, high) - fmax(below, low);
        mean += inside > 0 ? c->mean * (inside / (high - low)) : 0;
        below += c->weight;
    }
    return clamp(mean, d->min, d->max);
}
