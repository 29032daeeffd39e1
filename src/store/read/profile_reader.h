/* Builds a recording's profiles up again, entry by entry. Zeroed but for the first two members means none yet. */
#pragma once

#include "src/store/read/event_reader.h"

struct profile_reader {
	struct database *database;
	struct event_reader *event_reader;
	struct profile *profile; /* As far as it has been read; or NULL. */
};

bool profile_reader_sampling(struct event_reader *event_reader, unsigned id, struct sampling *sampling);
/* Each entry of a request must come after the one before it. */
bool profile_reader_apply(struct profile_reader *reader, const struct entry_row *entry);
/* Goes back to before the request's first entry, but keeps its tables, so that positions in them stay valid. */
void profile_reader_rewind(struct profile_reader *reader);
void profile_reader_free(struct profile_reader *reader);

/* That of the entry, with its files among the profile's names. NULL on failure. */
struct annotation *profile_reader_annotation(struct database *database, const struct entry_row *entry,
                                             const struct profile *profile);
