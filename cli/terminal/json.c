#include "json.h"

#include "output.h"

#include <inttypes.h>
#include <math.h>

static int depth;
static bool follows_value;

static void begin_value(const char *name) {
    if (depth > 0)
        output_print("%s\n%*s", follows_value ? "," : "", 2 * depth, "");
    if (name)
        output_print("\"%s\": ", name);
    follows_value = true;
}

void json_open(const char *name, char bracket) {
    begin_value(name);
    output_print("%c", bracket);
    depth++;
    follows_value = false;
}

void json_close(char bracket) {
    depth--;
    if (follows_value)
        output_print("\n%*s", 2 * depth, "");
    output_print("%c%s", bracket, depth == 0 ? "\n" : "");
    follows_value = true;
}

void json_word(const char *name, const char *word) {
    begin_value(name);
    output_print("\"%s\"", word);
}

void json_whole(const char *name, uint64_t number) {
    begin_value(name);
    output_print("%" PRIu64, number);
}

void json_real(const char *name, double number) {
    begin_value(name);
    output_print(isfinite(number) ? "%.15g" : "null", number);
}

void json_flag(const char *name, bool flag) {
    begin_value(name);
    output_print("%s", flag ? "true" : "false");
}
