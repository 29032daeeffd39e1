#include "ui/cli/inventory.h"

#include <unistd.h>

#include "ui/report/listing.h"
#include "ui/report/sink.h"

bool inventory_print(const struct options *options, struct setup *setup, struct error *err)
{
	struct vector notices = { 0 };
	struct sink sink;

	if (options->record)
		return error_usage(err, "printing the catalog measures nothing; leave out --record");
	if (options->target.command)
		return error_usage(err, "printing the catalog starts no command; leave out -- and what follows it");
	int fd = sink_open_file(options->output, err);

	if (fd < 0)
		return false;
	sink_open(&sink, fd, fd == STDOUT_FILENO ? "standard output" : options->output, NULL);
	struct listing_setup listing = { sink.text,
		                         options->format,
		                         &setup->resolver,
		                         options->words,
		                         catalog_narrow(resolver_catalog(&setup->resolver), options->scope,
		                                        options->words),
		                         options->scope.with_foreign };

	if (options->lists_sets)
		listing_print_sets(&listing, &setup->config.sets);
	else
		listing_print_events(&listing, &notices);
	bool written = sink_close(&sink, err);

	VECTOR_EACH (const char, notice, &notices)
		fprintf(stderr, "pfmtop: %s\n", notice);
	vector_free_items(&notices);
	return written;
}
