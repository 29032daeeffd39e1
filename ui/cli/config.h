/* The user's config file: their sets, their [defaults], and what W has [saved] on top of those. */
#pragma once

#include "events/sets/choice.h"
#include "ui/table/preferences.h"

#define CONFIG_SAVED "saved"

/* A setting that is yes or no. */
struct config_flag {
	const char *key;
	size_t offset; /* In `struct preferences`. */
};

/* Ends with a NULL key. */
extern const struct config_flag config_flags[];
extern const char *const config_modes[MODE_COUNT];

struct config_section {
	struct preferences preferences;
	struct spec_origin sort_origin;
	struct choice choice;
	/* Kept until the whole file has been read, because a set can be defined after its use. */
	bool names_set;
	char set_name[SET_NAME_SIZE + 1];
	struct spec_origin set_origin;
	struct vector without; /* Owned items. */
};

struct config {
	char *path; /* Owned; NULL if there is no home folder to keep one in. */
	bool is_missing;
	struct vector sets; /* The built-in ones too. */
	struct config_section defaults;
	struct config_section saved; /* On top of those. */
	struct error remark; /* On something saved that no longer applies; may be empty. */
};

/* `path` is NULL for the usual place. A file that is not there reads as empty. Free the config even on failure. */
bool config_load(struct config *config, const char *path, struct error *err);
/* The two steps of that. `*text` is for the caller to free, and NULL if the file is not there. */
bool config_read_text(const char *path, char **text, struct error *err);
bool config_parse(struct config *config, const char *text, const char *path, struct error *err);
void config_free(struct config *config);
