/*
 * Turns an event's name, as perf, libpfm4 or PAPI spell it and in any letter case, into the fields of perf_event_attr.
 * It also knows the names of the figures in src/model/figure.h. It opens no counter. Main thread only, because libpfm4
 * has no locks.
 */
#pragma once

#include "events/parse/vendor/vendor_encode.h"

/*
 * Encodes one name. `pmus` is from sysfs_list_pmus(). An error with STATUS_USAGE is a whole message about a wrong name.
 * Any other error says why this machine lacks the event, but does not name the event, so the caller must.
 */
bool encode_event(const struct vector *pmus, const char *name, struct encoding *encoding, struct error *err);
/*
 * Like encode_event(), but it looks a name that would be unknown up in the vendor's files and in perf's list. That can
 * take a second the first time. Whoever counts the event must pass the encoding's `doubt` on to the user.
 */
bool encode_any_event(struct vendor_names *vendor, const char *name, enum encode_purpose purpose,
                      struct encoding *encoding, struct error *err);
/* The length of a name without perf's modifiers. */
size_t encode_base_length(const char *name);
/* Writes the event's type and config in words, even for another CPU's event; or else why it cannot be encoded. */
void encode_describe(struct vendor_names *vendor, const char *name, char *text, size_t size);

#define TRACEPOINT_WILDCARDS "*?["

/* Whether an event's name is a tracepoint's SYSTEM:NAME with the shell's wildcards in either part. */
bool encode_is_pattern(const char *name);
