/* The help, which is made from the commands' own tables. */
#pragma once

#include "common/command.h"

void print_overview(command_list commands);
void print_command_help(const command *chosen);

/* What holds for every command. The overview and the manual page both show these. */
typedef struct topic {
    const char *title; /* NULL ends the table */
    const char *text;
} topic;

extern const char introduction[];
extern const topic topics[];

/* An option's help with its choices, which the caller frees. */
char *explain_option(const option *row);
