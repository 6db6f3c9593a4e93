#include "kinds/flat.h"

#include "kinds/bitwise.h"
#include "kinds/model.h"

#include <math.h>

enum { PREFETCH_AHEAD = 96, FEW_LINES = 32, MOST_BITS = 4 * BG_MAX_FLAT_PROBES };

/* Hashes that bg_locate may change. */
typedef struct walk {
    uint64_t low[BG_STAGE], high[BG_STAGE];
} walk;

static void start_walk(walk *state, bg_hashes keys) {
    memcpy(state->low, keys.low, keys.count * sizeof *keys.low);
    memcpy(state->high, keys.high, keys.count * sizeof *keys.high);
}

/* Bytes are read atomically, which costs nothing, so that lookups may run beside adds. */
static bool is_set(const uint8_t *data, uint64_t bit) {
    return atomic_load_explicit((const _Atomic uint8_t *)&data[bit / 8], memory_order_acquire) >>
               bit % 8 &
           1;
}

/* Returns whether the bit was set before. */
BG_INLINE bool set_bit(uint8_t *data, uint64_t bit, bool atomic) {
    uint8_t mask = (uint8_t)(1U << bit % 8);
    if (atomic)
        return is_set(data, bit) || atomic_fetch_or((_Atomic uint8_t *)&data[bit / 8], mask) & mask;
    uint8_t before = data[bit / 8];
    data[bit / 8] = before | mask;
    return before & mask;
}

static void prefetch_all(const bg_table *table, const uint64_t *bits, size_t count) {
    if (bg_is_cold(table->shape.size))
        for (size_t i = 0; i < count; i++)
            bg_prefetch(&table->data[bits[i] / 8]);
}

BG_INLINE void set_all(const bg_table *table, const uint64_t *bits, size_t count, bool atomic) {
    uint8_t *data = table->data;
    size_t i = 0;
    if (bg_is_cold(table->shape.size)) {
        prefetch_all(table, bits, bg_min(count, PREFETCH_AHEAD));
        for (; i + PREFETCH_AHEAD < count; i++) {
            bg_prefetch(&data[bits[i + PREFETCH_AHEAD] / 8]);
            set_bit(data, bits[i], atomic);
        }
    }
    BG_UNROLL(4)
    for (; i < count; i++)
        set_bit(data, bits[i], atomic);
}

/* Sets one key's bits, which lie `stride` apart in `bits`, and says whether it was there before.
 *
 * Among threads, the key is new only to the one that flips the last bit that it saw missing, after
 * setting the others. Two cannot both do so: each would have set the other's bit before its own. */
static bool claim(uint8_t *data, const uint64_t *bits, size_t stride, size_t probes) {
    while (probes && is_set(data, bits[(probes - 1) * stride]))
        probes--;
    if (!probes)
        return true;
    uint64_t deciding = bits[(probes - 1) * stride];
    for (size_t probe = 0; probe < probes; probe++)
        if (bits[probe * stride] != deciding)
            set_bit(data, bits[probe * stride], true);
    return set_bit(data, deciding, true);
}

/* With no other thread, a key can set every bit without a branch, while later keys' bits arrive. */
static void claim_alone(const bg_table *table, const uint64_t *bits, size_t count, bool *seen) {
    uint8_t *data = table->data;
    size_t probes = table->shape.probes, ahead = bg_min(count, 1 + PREFETCH_AHEAD / probes);
    for (size_t probe = 0; probe < probes; probe++)
        prefetch_all(table, bits + probe * count, ahead);
    for (size_t i = 0; i < count; i++) {
        size_t later = bg_min(i + ahead, count - 1);
        bool all_set = true;
        for (size_t row = 0; row < probes * count; row += count) {
            bg_prefetch(&data[bits[row + later] / 8]);
            all_set &= set_bit(data, bits[row + i], false);
        }
        seen[i] = all_set;
    }
}

/* Writes a row of `count` bits for each of the probes first..end-1. */
static void locate_rows(const bg_filter *filter, const bg_table *table, bg_locate *locate,
                        unsigned first, unsigned end, uint64_t *low, uint64_t *high, size_t count,
                        uint64_t *bits) {
    for (unsigned probe = first; probe < end; probe++, bits += count)
        locate(filter, &table->shape, probe, low, high, count, bits);
}

void bg_flat_add(const bg_filter *filter, const bg_table *table, bg_locate *locate, bg_hashes keys,
                 bool *seen) {
    walk state;
    _Alignas(BG_LINE_BYTES) uint64_t bits[MOST_BITS];
    unsigned probes = (unsigned)table->shape.probes;
    start_walk(&state, keys);
    for (size_t start = 0, group = 0; start < keys.count; start += group) {
        group = bg_min(keys.count - start, MOST_BITS / probes);
        locate_rows(filter, table, locate, 0, probes, state.low + start, state.high + start, group,
                    bits);
        if (!bg_is_shared(filter)) {
            if (seen)
                claim_alone(table, bits, group, seen + start);
            else
                set_all(table, bits, probes * group, false);
        } else if (seen) {
            prefetch_all(table, bits, probes * group);
            for (size_t i = 0; i < group; i++)
                seen[start + i] = claim(table->data, bits + i, group, probes);
        } else {
            set_all(table, bits, probes * group, true);
        }
    }
}

BG_INLINE size_t keep_possible(const bg_table *table, const uint64_t *bits, unsigned rows,
                               size_t count, walk *state, uint16_t *owners) {
    const uint8_t *data = table->data;
    size_t kept = 0;
    BG_UNROLL(2)
    for (size_t i = 0; i < count; i++) {
        bool possible = true;
        for (unsigned row = 0; row < rows; row++)
            possible &= is_set(data, bits[row * count + i]);
        state->low[kept] = state->low[i];
        state->high[kept] = state->high[i];
        owners[kept] = owners[i];
        kept += possible;
    }
    return kept;
}

/* Each round is one wait for memory, so later rounds, and those of a few keys, take more probes. */
static unsigned probes_in_round(const bg_table *table, unsigned done, size_t keys) {
    uint64_t wanted = done ? 2 : 1;
    if (bg_is_cold(table->shape.size))
        wanted = bg_max(wanted, FEW_LINES / keys);
    return (unsigned)bg_min(wanted, table->shape.probes - done);
}

/* Each round keeps only the keys that are still possible, without a branch on any answer. */
void bg_flat_may_contain(const bg_filter *filter, const bg_table *table, bg_locate *locate,
                         bg_hashes keys, bool *answers) {
    walk state;
    _Alignas(BG_LINE_BYTES) uint64_t bits[2 * BG_STAGE];
    uint16_t owners[BG_STAGE];
    start_walk(&state, keys);
    for (size_t i = 0; i < keys.count; i++)
        owners[i] = (uint16_t)i;

    size_t left = keys.count;
    for (unsigned probe = 0, rows = 0; left && probe < table->shape.probes; probe += rows) {
        rows = probes_in_round(table, probe, left);
        locate_rows(filter, table, locate, probe, probe + rows, state.low, state.high, left, bits);
        prefetch_all(table, bits, rows * left);
        if (rows == 1) /* with a constant count, the loop over rows is unrolled */
            left = keep_possible(table, bits, 1, left, &state, owners);
        else if (rows == 2)
            left = keep_possible(table, bits, 2, left, &state, owners);
        else
            left = keep_possible(table, bits, rows, left, &state, owners);
    }
    memset(answers, 0, keys.count);
    for (size_t i = 0; i < left; i++)
        answers[owners[i]] = true;
}

double bg_flat_rate_at(const bg_shape *shape, double keys) {
    double bits = (double)shape->cells, probes = (double)shape->probes;
    double fill = bg_hit_chance(bits, keys * probes);
    if (fill == 0)
        return 0;
    /* The textbook takes the mean fill to the power k. The fill varies, which adds a percent or
     * so to the rate of a filter of a few hundred bits. */
    double spread = bg_hit_variance(bits, keys * probes) / (bits * fill * bits * fill);
    return fmin(1, pow(fill, probes) * exp(probes * (probes - 1) / 2 * spread));
}

bg_stats bg_flat_measure(const bg_filter *filter, const bg_table *table) {
    bg_stats stats = bg_measure_bits(filter, table, table->shape.cells);
    stats.current_fp_rate = pow(stats.fill, (double)table->shape.probes);
    return stats;
}
