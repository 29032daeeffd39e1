/* libpfm4: its names and its tables. It has no locks, so only the main thread may call this. */
#pragma once

#include "events/encoding.h"

struct native_table {
	const char *name, *description;
	int first_event;
	bool is_foreign; /* It describes another CPU. */
};

struct native_event {
	const char *name, *description;
	int next; /* The table's next event, or -1. */
};

enum option_kind {
	OPTION_UMASK,
	OPTION_SWITCH,
	OPTION_NUMBER,
};

/* A unit mask or a modifier. */
struct event_option {
	const char *name, *description;
	enum option_kind kind;
	bool is_default;
};

enum {
	NATIVE_OPTION_LIMIT = 256
};

/* Before any other thread starts, and before the functions below. */
bool native_start(struct error *err);

/* Fails for another CPU's event, whose code would mean something else here. */
enum spelling native_encode(const char *name, struct encoding *encoding, struct error *err);
/* What the event would program into its own CPU's register. False if the name is incomplete or wrong. */
bool native_register_value(const char *name, uint64_t *value);

/* Adds owned `struct native_table`s, without the one of the generic events. All strings live for ever. */
void native_list_tables(struct vector *tables);
struct native_event native_event(int index);
/* Returns how many; the unit masks come first. */
size_t native_list_options(int index, struct event_option options[NATIVE_OPTION_LIMIT]);
