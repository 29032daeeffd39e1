/*
 * The only way into libpfm4: it encodes the names of CPU-specific events, and lists its tables of them. The library has
 * no locks, so only the main thread may call these functions.
 */
#pragma once

#include "events/parse/encoding.h"

struct libpfm_table {
	const char *name, *description;
	int first_event;
	bool is_foreign; /* It describes another CPU. */
	bool is_of_cpu_model; /* It has the core events of a model, and not only those that all of Intel's CPUs have. */
};

struct libpfm_event {
	const char *name, *description;
	int next; /* The table's next event, or -1. */
};

enum event_option_kind {
	EVENT_OPTION_UMASK,
	EVENT_OPTION_BOOLEAN,
	EVENT_OPTION_NUMBER,
};

/* A unit mask or a modifier. */
struct event_option {
	const char *name, *description;
	enum event_option_kind kind;
	bool is_default;
};

enum {
	EVENT_OPTION_LIMIT = 256
};

/* Initialises libpfm4. Call before any other thread starts, and before the functions below. */
bool libpfm_start(struct error *err);

/* Encodes a name in libpfm4's syntax. Fails for another CPU's event, whose code would mean something else here. */
enum encode_result libpfm_encode(const char *name, struct encoding *encoding, struct error *err);
/* The value for the event-select register of the CPU that has the event. False if the name is incomplete or wrong. */
bool libpfm_register_value(const char *name, uint64_t *value);
/* Whether a table for an AMD CPU has an event with this code, and unit masks that make up the code's. */
bool libpfm_amd_table_has(const char *table, uint64_t config);

/* Adds an owned `struct libpfm_table` for each table but that of the generic events. libpfm4's strings never expire. */
void libpfm_list_tables(struct vector *tables);
struct libpfm_event libpfm_event(int index);
/* Lists an event's unit masks and then its modifiers, and returns how many there are. */
size_t libpfm_list_options(int index, struct event_option options[EVENT_OPTION_LIMIT]);
