/* Numbers as people read them. Use a result in place: report("%s", human_size(bytes).text). */
#pragma once

#include <bloomgate.h>

typedef struct human {
    char text[128];
} human;

__attribute__((format(printf, 1, 2))) human human_print(const char *format, ...);

human human_count(double count);       /* 10,000,000 */
human human_rough_count(double count); /* 7,320,000 */
human human_short_count(double count); /* 10.0M */
human human_size(double bytes);        /* 11.4 MiB */
human human_percent(double share);     /* 0.82% */
human human_odds(double rate);         /* 1 in 122 */
human human_duration(double seconds);  /* 1h 30m */
human human_bar(double share);         /* [#####...............] */
