/* Reads the entries about profiles: the profile, which the file holds as its changes, and annotated code. */
#pragma once

#include "src/store/read/event_reader.h"

/* Set the first two members, and zero the rest. Release `profile` at the end. */
struct profile_reader {
	struct database *database;
	struct event_reader *event_reader;
	struct profile *profile; /* The profile as far as it has been read; or NULL. */
};

bool profile_reader_sampling(struct event_reader *event_reader, unsigned id, struct sampling *sampling);
/* Brings `profile` up to an entry. A request's entries must be applied in order, from its first. */
bool profile_reader_apply(struct profile_reader *reader, const struct entry_row *entry);
/* Goes back to before the request's first entry. The profile keeps its tables, so that positions in them stay valid. */
void profile_reader_rewind(struct profile_reader *reader);

/* The code that the run last read for a function; or else what local files have of it. NULL on failure. */
struct annotation *profile_reader_annotation(struct database *database, const struct profile *profile, uint32_t symbol);
