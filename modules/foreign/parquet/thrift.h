/* Thrift's compact protocol. After a fault every call gives nothing, so check `is_broken` once. */
#pragma once

#include <bloomgate.h>

typedef struct bg_thrift {
    const uint8_t *at, *end;
    bool is_broken;
} bg_thrift;

/* Start with zeros. The value of a field or element must be read or skipped, as its `type` says. */
typedef struct bg_field {
    int64_t id;
    unsigned type;
} bg_field;

/* False at the end of the struct. */
bool bg_next_field(bg_thrift *in, bg_field *field);

/* A value of another type is a fault. */
int64_t bg_read_integer(bg_thrift *in, bg_field field);
bool bg_read_boolean(bg_thrift *in, bg_field field);
bg_key bg_read_binary(bg_thrift *in, bg_field field);
void bg_enter_struct(bg_thrift *in, bg_field field);

/* Returns how many structs follow. */
size_t bg_enter_struct_list(bg_thrift *in, bg_field field);

/* For a union of structs: returns its member's id, and skips the member. */
int64_t bg_read_choice(bg_thrift *in, bg_field field);

void bg_skip_value(bg_thrift *in, bg_field field);
void bg_skip_struct(bg_thrift *in);

static inline void bg_thrift_require(bg_thrift *in, bool condition) {
    if (!condition)
        *in = (bg_thrift){in->end, in->end, true};
}
