/* Corrects the event names to which libpfm4, an old perf or an old kernel gives the code of another event. */
#pragma once

#include "events/parse/encoding.h"

/*
 * Corrects the code that libpfm4 has given an event. `full_name` is libpfm4's own spelling, as in
 * spr::TOPDOWN:SLOTS:e=0. The user's modifiers in `config` are kept. Only the known wrong codes are replaced, so a
 * libpfm4 that has been fixed is left alone.
 */
void errata_correct_libpfm(const char *full_name, uint64_t *config, uint64_t *config1);
/* Corrects the code that a core event has in the list of an old perf. */
void errata_correct_perf(const char *name, struct event_code *code);
/* Corrects a generic or sysfs event. Fails if this CPU has no counter that means what the name says. */
bool errata_correct_kernel(const char *name, struct encoding *encoding, struct error *err);
