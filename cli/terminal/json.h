/* Prints one JSON value, indented. Names and texts are the program's own and the library's, never
 * a user's, so none needs escaping. A name is NULL at the top and within an array. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void json_open(const char *name, char bracket);
void json_close(char bracket);

void json_word(const char *name, const char *word);
void json_whole(const char *name, uint64_t number);
void json_real(const char *name, double number); /* null unless finite */
void json_flag(const char *name, bool flag);
