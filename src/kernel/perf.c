#include "src/kernel/perf.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/model/count.h"

struct perf_event_attr perf_attributes(struct event_code code, enum event_scope scope)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = code.type,
		.config = code.config,
		.config1 = code.config1,
		.config2 = code.config2,
		.disabled = 1,
		.exclude_user = !(scope & SCOPE_USER),
		.exclude_kernel = !(scope & SCOPE_KERNEL),
		.exclude_hv = scope != SCOPE_BOTH,
		.exclude_guest = code.exclude_guest,
		.exclude_host = code.exclude_host,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

int perf_open(struct perf_event_attr *attributes, pid_t tid, int leader_fd)
{
	return (int)syscall(SYS_perf_event_open, attributes, tid, -1, leader_fd, PERF_FLAG_FD_CLOEXEC);
}

struct event_code perf_task_clock(void)
{
	return (struct event_code){ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK };
}

bool perf_is_software(struct event_code code)
{
	return code.type == PERF_TYPE_SOFTWARE || code.type == PERF_TYPE_TRACEPOINT;
}

int perf_try(struct event_code code, enum event_scope scope, pid_t tid)
{
	struct perf_event_attr attributes = perf_attributes(code, scope);
	int fd = perf_open(&attributes, tid, -1);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

bool perf_sees_work(struct event_code code)
{
	struct perf_event_attr attributes = perf_attributes(code, SCOPE_USER);
	struct reading reading = { 0 };

	attributes.disabled = 0;
	int fd = perf_open(&attributes, 0, -1);

	if (fd < 0)
		return false;
	for (volatile int turn = 0; turn < 10000; turn++)
		;
	bool was_read = read(fd, &reading, sizeof reading) == sizeof reading;

	close(fd);
	return was_read && (reading.count > 0 || reading.running_ns == 0);
}
