/* Parses values as people type them in options and at prompts, whatever the locale. A failure is a usage error. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "src/base/error.h"
#include "src/base/vector.h"

/* Seconds, or a number with us, ms, s, m, h, d or w. */
bool parse_duration(const char *text, uint64_t *ns, struct error *err);
/* A duration that is in the range of the measuring interval. */
bool parse_interval(const char *text, uint64_t *ns, struct error *err);
/* A whole number from 1 up, such as 20 or 1e6. */
bool parse_count(const char *text, uint64_t *count, struct error *err);
/* A number per second, which may end with Hz or kHz. */
bool parse_frequency(const char *text, uint64_t *hertz, struct error *err);
/* A percentage above 0 and up to 100, with or without %. The result is a share of 1. */
bool parse_percent(const char *text, double *share, struct error *err);
/* Bytes, or a number with K, M, G or T, which step by 1024. */
bool parse_size(const char *text, uint64_t *bytes, struct error *err);
/* Adds the CPUs of a list like 0,2-5 to `cpus`, and leaves that sorted and without repeats. */
bool parse_cpus(const char *text, struct id_list *cpus, struct error *err);
/* A login name or a numeric id. */
bool parse_user(const char *text, uid_t *uid, struct error *err);
/* The index of `word` among the names, in any letter case; -1, with the error set, if it is none of them. */
int parse_choice(const char *word, const char *const *names, int count, struct error *err);
