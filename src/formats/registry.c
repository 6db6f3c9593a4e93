/* Finding a format by its name, or by what a file looks like. */
#include "formats/format.h"

#include <stdio.h>

/* Those of modules/foreign: each one's constant, and its name. */
/* clang-format off */
#define FOREIGN_FORMATS(X)              \
    X(guava, "guava")                   \
    X(spark, "spark")                   \
    X(spark_v1, "spark-v1")             \
    X(spark_v2, "spark-v2")             \
    X(cassandra, "cassandra")           \
    X(cassandra_l, "cassandra-l")       \
    X(cassandra_m, "cassandra-m")       \
    X(cassandra_n, "cassandra-n")       \
    X(dcso, "dcso")                     \
    X(dcso_gzip, "dcso-gzip")           \
    X(redisbloom_bf, "redisbloom-bf")   \
    X(redisbloom_cf, "redisbloom-cf")   \
    X(redisbloom_cms, "redisbloom-cms")
/* clang-format on */

#define DECLARATION(id, name) extern const bg_format bg_##id##_format;
#define ADDRESS(id, name) &bg_##id##_format,
#define NAME(id, name) name,

#ifdef BG_FOREIGN_FORMATS
FOREIGN_FORMATS(DECLARATION)
static const bg_format *const formats[] = {&bg_native_format, FOREIGN_FORMATS(ADDRESS)};
#define LEFT_OUT ""
#else
static const bg_format *const formats[] = {&bg_native_format};
#define LEFT_OUT "; this build leaves out other systems' formats"
#endif

static const char *const foreign_names[] = {FOREIGN_FORMATS(NAME)};

const char *bg_format_name(size_t index) {
    return index < BG_LENGTH(formats) ? formats[index]->name : NULL;
}

bg_status bg_find_format(const char *name, const bg_format **format) {
    for (size_t i = 0; i < BG_LENGTH(formats); i++) {
        if (!name || strcmp(name, formats[i]->name) == 0) {
            *format = formats[i];
            return BG_OK;
        }
    }
    for (size_t i = 0; i < BG_LENGTH(foreign_names); i++)
        if (strcmp(name, foreign_names[i]) == 0)
            return bg_fail(BG_UNSUPPORTED,
                           "this build leaves out the '%s' format; rebuild with zlib and "
                           "-DBLOOMGATE_FOREIGN_FORMATS=ON",
                           name);
    return bg_fail_unknown("format", name, bg_format_name);
}

/* The formats that a file is most like. */
typedef struct candidates {
    const bg_format *formats[BG_LENGTH(formats)];
    size_t count;
    bg_likeness likeness;
} candidates;

static candidates find_candidates(const bg_source *source) {
    candidates best = {.likeness = BG_STARTS_LIKE};
    for (size_t i = 0; i < BG_LENGTH(formats); i++) {
        bg_likeness likeness = formats[i]->recognise ? formats[i]->recognise(source) : BG_UNLIKE;
        if (likeness > best.likeness)
            best = (candidates){.likeness = likeness};
        if (likeness == best.likeness)
            best.formats[best.count++] = formats[i];
    }
    return best;
}

static bg_status fail_ambiguous(const candidates *best) {
    char names[128] = "";
    for (size_t i = 0; i < best->count; i++) {
        size_t used = strlen(names);
        (void)snprintf(names + used, sizeof names - used, "%s%s", i ? " or " : "",
                       best->formats[i]->name);
    }
    return bg_fail(BG_AMBIGUOUS, "the file could be %s: give its format (--format)", names);
}

bg_status bg_choose_format(const bg_source *source, const bg_format **format) {
    if (source->options->format)
        return bg_find_format(source->options->format, format);
    candidates best = find_candidates(source);
    if (best.count == 0)
        return bg_fail(BG_NOT_A_FILTER, "not a filter in any known format" LEFT_OUT);
    if (best.count > 1 && best.likeness == BG_LIKE)
        return fail_ambiguous(&best);
    /* Of a file that only starts like a format, that format's reader says what is wrong. */
    *format = best.formats[0];
    return BG_OK;
}
