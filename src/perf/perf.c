#include "src/perf/perf.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/model/count.h"
#include "src/os/sysfs.h"

struct perf_event_attr perf_attributes(struct event_code code, enum event_scope scope)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = code.type,
		.bp_type = code.bp_type,
		.config = code.config,
		.config1 = code.config1,
		.config2 = code.config2,
		.disabled = 1,
		.exclude_user = !(scope & SCOPE_USER),
		.exclude_kernel = !(scope & SCOPE_KERNEL),
		.exclude_hv = scope != SCOPE_BOTH,
		.exclude_guest = code.exclude_guest,
		.exclude_host = code.exclude_host,
		.exclude_idle = code.exclude_idle,
		.pinned = code.pinned,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

int perf_open(struct perf_event_attr *attributes, struct perf_place place, int leader_fd)
{
	return (int)syscall(SYS_perf_event_open, attributes, place.tid, place.cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);
}

struct event_code perf_task_clock(void)
{
	return (struct event_code){ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK };
}

bool perf_is_software(struct event_code code)
{
	return code.type == PERF_TYPE_SOFTWARE || code.type == PERF_TYPE_TRACEPOINT;
}

static int refusal_of(int fd)
{
	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

int perf_try(struct event_code code, enum event_scope scope, struct perf_place place)
{
	struct perf_event_attr attributes = perf_attributes(code, scope);

	return refusal_of(perf_open(&attributes, place, -1));
}

int perf_try_or_exclude_guest(struct event_code *code, enum event_scope scope, struct perf_place place)
{
	struct event_code on_host = *code;
	int refusal = perf_try(*code, scope, place);

	on_host.exclude_guest = true;
	if (refusal != EOPNOTSUPP || perf_try(on_host, scope, place) != 0)
		return refusal;
	*code = on_host;
	return 0;
}

int perf_try_thread_permission(pid_t tid)
{
	void *list = NULL;
	size_t size = 0;

	/* This call makes the same check as perf_event_open, but knows nothing of CAP_PERFMON. */
	if (syscall(SYS_get_robust_list, tid, &list, &size) == 0)
		return 0;
	return perf_try(perf_task_clock(), SCOPE_USER, perf_on_thread(tid));
}

int perf_try_cpu_permission(void)
{
	struct perf_event_attr attributes = perf_attributes(perf_task_clock(), SCOPE_BOTH);
	int leader_fd = perf_open(&attributes, PERF_SELF, -1);

	if (leader_fd < 0)
		return errno;
	/* The kernel checks the permission before it finds that a thread's group cannot take a CPU's counter. */
	int refusal = refusal_of(perf_open(&attributes, perf_on_cpu(sched_getcpu()), leader_fd));

	close(leader_fd);
	return refusal == EINVAL ? 0 : refusal;
}

static bool group_fits_here(const struct perf_event_attr *members, size_t count)
{
	struct perf_event_attr attributes = members[0];
	struct counter_reading reading;
	int fds[EVENT_LIMIT];
	size_t opened = 0;

	/* A pinned group goes before all others, and reads as end of file if there is no room for it even so. */
	attributes.pinned = 1;
	while (opened < count && (fds[opened] = perf_open(&attributes, PERF_SELF, opened ? fds[0] : -1)) >= 0) {
		attributes = members[++opened % count];
		attributes.disabled = 0;
	}
	bool fits = opened > 0 && opened == count && ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0 &&
	            read(fds[0], &reading, sizeof reading) > 0;

	while (opened)
		close(fds[--opened]);
	return fits;
}

struct group_trial {
	const char *pmu;
	const struct perf_event_attr *members;
	size_t count;
	bool fits;
};

/* A group stays off on another type of core, and so would seem to fit there. */
static void *try_group_on_its_cores(void *argument)
{
	struct group_trial *trial = argument;
	struct id_list cpus = { 0 };
	cpu_set_t allowed;

	CPU_ZERO(&allowed);
	sysfs_list_pmu_cpus(trial->pmu, &cpus);
	for (size_t i = 0; i < cpus.count; i++)
		CPU_SET((size_t)cpus.ids[i], &allowed);
	id_list_free(&cpus);
	sched_setaffinity(0, sizeof allowed, &allowed);
	trial->fits = group_fits_here(trial->members, trial->count);
	return NULL;
}

bool perf_group_fits(const char *pmu, const struct perf_event_attr *members, size_t count)
{
	struct group_trial trial = { pmu, members, count, false };
	pthread_t thread;

	/* The caller's own affinity must stay as it is, for the command to inherit. */
	if (!*pmu || pthread_create(&thread, NULL, try_group_on_its_cores, &trial) != 0)
		return group_fits_here(members, count);
	pthread_join(thread, NULL);
	return trial.fits;
}

/* Loads, stores and branches that nothing predicts, on one line of each page, so that caches and TLBs overflow soon. */
static void work_on(volatile unsigned char *memory, size_t bytes)
{
	uint32_t random = 1;

	for (size_t turn = 0; turn < 10000; turn++) {
		random = random * 1664525 + 1013904223;
		if (random >> 31)
			memory[(size_t)(random >> 8) * 4096 % bytes]++;
	}
}

bool perf_sees_work(struct event_code code)
{
	const size_t most_bytes = 16 << 20;
	struct perf_event_attr attributes = perf_attributes(code, SCOPE_USER);
	struct counter_reading reading = { 0 };
	bool sees_work = false;

	attributes.disabled = attributes.pinned = attributes.exclude_host = 0;
	int fd = perf_open(&attributes, PERF_SELF, -1);

	if (fd < 0)
		return false;
	void *memory = mmap(NULL, most_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	alloc_check(memory == MAP_FAILED ? NULL : memory);
	for (size_t bytes = 4096; bytes <= most_bytes && !sees_work; bytes *= 16) {
		work_on(memory, bytes);
		sees_work = read(fd, &reading, sizeof reading) == sizeof reading &&
		            (reading.count > 0 || reading.running_ns == 0);
	}
	munmap(memory, most_bytes);
	close(fd);
	return sees_work;
}
