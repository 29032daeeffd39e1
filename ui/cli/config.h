/*
 * The user's config file: their own sets, their [profile] and [defaults], and the changes to those that the W key has
 * stored under [saved]. It is read once at the start, and its sets live until the run ends.
 */
#pragma once

#include "events/sets/choice.h"
#include "ui/cli/config_profile.h"
#include "ui/table/task_list.h"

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
	bool may_fetch; /* The key "debuginfod". It counts only in [defaults], and W does not save it. */
	/* The section names a set, which is looked up only at the end of the file, since it may be defined later. */
	bool names_set;
	char set_name[SET_NAME_SIZE + 1];
	struct spec_origin set_origin;
	struct vector without; /* Owned specs: the names to drop from the set. */
};

struct config {
	char *path; /* Owned; NULL if there is no home folder to keep one in. */
	bool is_missing;
	struct vector sets; /* Owned sets, the built-in ones included. */
	struct config_section defaults;
	struct config_section saved; /* The defaults with the saved changes applied. */
	struct config_profile profile;
	char *event_files; /* Owned: the folder of vendors' JSON event files; or NULL. */
	struct error remark; /* A notice about a saved setting that no longer applies; may be empty. */
};

/* `path` is NULL for the usual place. A file that is not there reads as empty. Free the config even on failure. */
bool config_load(struct config *config, const char *path, struct error *err);
/* The two steps of config_load(). `*text` is for the caller to free, and NULL if the file is not there. */
bool config_read_text(const char *path, char **text, struct error *err);
bool config_parse(struct config *config, const char *text, const char *path, struct error *err);
/* Reads yes or no, in any of its spellings. */
bool config_read_flag(bool *flag, const char *value, struct error *err);
void config_free(struct config *config);
