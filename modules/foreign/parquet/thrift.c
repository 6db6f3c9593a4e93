#include "foreign/parquet/thrift.h"

enum { STOP, YES, NO, BYTE, I16, I32, I64, REAL, BINARY, LIST, SET, MAP, STRUCT, UUID };
enum { MAX_DEPTH = 32 };

static const uint8_t *take(bg_thrift *in, uint64_t size) {
    const uint8_t *start = in->at;
    bg_thrift_require(in, size <= (size_t)(in->end - in->at));
    in->at += in->is_broken ? 0 : size;
    return start;
}

static uint8_t take_byte(bg_thrift *in) {
    if (in->at < in->end)
        return *in->at++;
    in->is_broken = true;
    return 0;
}

static uint64_t take_varint(bg_thrift *in) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = take_byte(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    bg_thrift_require(in, false);
    return 0;
}

static int64_t take_zigzag(bg_thrift *in) {
    uint64_t value = take_varint(in);
    return (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
}

/* Each element takes a byte at least, which bounds the work that a count can ask for. */
static size_t checked_count(bg_thrift *in, uint64_t count) {
    bg_thrift_require(in, count <= (size_t)(in->end - in->at));
    return in->is_broken ? 0 : (size_t)count;
}

static size_t take_list_header(bg_thrift *in, unsigned *type) {
    uint8_t header = take_byte(in);
    *type = header & 15;
    return checked_count(in, header >> 4 == 15 ? take_varint(in) : header >> 4);
}

bool bg_next_field(bg_thrift *in, bg_field *field) {
    uint8_t header = take_byte(in);
    if (header == STOP)
        return false;
    field->type = header & 15;
    field->id = header >> 4 ? field->id + (header >> 4) : (int16_t)take_zigzag(in);
    return true;
}

int64_t bg_read_integer(bg_thrift *in, bg_field field) {
    bg_thrift_require(in, field.type >= BYTE && field.type <= I64);
    return field.type == BYTE ? (int8_t)take_byte(in) : take_zigzag(in);
}

bool bg_read_boolean(bg_thrift *in, bg_field field) {
    bg_thrift_require(in, field.type == YES || field.type == NO);
    return field.type == YES;
}

bg_key bg_read_binary(bg_thrift *in, bg_field field) {
    bg_thrift_require(in, field.type == BINARY);
    size_t size = checked_count(in, take_varint(in));
    return (bg_key){take(in, size), size};
}

void bg_enter_struct(bg_thrift *in, bg_field field) { bg_thrift_require(in, field.type == STRUCT); }

size_t bg_enter_struct_list(bg_thrift *in, bg_field field) {
    bg_thrift_require(in, field.type == LIST);
    unsigned type;
    size_t count = take_list_header(in, &type);
    bg_thrift_require(in, count == 0 || type == STRUCT);
    return in->is_broken ? 0 : count;
}

static void skip(bg_thrift *in, unsigned type, unsigned depth);

/* A field's header holds its boolean, but an element takes a byte. */
static void skip_element(bg_thrift *in, unsigned type, unsigned depth) {
    skip(in, type == YES || type == NO ? BYTE : type, depth);
}

static void skip_container(bg_thrift *in, unsigned type, unsigned depth) {
    bg_thrift_require(in, depth <= MAX_DEPTH);
    if (type == STRUCT) {
        for (bg_field field = {0}; bg_next_field(in, &field);)
            skip(in, field.type, depth);
    } else if (type == MAP) {
        size_t count = checked_count(in, take_varint(in));
        for (uint8_t types = count ? take_byte(in) : 0; count > 0 && !in->is_broken; count--) {
            skip_element(in, types >> 4, depth);
            skip_element(in, types & 15, depth);
        }
    } else {
        for (size_t count = take_list_header(in, &type); count > 0 && !in->is_broken; count--)
            skip_element(in, type, depth);
    }
}

static void skip(bg_thrift *in, unsigned type, unsigned depth) {
    if (type >= I16 && type <= I64)
        take_varint(in);
    else if (type == BINARY)
        take(in, take_varint(in));
    else if (type >= LIST && type <= STRUCT)
        skip_container(in, type, depth + 1);
    else if (type == BYTE || type == REAL || type == UUID)
        take(in, type == BYTE ? 1 : type == REAL ? 8 : 16);
    else
        bg_thrift_require(in, type == YES || type == NO);
}

void bg_skip_value(bg_thrift *in, bg_field field) { skip(in, field.type, 0); }
void bg_skip_struct(bg_thrift *in) { skip(in, STRUCT, 0); }

int64_t bg_read_choice(bg_thrift *in, bg_field field) {
    bg_enter_struct(in, field);
    bg_field member = {0};
    while (bg_next_field(in, &member))
        bg_skip_value(in, member);
    return member.id;
}
