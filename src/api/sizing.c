/* Kinds plan only from a capacity and a rate. A budget is met by searching over those plans, so
 * every kind and format gets budgets for nothing. */
#include "api/sizing.h"

#include "keys/key_type.h"
#include "kinds/kind.h"
#include "kinds/model.h"

#include <inttypes.h>
#include <math.h>

#define DEFAULT_RATE 0.01

enum {
    RATE_STEPS = 1 << 16,  /* rates that a search tries, per halving */
    LARGE_FILTER = 1000000 /* keys at which rounding no longer shows in the bits a key */
};

bool bg_has_size(const bg_options *options) {
    return options->capacity || options->memory || options->bits || options->fit;
}

static bg_status check_taken(const bg_kind *kind, unsigned flag, bool given, const char *names) {
    if (!given || kind->takes & flag)
        return BG_OK;
    const bg_kind *taker = NULL;
    for (size_t i = 0; (taker = bg_kind_at(i)) && !(taker->takes & flag); i++)
        ;
    return bg_fail(BG_INVALID, "a %s filter takes no %s; a %s filter does", kind->name, names,
                   taker ? taker->name : "different");
}

bg_status bg_check_sizes(const bg_kind *kind, const bg_options *options) {
    const bg_options *o = options;
    if (o->capacity > BG_MAX_CAPACITY)
        return bg_fail(BG_INVALID, "the capacity is past the limit of %" PRIu64 " keys",
                       BG_MAX_CAPACITY);
    if (o->fp_rate != 0 && !(o->fp_rate >= BG_MIN_RATE && o->fp_rate < 1))
        return bg_fail(BG_INVALID, "the false-positive rate must be at least %g and below 1",
                       BG_MIN_RATE);
    if (!(o->bits_per_key >= 0 && o->bits_per_key <= 1024))
        return bg_fail(BG_INVALID, "the bits a key must be above 0 and at most 1024");

    int budgets = (o->bits_per_key != 0) + (o->memory != 0) + (o->bits != 0);
    bool rate_follows = o->bits_per_key != 0 || o->bits || (o->memory && (o->capacity || o->fit));
    if (budgets > 1 || (rate_follows && o->fp_rate != 0))
        return bg_fail(BG_INVALID, "too many sizes: with a capacity, give just one of a rate, "
                                   "bits a key, memory or bits");
    if (o->fit && o->capacity)
        return bg_fail(BG_INVALID, "give a capacity or fit the filter to its keys, not both");

    bool sketch = o->error != 0 || o->confidence != 0 || o->width || o->depth;
    if (kind->takes & BG_TAKES_SKETCH) {
        if (sketch && (o->capacity || o->fit || budgets))
            return bg_fail(BG_INVALID, "too many sizes: error, confidence, width and depth size a "
                                       "sketch in place of a capacity or a budget");
        if (o->bits_per_key != 0 && !o->capacity && !o->fit)
            return bg_fail(BG_INVALID, "with bits a key, a sketch needs a capacity");
    }
    BG_TRY(check_taken(kind, BG_TAKES_BITS, o->bits || o->hashes, "bits or hashes"));
    BG_TRY(check_taken(kind, BG_TAKES_GROWTH, o->growth != 0, "growth"));
    BG_TRY(check_taken(kind, BG_TAKES_SECONDS, o->window_seconds != 0, "window in seconds"));
    BG_TRY(check_taken(kind, BG_TAKES_TOP, o->k || o->decay != 0, "k or decay"));
    return check_taken(kind, BG_TAKES_SKETCH, sketch, "error, confidence, width or depth");
}

double bg_wanted_rate(const bg_filter *filter, const bg_options *options) {
    if (options->fp_rate != 0)
        return options->fp_rate;
    return filter->key_type->default_rate != 0 ? filter->key_type->default_rate : DEFAULT_RATE;
}

static bg_status plan(bg_filter *filter, const bg_options *options, uint64_t capacity,
                      double rate) {
    bg_drop_tables(filter, 0);
    memset(filter->extra, 0, sizeof filter->extra);
    filter->capacity = capacity;
    bg_set_rate(filter, rate);
    BG_TRY(filter->kind->plan(filter, options));
    return bg_table_bytes(filter) > BG_MAX_BYTES ? bg_fail_too_large() : BG_OK;
}

typedef struct search {
    bg_filter *filter;
    const bg_options *options;
    uint64_t capacity; /* 0 to search over capacities */
    double rate;       /* 0 to search over rates */
    uint64_t budget;
    bool out_of_memory;
} search;

static double rate_of_step(uint64_t step) { return exp2(-(double)step / RATE_STEPS); }

static bool passes_budget(void *context, uint64_t n) {
    search *s = context;
    bg_status status = s->capacity ? plan(s->filter, s->options, s->capacity, rate_of_step(n))
                                   : plan(s->filter, s->options, n, s->rate);
    s->out_of_memory |= status == BG_NO_MEMORY;
    return status != BG_OK || bg_table_bytes(s->filter) > s->budget;
}

/* Fills in the largest capacity, or the lowest rate, that the budget allows. */
static bg_status spend_budget(search *s) {
    double textbook = (double)s->budget * 8 * M_LN2; /* keys times halvings of the rate */
    uint64_t limit = s->capacity ? (uint64_t)(-log2(BG_MIN_RATE) * RATE_STEPS) : BG_MAX_CAPACITY;
    double guess =
        s->capacity ? textbook / (double)s->capacity * RATE_STEPS : textbook / -log2(s->rate);
    uint64_t first_over = bg_least(passes_budget, s, (uint64_t)fmin(guess, (double)limit), limit);
    if (s->out_of_memory)
        return bg_fail(BG_NO_MEMORY, "out of memory");
    if (first_over == 1)
        return bg_fail(BG_INVALID, "the memory or bits a key given are too few for a %s filter",
                       s->filter->kind->name);

    uint64_t best = first_over ? first_over - 1 : limit;
    if (s->capacity)
        s->rate = rate_of_step(best);
    else
        s->capacity = best;
    return BG_OK;
}

bg_status bg_size_filter(bg_filter *filter, const bg_options *options) {
    const bg_kind *kind = filter->kind;
    uint64_t capacity = options->capacity;
    if (!capacity && !options->memory)
        capacity = kind->default_capacity;
    if (!capacity && !options->memory && !options->bits)
        return bg_fail(BG_INVALID, "a %s filter needs a capacity; a scalable one does not",
                       kind->name);

    search s = {filter, options, capacity, bg_wanted_rate(filter, options), options->memory, false};
    if (options->bits_per_key != 0) {
        s.capacity = bg_max(capacity, LARGE_FILTER);
        s.budget = (uint64_t)ceil(options->bits_per_key * (double)s.capacity / 8);
    }
    if (s.budget)
        BG_TRY(spend_budget(&s));
    return plan(filter, options, capacity ? capacity : s.capacity, s.rate);
}
