/* Parses breakpoint events: mem:ADDRESS[/LENGTH][:ACCESS] as in perf, and mem:NAME[+OFFSET][/LENGTH][:ACCESS]. */
#pragma once

#include "events/parse/encoding.h"

/* `base` has no modifiers. For a name, `watched_name` is set, and the encoding is not complete until it is placed. */
enum encode_result breakpoint_encode(const struct vector *pmus, const char *base, struct encoding *encoding,
                                     struct error *err);
bool breakpoint_is_on_code(const struct encoding *encoding);
/* Completes an encoding with the address and the size of what it names. The size is 0 if it is not known. */
bool breakpoint_place(struct encoding *encoding, uint64_t address, uint64_t size, struct error *why);
