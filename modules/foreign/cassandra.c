/* Cassandra's Filter.db: k, then an array of longs. Its three variants look alike, and only the
 * SSTable version in the file's name tells them apart. */
#include "foreign/foreign.h"
#include "foreign/murmur3.h"

enum { HEADER_SIZE = 8 };

/* `low` is the start and `high` the step. Cassandra 3.0 exchanged them. */
static void hash_l(const bg_filter *filter, const bg_key *keys, size_t count, uint64_t *low,
                   uint64_t *high) {
    (void)filter;
    bg_murmur3_many(keys, count, true, low, high);
}

static void hash_m(const bg_filter *filter, const bg_key *keys, size_t count, uint64_t *low,
                   uint64_t *high) {
    (void)filter;
    bg_murmur3_many(keys, count, true, high, low);
}

static size_t integer_bytes(uint64_t value, size_t width, uint8_t bytes[8]) {
    bg_store64(bytes, __builtin_bswap64(value << (64 - 8 * width)));
    return width;
}

static bg_locate locate;

#define CASSANDRA_OPERATIONS .loaded_only = true, .integer_bytes = integer_bytes, BG_FOREIGN_LOOKUPS

static const bg_foreign_kind variant_l = {
    {.name = "cassandra-l", .hash = hash_l, CASSANDRA_OPERATIONS}, locate};
static const bg_foreign_kind variant_m = {
    {.name = "cassandra-m", .hash = hash_m, CASSANDRA_OPERATIONS}, locate};
static const bg_foreign_kind variant_n = {
    {.name = "cassandra-n", .hash = hash_m, CASSANDRA_OPERATIONS}, locate};

/* The absolute value of a signed remainder. Cassandra 4.0 made the longs little-endian. */
static void locate(const bg_filter *filter, const bg_shape *shape, unsigned probe, uint64_t *low,
                   uint64_t *high, size_t count, uint64_t *bits) {
    bg_divisor size = bg_divisor_of(shape->cells);
    uint64_t swap = filter->kind == &variant_n.kind ? 0 : BG_SWAP_BYTES;
    for (size_t i = 0; i < count; i++) {
        uint64_t position = low[i] + probe * high[i];
        bits[i] = bg_remainder(bg_min(position, -position), size) ^ swap;
    }
}

/* Removes a name's last field and the hyphen before it, and returns the field. */
static bg_key pop_field(bg_key *name) {
    const char *text = name->data;
    size_t start = name->size;
    while (start > 0 && text[start - 1] != '-')
        start--;
    bg_key field = {text + start, name->size - start};
    name->size = start > 0 ? start - 1 : 0;
    return field;
}

static bool is(bg_key field, const char *text) {
    return field.size == strlen(text) && memcmp(field.data, text, field.size) == 0;
}

static bool is_letter(char letter) { return letter >= 'a' && letter <= 'z'; }

/* The first letter of the version in [KEYSPACE-TABLE-]VERSION-GENERATION[-big|-bti]-Filter.db, or
 * 0 for any other name. The bti versions began again at "da", after big's "n". */
static char version_letter(const char *path) {
    if (!path)
        return 0;
    const char *slash = strrchr(path, '/');
    const char *base = slash ? slash + 1 : path;
    bg_key name = {base, strlen(base)};
    if (!is(pop_field(&name), "Filter.db"))
        return 0;
    bg_key layout = pop_field(&name);
    if (is(layout, "big") || is(layout, "bti"))
        pop_field(&name);
    bg_key version = pop_field(&name);
    const char *letters = version.data;
    if (version.size != 2 || !is_letter(letters[0]) || !is_letter(letters[1]))
        return 0;
    if (is(layout, "bti") && letters[0] >= 'd')
        return 'n';
    return letters[0];
}

static bg_java_header parse(const bg_source *source) {
    uint8_t bytes[HEADER_SIZE];
    bg_peek(source, bytes, sizeof bytes);
    return (bg_java_header){HEADER_SIZE, bg_load_big32(bytes), bg_load_big32(bytes + 4)};
}

static bg_likeness recognise(const bg_source *source) {
    if (source->size == 0 && version_letter(source->path))
        return BG_LIKE;
    return bg_java_likeness(source, parse(source));
}

static bg_status read_variant(bg_filter *filter, const bg_source *source) {
    static const uint64_t every_bit = UINT64_MAX;
    filter->kind = filter->format->kind;
    if (source->size > 0)
        return bg_read_longs(filter, source, parse(source));
    /* A table with no filter has an empty file, and may hold any key. */
    return bg_borrow_table(filter, bg_foreign_shape(64, 1, 0), (const uint8_t *)&every_bit);
}

static bg_status read_by_name(bg_filter *filter, const bg_source *source) {
    char letter = version_letter(source->path);
    if (letter >= 'i') {
        filter->format = letter < 'm'    ? &bg_cassandra_l_format
                         : letter == 'm' ? &bg_cassandra_m_format
                                         : &bg_cassandra_n_format;
        return read_variant(filter, source);
    }
    if (letter)
        return bg_fail(BG_UNSUPPORTED, "SSTable versions before ia (Cassandra 1.2) are not read");
    BG_TRY(read_variant(filter, source));
    return bg_fail(BG_AMBIGUOUS,
                   "no SSTable version in the file's name: give its format (--format) as "
                   "cassandra-l (Cassandra 1.2 to 2.2), cassandra-m (3.x) or cassandra-n (4.0 on)");
}

const bg_format bg_cassandra_format = {.name = "cassandra",
                                       .kind = &variant_n.kind,
                                       .needs_keys = true,
                                       .recognise = recognise,
                                       .read = read_by_name};
const bg_format bg_cassandra_l_format = {
    .name = "cassandra-l", .kind = &variant_l.kind, .needs_keys = true, .read = read_variant};
const bg_format bg_cassandra_m_format = {
    .name = "cassandra-m", .kind = &variant_m.kind, .needs_keys = true, .read = read_variant};
const bg_format bg_cassandra_n_format = {
    .name = "cassandra-n", .kind = &variant_n.kind, .needs_keys = true, .read = read_variant};
