/* Event names to kernel codes, through libpfm4. It has no locks, so only the main thread may call this. */
#pragma once

#include "src/base/error.h"
#include "src/model/event.h"

struct encoding {
	struct event_code code;
	enum event_scope scope;
	bool scope_was_given; /* By :u or :k. */
	const char *description; /* libpfm's; lives for ever. */
};

/* That a name encodes does not mean that this machine can count it. */
bool encode_event(const char *name, struct encoding *encoding, struct error *err);
