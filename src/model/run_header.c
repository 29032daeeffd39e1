#include "src/model/run_header.h"

#include <string.h>
#include <sys/utsname.h>

#include "src/base/clock.h"
#include "src/base/text.h"

static void describe_target(const struct target *target, char *text, size_t size)
{
	if (target->kind == TARGET_ALL || (target->kind == TARGET_CPUS && target->cpus.count == 0))
		text_append(text, size, "all");
	else if (target->kind == TARGET_CPUS)
		text_append(text, size, "-C");
	else if (target->kind == TARGET_USER)
		text_append(text, size, "user %s", target->user);
	else if (target->kind == TARGET_CGROUP)
		text_append(text, size, "cgroup %s", target->cgroup);
	else if (target->kind == TARGET_COMMAND)
		text_append(text, size, "-- %s", basename(target->command[0]));
	else
		text_append(text, size, target->kind == TARGET_THREADS ? "-t" : "-p");
	const struct id_list *ids = target->kind == TARGET_CPUS ? &target->cpus : &target->ids;

	for (size_t i = 0; i < ids->count; i++)
		text_append(text, size, "%c%d", i ? ',' : ' ', ids->ids[i]);
	for (size_t i = 0; i < target->names.count; i++)
		text_append(text, size, "%c%s", i || target->ids.count ? ',' : ' ',
		            (const char *)target->names.items[i]);
}

void run_header_set_target(struct run_header *header, const struct target *target)
{
	char described[sizeof header->target] = "";

	describe_target(target, described, sizeof described);
	text_copy_clean(header->target, sizeof header->target, described);
}

struct run_header run_header_collect(const struct target *target)
{
	struct run_header header = { PACKAGE_VERSION, .time = clock_unix_seconds() };
	struct utsname system = { 0 };

	uname(&system);
	text_copy_clean(header.host, sizeof header.host, system.nodename);
	text_copy_clean(header.kernel, sizeof header.kernel, system.release);
	run_header_set_target(&header, target);
	return header;
}
