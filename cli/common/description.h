/* What info and plan both show, as text or as JSON. */
#pragma once

#include "terminal/human.h"

enum { CURVE_POINTS = 6 };

/* How the rate climbs as keys go in. */
typedef struct rate_curve {
    size_t count; /* 0 for a filter that has no such curve */
    double keys[CURVE_POINTS], rates[CURVE_POINTS];
    bool fills_up; /* it ends early, as the filter has no room for the next point's keys */
} rate_curve;

rate_curve curve_for(const bg_info *info, double (*rate_at)(const void *subject, double keys),
                     const void *subject);

__attribute__((format(printf, 2, 3))) void print_fact(const char *label, const char *format, ...);
void print_design(const bg_info *info);
void print_curve(const bg_info *info, const rate_curve *curve);

human describe_rate(double rate);
human describe_abilities(unsigned abilities);
double bits_per_key(const bg_info *info);

/* These add members to the object that is open. */
void json_design(const bg_info *info);
void json_curve(const rate_curve *curve);
