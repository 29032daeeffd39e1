#include "ui/cli/config.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "events/catalog.h"
#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/quantity.h"
#include "src/base/text.h"

enum {
	LARGEST_FILE = 1 << 20
};

static const char *const modes[MODE_COUNT] = { "rates", "counts", "totals" };

static const struct flag {
	const char *key;
	size_t offset;
} flags[] = {
	{ "reverse", offsetof(struct preferences, reversed) },
	{ "threads", offsetof(struct preferences, threads) },
	{ "hide-idle", offsetof(struct preferences, hide_idle) },
	{ "command-lines", offsetof(struct preferences, command_lines) },
};

static bool read_flag(bool *flag, const char *value, struct error *err)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (strcasecmp(value, words[i]) == 0) {
			*flag = i % 2;
			return true;
		}
	}
	return error_usage(err, "'%s' is neither yes nor no; write one of those", value);
}

static bool read_mode(enum mode *mode, const char *value, struct error *err)
{
	for (*mode = 0; *mode < MODE_COUNT; ++*mode)
		if (strcasecmp(value, modes[*mode]) == 0)
			return true;
	return error_usage(err, "there is no mode '%s'; use rates, counts or totals", value);
}

static bool read_dropped(struct choice *choice, const struct conf_line *line, struct error *err)
{
	struct vector items = { 0 };
	bool valid = item_add_events(&items, line->value, &line->origin, err);

	VECTOR_EACH (const struct item, item, &items)
		vector_push(&choice->dropped, alloc_string(item->name));
	vector_free_items(&items);
	return valid;
}

/* `key` is folded. */
static bool read_setting(struct config_section *section, const char *key, const struct conf_line *line,
                         enum item_need need, struct error *err)
{
	struct preferences *preferences = &section->preferences;

	for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
		if (strcmp(key, flag->key) == 0)
			return read_flag((bool *)((char *)preferences + flag->offset), line->value, err);
	if (strcmp(key, "interval") == 0)
		return quantity_parse_interval(line->value, &preferences->interval_ns, err);
	if (strcmp(key, "mode") == 0)
		return read_mode(&preferences->mode, line->value, err);
	if (strcmp(key, "sort") == 0) {
		text_copy_clean(preferences->sort, sizeof preferences->sort, line->value);
		section->sort_origin = line->origin;
		return true;
	}
	section->has_choice = true;
	if (strcmp(key, "without") == 0)
		return read_dropped(&section->choice, line, err);
	if (strcmp(key, "set") != 0)
		return set_read_item(&section->choice.own, line, need,
		                     "set, without, interval, sort, reverse, mode, threads, hide-idle or command-lines",
		                     err);
	section->names_set = true;
	section->set_origin = line->origin;
	text_copy_clean(section->set_name, sizeof section->set_name, line->value);
	return true;
}

static bool read_into(struct config_section *section, const struct conf_line *line, enum item_need need,
                      struct error *err)
{
	char *key = alloc_string(line->key);

	catalog_fold(key);
	bool valid = read_setting(section, key, line, need, err);

	free(key);
	return valid;
}

static bool visit_users_own(void *context, const struct conf_line *line, struct error *err)
{
	struct config *config = context;
	const char *set = conf_argument(line->section, "set");

	if (set)
		return set_read_line(&config->sets, set, line, err);
	if (strcasecmp(line->section, "defaults") == 0)
		return read_into(&config->defaults, line, ITEM_DEFAULT, err);
	if (!*line->section)
		return error_usage(err, "this setting is under no heading; put [defaults] above it");
	return strcasecmp(line->section, CONFIG_SAVED) == 0 ||
	       error_usage(err, "this setting is under the unknown heading [%s]; use [defaults] or [set NAME]",
	                   line->section);
}

/* What was saved on one machine must not keep pfmtop from starting on another. */
static bool visit_saved(void *context, const struct conf_line *line, struct error *err)
{
	struct config *config = context;

	return strcasecmp(line->section, CONFIG_SAVED) != 0 || read_into(&config->in_force, line, ITEM_OPTIONAL, err);
}

/* As on the command line, events without a set replace the usual set. */
static bool find_set(const struct config *config, struct config_section *section, struct error *err)
{
	const char *usual = section->choice.own.events.count ? "" : SET_DEFAULT;
	const char *name = section->names_set ? section->set_name : usual;

	section->choice.set_need = ITEM_DEFAULT;
	section->choice.set = *name ? set_find(&config->sets, name, err) : NULL;
	return section->choice.set || !*name || item_blame(&section->set_origin, err);
}

bool config_parse(struct config *config, const char *text, const char *path, struct error *err)
{
	struct config_section *in_force = &config->in_force;

	config->defaults.preferences.interval_ns = NS_PER_SECOND;
	if (!set_add_built_in(&config->sets, err) || !conf_parse(text, path, visit_users_own, config, err) ||
	    !find_set(config, &config->defaults, err))
		return false;
	in_force->preferences = config->defaults.preferences;
	in_force->sort_origin = config->defaults.sort_origin;
	if (!conf_parse(text, path, visit_saved, config, err))
		return false;
	if (in_force->has_choice)
		return find_set(config, in_force, err);
	choice_copy(&in_force->choice, &config->defaults.choice);
	return true;
}

bool config_read_text(const char *path, char **text, struct error *err)
{
	*text = NULL;
	/* Also where the folder is closed to us, as root's is to a program that has changed its user. */
	if (access(path, F_OK) < 0)
		return true;
	FILE *file = fopen(path, "re");

	*text = alloc_zeroed(LARGEST_FILE + 2, 1);
	size_t length = file ? fread(*text, 1, LARGEST_FILE + 1, file) : 0;
	int failure = !file || ferror(file) ? errno : 0;

	if (file)
		fclose(file);
	if (failure)
		return error_set(err, "cannot read %s (%s); mend that, or name another file with --config", path,
		                 strerror(failure));
	if (length > LARGEST_FILE)
		return error_usage(err, "%s is larger than 1 MiB; name a config file with --config", path);
	return strlen(*text) == length ||
	       error_usage(err, "%s has zero bytes in it, as UTF-16 has; save it as UTF-8", path);
}

static char *usual_path(void)
{
	const char *folder = getenv("XDG_CONFIG_HOME");
	const char *home = getenv("HOME");

	if (folder && *folder == '/')
		return alloc_format("%s/pfmtop/config.ini", folder);
	return home && *home ? alloc_format("%s/.config/pfmtop/config.ini", home) : NULL;
}

bool config_load(struct config *config, const char *path, struct error *err)
{
	char *text = NULL;

	*config = (struct config){ .path = path ? alloc_string(path) : usual_path() };
	bool loaded = (!config->path || config_read_text(config->path, &text, err)) &&
	              config_parse(config, text ? text : "", config->path, err);

	config->is_missing = !text;
	free(text);
	return loaded;
}

void config_free(struct config *config)
{
	choice_free(&config->in_force.choice);
	choice_free(&config->defaults.choice);
	set_free_all(&config->sets);
	free(config->path);
}

static void write_name(FILE *out, const struct item *item)
{
	fprintf(out, "%s%s%s", item->name, *item->title ? " as " : "", item->title);
}

/* A line for each event or group, so that none grows too long. */
static void write_events(FILE *out, const struct vector *events)
{
	VECTOR_EACH (const struct item, event, events) {
		const struct item *previous = event_index ? events->items[event_index - 1] : NULL;
		const struct item *next = event_index + 1 < events->count ? events->items[event_index + 1] : NULL;

		fputs(!event->group                                 ? "events = "
		      : previous && previous->group == event->group ? ", "
		                                                    : "events = {",
		      out);
		write_name(out, event);
		fputs(!event->group ? "\n" : next && next->group == event->group ? "" : "}\n", out);
	}
}

/* For the caller to free. */
static char *choice_text(const struct choice *choice)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = alloc_check(open_memstream(&text, &size));

	fprintf(out, "set =%s%s\n", choice->set ? " " : "", choice->set ? choice->set->name : "");
	VECTOR_EACH (const char, name, &choice->dropped)
		fprintf(out, "without = %s\n", name);
	write_events(out, &choice->own.events);
	VECTOR_EACH (const struct item, metric, &choice->own.metrics) {
		fputs("metric ", out);
		write_name(out, metric);
		fprintf(out, " = %s\n", metric->formula);
		if (*metric->help)
			fprintf(out, "help %s = %s\n", metric->name, metric->help);
	}
	fclose(out);
	return text;
}

void config_write(FILE *out, const struct choice *choice, const struct preferences *preferences,
                  const struct config_section *base)
{
	char *texts[] = { choice_text(choice), choice_text(&base->choice) };

	if (strcmp(texts[0], texts[1]) != 0)
		fputs(texts[0], out);
	free(texts[0]);
	free(texts[1]);
	if (preferences->interval_ns != base->preferences.interval_ns)
		fprintf(out, "interval = %.15gs\n", (double)preferences->interval_ns / NS_PER_SECOND);
	if (strcmp(preferences->sort, base->preferences.sort) != 0)
		fprintf(out, "sort = %s\n", preferences->sort);
	if (preferences->mode != base->preferences.mode)
		fprintf(out, "mode = %s\n", modes[preferences->mode]);
	for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
		bool value = *(const bool *)((const char *)preferences + flag->offset);

		if (value != *(const bool *)((const char *)&base->preferences + flag->offset))
			fprintf(out, "%s = %s\n", flag->key, value ? "yes" : "no");
	}
}
