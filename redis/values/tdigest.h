/* A merging t-digest (Dunning and Ertl): the quantiles of a stream, from a list of centroids.
 *
 * The list is always sorted, and is compressed when it outgrows its capacity. So RedisBloom's saved
 * form holds the whole state, and a read, which compresses a copy, changes nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct centroid {
    double mean, weight;
} centroid;

/* From `compression` to the last centroid in use, these bytes are TDIGEST.LOAD's argument. */
typedef struct tdigest {
    size_t count;
    uint64_t compression, compressions;
    double min, max, weight;
    centroid centroids[];
} tdigest;

static inline size_t capacity_of(const tdigest *d) { return 6 * d->compression + 10; }

static inline size_t tdigest_bytes(const tdigest *d) {
    return sizeof *d + capacity_of(d) * sizeof(centroid);
}

/* NULL if it would pass the budget. Release it with redis.Free. */
tdigest *new_tdigest(uint64_t compression);

void reset_tdigest(tdigest *d);

/* These are false, and change nothing, if the weight would reach 2^63. Values are finite. */
bool add_values(tdigest *d, const double *values, size_t count);
bool add_digest(tdigest *d, const tdigest *other);

/* Whether a digest from outside is one that adds could have made. */
bool is_sound(const tdigest *d);

/* The estimates below take this, made from a digest that is not empty. Release it with redis.Free,
 * and add nothing to it. */
tdigest *compressed_copy(const tdigest *d);

double value_at_rank(const tdigest *d, double rank);

/* The weight below a value from min to max, and half of the weight at it. */
double rank_of_value(const tdigest *d, double value);

/* Of the values between two ranks. */
double mean_between(const tdigest *d, double low, double high);
