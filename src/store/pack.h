/*
 * A pack has all the detail rows of one interval or one entry in a single compressed value. The files of a flight
 * recorder keep their rows so, in a fifth of the space and with a fraction of the writes. doc/recording-format.md
 * describes the bytes.
 */
#pragma once

#include "src/store/database.h"
#include "src/store/sql_value.h"

enum {
	PACK_SECTIONS = 16, /* Each table has its own section of a pack. */
	MAX_PACK_BYTES = 256 << 20,
};

enum pack_kind {
	PACK_NONE,
	PACK_OF_INTERVAL,
	PACK_OF_ENTRY,
	PACK_KIND_COUNT,
};

/* The rows of one section that have yet to be read. */
struct pack_rows {
	const uint8_t *next, *end;
};

/* Makes the database a packed one, and creates the tables of packs if it is being written. */
void pack_enable(struct database *database);
void pack_disable(struct database *database);
/* Whether a database that is being read has the tables of packs. */
bool pack_is_in_file(struct database *database);

/* Adds a row to the pack that is being made. */
void pack_add_row(struct database *database, unsigned section, const struct sql_value *values, size_t count);
/* Writes that pack, even if it is empty, and begins the next. Does nothing unless the database is a packed one. */
void pack_write(struct database *database, enum pack_kind kind, uint64_t id);

/* None on failure. They are valid until another pack of the kind is read. */
struct pack_rows pack_read(struct database *database, enum pack_kind kind, uint64_t id, unsigned section);
/* `values` has the types, and the row before or else zeros. False after the last row, and on failure. */
bool pack_next_row(struct database *database, struct pack_rows *rows, struct sql_value *values, size_t count);
