#include "ui/cli/inventory.h"

#include <unistd.h>

#include "ui/report/catalog_report.h"
#include "ui/report/destination.h"

bool inventory_print(const struct options *options, struct setup *setup, struct error *err)
{
	struct vector notices = { 0 };
	struct destination sink;

	if (options->record)
		return error_usage(err, "printing the catalog measures nothing; leave out --record");
	if (options->target.command)
		return error_usage(err, "printing the catalog starts no command; leave out -- and what follows it");
	int fd = destination_open_file(options->output, err);

	if (fd < 0)
		return false;
	destination_open(&sink, fd, fd == STDOUT_FILENO ? "standard output" : options->output, NULL);
	struct catalog_report_setup listing = { sink.text,
		                                options->format,
		                                &setup->resolver,
		                                options->words,
		                                catalog_narrow(resolver_catalog(&setup->resolver), options->scope,
		                                               options->words),
		                                options->scope.with_foreign };

	if (options->lists_sets)
		catalog_report_sets(&listing, &setup->config.sets);
	else
		catalog_report_events(&listing, &notices);
	bool written = destination_close(&sink, err);

	VECTOR_EACH (const char, notice, &notices)
		fprintf(stderr, "pfmtop: %s\n", notice);
	vector_free_items(&notices);
	return written;
}
