/* The help, the manual page and shell completion, all made from the commands' own tables. */
#pragma once

#include "common/command.h"

void print_overview(void);
void print_command_help(const command *chosen);

/* Prints the manual page, as input for scdoc. */
void print_manual(void);

/* What holds for every command. The overview and the manual page both show these. */
typedef struct topic {
    const char *title; /* NULL ends the table */
    const char *text;
} topic;

extern const char introduction[];
extern const topic topics[];

/* An option's help with its choices, which the caller frees. */
char *explain_option(const option *row);
