/* pfmtop events: searches the catalog of events, or the sets, on the screen or in print. */
#include <string.h>

#include "src/base/text.h"
#include "ui/cli/monitor.h"
#include "ui/cli/subcommand.h"
#include "ui/report/catalog_report.h"
#include "ui/report/prose.h"

struct events_options {
	char words[EVENT_NAME_SIZE]; /* To search for, with spaces between them. */
	struct catalog_scope scope;
	bool lists_sets;
};

static const struct option_type events_options[] = {
	{ 0, "all", NULL, 0, "list the events that cannot be counted here too",
	  OPTION_FLAG(struct events_options, scope.with_foreign) },
	{ 0, "pmu", "NAME", 0, "list only the events of this PMU or source",
	  OPTION_TEXT(struct events_options, scope.table) },
	{ 0, "sets", NULL, 0, "list the sets of events and metrics instead",
	  OPTION_FLAG(struct events_options, lists_sets) },
	{ 0 },
};

static bool take_search_word(struct options *options, const char *word, struct error *err)
{
	struct events_options *own = options->own;

	text_append(own->words, sizeof own->words, "%s%s", *own->words ? " " : "", word);
	return strlen(own->words) < sizeof own->words - 1 ||
	       error_usage(err, "the words to search for are too long; use at most %zu characters",
	                   sizeof own->words - 2);
}

static bool print_catalog(struct setup *setup, const struct events_options *own, struct error *err)
{
	const struct options *options = setup->options;
	struct vector notices = { 0 };
	struct destination output;

	if (options->record)
		return error_usage(err, "printing the catalog measures nothing; leave out --record");
	if (options->target.command)
		return error_usage(err, "printing the catalog starts no command; leave out -- and what follows it");
	if (!subcommand_open_output(&output, options->output, err))
		return false;
	struct catalog_scope scope = catalog_narrow(resolver_catalog(&setup->resolver), own->scope, own->words);
	struct catalog_report_setup report = { &(struct printer){ options->format, .out = output.text },
		                               &setup->resolver, own->words, scope, own->scope.with_foreign };

	printer_fit(report.printer, output.fd);
	if (own->lists_sets)
		catalog_report_sets(&report, &setup->config.sets);
	else
		catalog_report_events(&report, &notices);
	bool written = destination_close(&output, err);

	VECTOR_EACH (const char, notice, &notices)
		prose_tell(notice);
	vector_free_items(&notices);
	return written;
}

static bool run_events(struct setup *setup, int *exit_status, struct error *err)
{
	const struct events_options *own = setup->options->own;

	if (!setup_begin_live(setup, err) ||
	    (own->scope.table && !catalog_check_table(resolver_catalog(&setup->resolver), own->scope.table, err)))
		return false;
	if (!setup->on_screen)
		return print_catalog(setup, own, err);
	setup->first_view = own->lists_sets ? "sets" : "events";
	setup->search_words = own->words;
	setup->search_scope = own->scope;
	return setup_plan(setup, err) && monitor_run(setup, exit_status, err);
}

const struct subcommand cmd_events = {
	.name = "events",
	.operands = "[WORD...]",
	.summary = "find events by their names and descriptions",
	.examples = { { "Find the events about level 2 misses, on any CPU", "pfmtop events --all l2 miss" },
	              { "Print the sets with their formulas", "pfmtop events -b --sets" } },
	.kinds = FOR_SCREEN,
	.accepts_all_shared = true,
	.options = events_options,
	.own_size = sizeof(struct events_options),
	.take_word = take_search_word,
	.run = run_events,
};
