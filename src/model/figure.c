#include "src/model/figure.h"

#include <strings.h>

const struct figure_type figure_types[FIGURE_COUNT] = {
	[FIGURE_NONE] = { "", .unit = "" },
	[FIGURE_CPU_NS] = { "cpu", .unit = "ns" },
	[FIGURE_WAIT_NS] = { "wait", "ns", "wait-time", "CPUWAIT", "time spent waiting for a CPU",
	                     .kind = FIGURE_KIND_COUNT },
	[FIGURE_TIMESLICES] = { "timeslices", .unit = "" },
	[FIGURE_FAULTS] = { "faults", .unit = "" },
	[FIGURE_MINOR_FAULTS] = { "minor faults", .unit = "" },
	[FIGURE_MAJOR_FAULTS] = { "major faults", .unit = "" },
	[FIGURE_SWITCHES] = { "switches", .unit = "" },
	[FIGURE_MIGRATIONS] = { "migrations", .unit = "" },
	[FIGURE_USER_NS] = { "user", "ns", "user-time", "USR", "CPU time in user mode", .kind = FIGURE_KIND_ROUNDED },
	[FIGURE_SYSTEM_NS] = { "system", "ns", "system-time", "SYS", "CPU time in kernel mode",
	                       .kind = FIGURE_KIND_ROUNDED },
	[FIGURE_IO_WAIT_NS] = { "io wait", "ns", "io-wait-time", "IOWAIT", "time spent waiting for block I/O",
	                        .kind = FIGURE_KIND_COUNT },
	[FIGURE_READ_BYTES] = { "read", "bytes", "read-bytes", "READ", "bytes read from storage",
	                        .kind = FIGURE_KIND_WITH_CHILDREN },
	[FIGURE_WRITE_BYTES] = { "write", "bytes", "write-bytes", "WRITE",
	                         "bytes written to storage, or to the page cache on their way there",
	                         .kind = FIGURE_KIND_WITH_CHILDREN },
	[FIGURE_RSS] = { "rss", "bytes", "rss", "RSS", "resident memory", FIGURE_KIND_LEVEL, "rss-growth" },
	[FIGURE_SWAP] = { "swap", "bytes", "swap", "SWAP", "memory that is swapped out", FIGURE_KIND_LEVEL,
	                  "swap-growth" },
	[FIGURE_ANON] = { "anon", "bytes", "rss-anon", "ANON", "resident memory that is neither shared nor of a file",
	                  FIGURE_KIND_LEVEL, "rss-anon-growth" },
	[FIGURE_SLEEPS] = { "sleeps", "", "voluntary-switches", "VCSW", "context switches in order to block",
	                    .kind = FIGURE_KIND_COUNT },
};

enum figure_id figure_find(const char *name)
{
	for (enum figure_id figure = FIGURE_NONE; figure < FIGURE_COUNT; figure++)
		if (figure_types[figure].name && strcasecmp(figure_types[figure].name, name) == 0)
			return figure;
	return FIGURE_NONE;
}
