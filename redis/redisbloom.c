#include "redisbloom.h"

#include "dump.h"
#include "little_endian.h"
#include "load.h"

#include <string.h>

enum { MAX_TABLES = 65536, MAX_FIELDS = 8, COUNTER_BYTES = 4 };

/* An item in the RDB, and its place in the header or in one table's part of the header. */
typedef struct field {
    enum { END, WHOLE, REAL, BUCKETS, TABLE } type;
    uint8_t offset, width; /* the width is 0 if the header leaves it out */
} field;

/* clang-format off */
#define BF_ITEMS       {WHOLE, 0, 8}
#define BF_LAYERS      {WHOLE, 8, 4}
#define BF_OPTIONS     {WHOLE, 12, 4}
#define BF_EXPANSION   {WHOLE, 16, 4}
#define LAYER_BYTES    {TABLE, 0, 8}
#define LAYER_BITS     {WHOLE, 8, 8}
#define LAYER_ITEMS    {WHOLE, 16, 8}
#define LAYER_RATE     {REAL, 24, 8}
#define LAYER_DENSITY  {REAL, 32, 8}
#define LAYER_PROBES   {WHOLE, 40, 4}
#define LAYER_CAPACITY {WHOLE, 44, 8}
#define LAYER_LOG_BITS {WHOLE, 52, 1}
#define CF_ITEMS       {WHOLE, 0, 8}
#define CF_BUCKETS     {WHOLE, 8, 8}
#define CF_DELETES     {WHOLE, 16, 8}
#define CF_TABLES      {WHOLE, 24, 8}
#define CF_BUCKET_SIZE {WHOLE, 32, 2}
#define CF_ITERATIONS  {WHOLE, 34, 2}
#define CF_EXPANSION   {WHOLE, 36, 2}
#define CMS_WIDTH      {WHOLE, 0, 8}
#define CMS_DEPTH      {WHOLE, 8, 8}
#define CMS_COUNT      {WHOLE, 16, 8}

static const struct layout {
    const char *format;
    size_t fixed_bytes, bytes_per_table;
    field table_count; /* END if there is always one */
    field once[MAX_FIELDS + 1], per_table[MAX_FIELDS + 1];
} layouts[FAMILIES] = {
    [BF] = {"redisbloom-bf", 20, 53, BF_LAYERS,
            {BF_ITEMS, BF_LAYERS, BF_OPTIONS, BF_EXPANSION},
            {LAYER_CAPACITY, LAYER_RATE, LAYER_PROBES, LAYER_DENSITY, LAYER_BITS, LAYER_LOG_BITS,
             LAYER_BYTES, LAYER_ITEMS}},
    [CF] = {"redisbloom-cf", 38, 0, CF_TABLES,
            {CF_TABLES, CF_BUCKETS, CF_ITEMS, CF_DELETES, CF_BUCKET_SIZE, CF_ITERATIONS,
             CF_EXPANSION},
            {{BUCKETS, 0, 0}, {TABLE, 0, 0}}},
    [CMS] = {"redisbloom-cms", 24, 0, {END, 0, 0},
             {CMS_WIDTH, CMS_DEPTH, CMS_COUNT},
             {{TABLE, 0, 0}}},
};
/* clang-format on */

enum { MAX_FIXED_BYTES = 38 };

/* ---- Headers ---- */

static uint64_t get(const uint8_t *record, field f) {
    return get_number(record + f.offset, f.width);
}

const char *redisbloom_format(family_id family) { return layouts[family].format; }

uint64_t redisbloom_header_size(family_id family, uint64_t tables) {
    return layouts[family].fixed_bytes + tables * layouts[family].bytes_per_table;
}

/* 0 if there are too many. */
static uint64_t count_tables(family_id family, const uint8_t *header) {
    field f = layouts[family].table_count;
    uint64_t count = f.type == END ? 1 : get(header, f);
    return count <= MAX_TABLES ? count : 0;
}

static uint64_t multiply(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? 0 : product;
}

/* Given the size of the table before, if there is one. 0 if it is impossible. */
static uint64_t table_size(family_id family, const uint8_t *header, size_t index, uint64_t before) {
    if (family == BF)
        return get(header + redisbloom_header_size(BF, index), (field)LAYER_BYTES);
    if (family == CMS)
        return multiply(multiply(get(header, (field)CMS_WIDTH), get(header, (field)CMS_DEPTH)),
                        COUNTER_BYTES);
    if (index > 0)
        return multiply(before, get(header, (field)CF_EXPANSION));
    return multiply(get(header, (field)CF_BUCKETS), get(header, (field)CF_BUCKET_SIZE));
}

uint64_t redisbloom_body_size(family_id family, bg_key header) {
    uint64_t tables = 0, total = 0, size = 0;
    if (header.size >= layouts[family].fixed_bytes)
        tables = count_tables(family, header.data);
    if (header.size != redisbloom_header_size(family, tables))
        return 0;
    for (size_t i = 0; i < tables; i++) {
        size = table_size(family, header.data, i, size);
        if (size == 0 || __builtin_add_overflow(total, size, &total))
            return 0;
    }
    return total;
}

tallies redisbloom_tallies(family_id family, bg_key header) {
    if (family != CF)
        return (tallies){.items = family == BF ? get(header.data, (field)BF_ITEMS) : 0};
    return (tallies){.deletes = get(header.data, (field)CF_DELETES),
                     .bucket_size = get(header.data, (field)CF_BUCKET_SIZE),
                     .max_iterations = get(header.data, (field)CF_ITERATIONS)};
}

/* ---- Loading from the RDB ---- */

typedef union real {
    double number;
    uint64_t bits;
} real;

typedef struct table {
    char *bytes;
    size_t size;
    uint64_t buckets;
} table;

static uint64_t load_field(redis_io *io, field f, table *t) {
    switch (f.type) {
    case REAL:
        return (real){.number = redis.LoadDouble(io)}.bits;
    case BUCKETS:
        t->buckets = redis.LoadUnsigned(io);
        return 0;
    case TABLE:
        t->bytes = redis.LoadStringBuffer(io, &t->size);
        return f.width ? t->size : 0;
    default:
        return redis.LoadUnsigned(io);
    }
}

static bool load_record(redis_io *io, const field *fields, uint8_t *record, table *t) {
    for (const field *f = fields; f->type != END; f++) {
        uint64_t number = load_field(io, *f, t);
        put_number(record + f->offset, f->width, number);
        if (redis.IsIOError(io) || get(record, *f) != number)
            return false;
    }
    return true;
}

static bool load_tables(redis_io *io, family_id family, uint8_t *header, table *tables,
                        size_t count) {
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t *record = header + redisbloom_header_size(family, i);
        if (!load_record(io, layouts[family].per_table, record, &tables[i]))
            return false;
        size = table_size(family, header, i, size);
        uint64_t in_buckets = family == CF ? get(header, (field)CF_BUCKET_SIZE) : 0;
        if (tables[i].size != size || (in_buckets && tables[i].buckets != size / in_buckets))
            return false;
    }
    return true;
}

const char *redisbloom_load(redis_io *io, family_id family, value **v) {
    uint8_t fixed[MAX_FIXED_BYTES] = {0};
    if (!load_record(io, layouts[family].once, fixed, &(table){0}))
        return DAMAGED;
    size_t count = count_tables(family, fixed);
    if (count == 0)
        return DAMAGED;

    size_t header_size = redisbloom_header_size(family, count);
    uint8_t *header = memcpy(redis.Alloc(header_size), fixed, layouts[family].fixed_bytes);
    table *tables = memset(redis.Alloc(count * sizeof *tables), 0, count * sizeof *tables);
    const char *reason = load_tables(io, family, header, tables, count)
                             ? begin_load(family, (bg_key){header, header_size}, v)
                             : DAMAGED;
    for (size_t i = 0; i < count; i++) {
        if (!reason)
            reason = continue_load(*v, (bg_key){tables[i].bytes, tables[i].size});
        redis.Free(tables[i].bytes);
    }
    redis.Free(tables);
    redis.Free(header);
    return reason;
}

/* ---- Saving to the RDB, in a form that RedisBloom can load again ---- */

static void save_table(redis_io *io, const bg_filter *filter, uint64_t offset, size_t size) {
    void *bytes = export_bytes(filter, offset, size);
    redis.SaveStringBuffer(io, bytes, size);
    redis.Free(bytes);
}

static void save_number(redis_io *io, field f, const uint8_t *record) {
    if (f.type == REAL)
        redis.SaveDouble(io, (real){.bits = get(record, f)}.number);
    else
        redis.SaveUnsigned(io, get(record, f));
}

void redisbloom_save(redis_io *io, void *saved) {
    const value *v = saved;
    const struct layout *layout = &layouts[v->family];
    size_t count = bg_describe(v->filter).tables;
    uint64_t offset = redisbloom_header_size(v->family, count);
    uint8_t *header = export_bytes(v->filter, 0, offset);

    for (const field *f = layout->once; f->type != END; f++)
        save_number(io, *f, header);
    for (size_t i = 0; i < count; i++) {
        bg_table_info info = bg_describe_table(v->filter, i);
        for (const field *f = layout->per_table; f->type != END; f++) {
            if (f->type == TABLE)
                save_table(io, v->filter, offset, info.bytes);
            else if (f->type == BUCKETS)
                redis.SaveUnsigned(io, info.cells);
            else
                save_number(io, *f, header + redisbloom_header_size(v->family, i));
        }
        offset += info.bytes;
    }
    redis.Free(header);
}
