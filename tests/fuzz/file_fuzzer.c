/* Our own file. The input is two bytes of choices, then the file. */
#include "fuzz.h"

enum { AS_IT_IS = 0xff, AS_INTEGERS = 0xfe, FIRST_IN_USE = 0xc0, STATE = 14 };

void fuzz(bg_key input) {
    uint8_t way = take_byte(&input), twist = take_byte(&input);
    blob file = {0};
    append(&file, input);
    if (twist != AS_IT_IS)
        repair_file(&file);
    if (twist >= FIRST_IN_USE && twist < AS_INTEGERS && file.size >= STATE + 2)
        memcpy(file.data + STATE, twist % 2 ? "IU" : "CL", 2); /* as a sharer leaves it */
    bg_options options = {.format = "bloomgate", .keys = twist == AS_INTEGERS ? "int64" : NULL};
    load_and_exercise(view_of(file), options, way);
    free(file.data);
}

static void add_sample(const char *format, bg_key file) {
    (void)format;
    add_seed((bg_key){"\0", 2}, file);
}

void make_seeds(void) { each_native_sample(add_sample); }
