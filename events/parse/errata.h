/* Corrections for names to which libpfm4 or an old kernel gives the code of another event. */
#pragma once

#include "events/parse/encoding.h"

/*
 * `full_name` is libpfm4's own spelling, as in spr::TOPDOWN:SLOTS:e=0. The user's modifiers in `config` stay. A libpfm4
 * that has been mended is left alone.
 */
void errata_correct_libpfm(const char *full_name, uint64_t *config, uint64_t *config1);
/* For an event that the kernel names. Fails if this CPU has no counter that means what the name says. */
bool errata_correct_kernel(const char *name, struct encoding *encoding, struct error *err);
