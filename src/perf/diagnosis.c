#include "src/perf/diagnosis.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "src/os/cpu_model.h"
#include "src/os/procfs.h"
#include "src/perf/perf.h"

enum {
	NO_SETTING = -100,
	OLDEST_MAJOR = 5,
	OLDEST_MINOR = 10,
};

static int kernel_setting(const char *name)
{
	return procfs_setting(name, NO_SETTING);
}

static bool under_seccomp(void)
{
	return prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER;
}

static bool is_refusal(int error_number)
{
	return error_number == EACCES || error_number == EPERM;
}

static bool out_of_descriptors(struct error *why)
{
	return error_set(why,
	                 "the limit of %ld open files is used up; raise the hard limit (ulimit -Hn) or watch fewer "
	                 "threads or events",
	                 sysconf(_SC_OPEN_MAX));
}

bool diagnosis_check_kernel(struct error *why)
{
	struct utsname system = { 0 };
	char *rest = NULL;

	uname(&system);
	long major = strtol(system.release, &rest, 10);
	long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;

	return major > OLDEST_MAJOR || (major == OLDEST_MAJOR && minor >= OLDEST_MINOR) ||
	       error_set(why, "Linux %ld.%ld is older than pfmtop supports; use Linux %d.%d or later", major, minor,
	                 OLDEST_MAJOR, OLDEST_MINOR);
}

/* A kernel refuses attributes that are newer than itself with EINVAL or E2BIG. */
static bool is_kernel_too_old(int error_number, struct error *why)
{
	return (error_number == EINVAL || error_number == E2BIG) && !diagnosis_check_kernel(why);
}

bool diagnosis_no_perf(int error_number, struct error *why)
{
	int paranoid = kernel_setting("perf_event_paranoid");

	if (error_number == EMFILE)
		return out_of_descriptors(why);
	if (is_kernel_too_old(error_number, why))
		return false;
	if (error_number == ENOSYS && paranoid == NO_SETTING)
		return error_set(why, "this kernel has no perf events; use one built with CONFIG_PERF_EVENTS");
	/* The paranoid level refuses with EACCES; container runtimes' filters use EPERM or ENOSYS. */
	if (error_number == EACCES && paranoid > 2)
		return error_set(
			why,
			"kernel.perf_event_paranoid is %d, which forbids perf counters; run as root, or set it "
			"to 2 or less with sysctl",
			paranoid);
	if (under_seccomp())
		return error_set(why, "a seccomp filter refuses perf_event_open; allow that call (with Docker, add "
		                      "--cap-add PERFMON) or run pfmtop on the host");
	if (is_refusal(error_number))
		return error_set(why, "a security module refuses perf_event_open; allow perf_event in the SELinux or "
		                      "AppArmor policy");
	return error_set(why, "perf_event_open fails (%s); run pfmtop on a Linux kernel that has perf events",
	                 strerror(error_number));
}

/* Above level 2, which only Debian's and Ubuntu's kernels have, they ask for CAP_SYS_ADMIN instead of CAP_PERFMON. */
static bool explain_paranoid(int paranoid, const char *forbidden, int needed, struct error *why)
{
	return error_set(
		why,
		"kernel.perf_event_paranoid is %d, which forbids counting %s; run as root%s set it to %d with sysctl",
		paranoid, forbidden, paranoid > 2 ? ", or" : " or with CAP_PERFMON, or", needed);
}

bool diagnosis_no_kernel_mode(struct error *why)
{
	int paranoid = kernel_setting("perf_event_paranoid");

	if (paranoid < 2)
		return error_set(why, "a security module forbids counting in kernel mode; allow it in the policy");
	return explain_paranoid(paranoid, "in kernel mode", 1, why);
}

bool diagnosis_no_cpus(int error_number, struct error *why)
{
	int own_refusal = perf_try(perf_task_clock(), SCOPE_USER, PERF_SELF);
	int paranoid = kernel_setting("perf_event_paranoid");

	if (error_number == EACCES && paranoid > 0)
		return explain_paranoid(paranoid, "on whole CPUs", 0, why);
	return diagnosis_no_perf(own_refusal ? own_refusal : error_number, why);
}

bool diagnosis_has_pmu(void)
{
	struct event_code cycles = { .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES };

	return perf_try_or_exclude_guest(&cycles, SCOPE_USER, PERF_SELF) == 0 && perf_sees_work(cycles);
}

bool diagnosis_no_pmu(struct error *why)
{
	return error_set(why, "this machine offers no hardware counters (no PMU); in a VM, turn on the "
	                      "hypervisor's virtual PMU, or use software events such as page-faults");
}

bool diagnosis_stopped_counter(struct error *why)
{
	if (!diagnosis_has_pmu())
		return diagnosis_no_pmu(why);
	return error_set(why,
	                 "its counter opens but never moves, as when a hypervisor filters the event; allow it in the "
	                 "hypervisor, or use a larger cloud instance");
}

static bool has_modifiers(const struct event *event)
{
	return event->asked_scope != SCOPE_BOTH || event->code.exclude_host || event->code.exclude_guest ||
	       event->code.exclude_idle || event->code.pinned;
}

bool diagnosis_no_event(const struct event *event, int error_number, struct error *why)
{
	bool is_breakpoint = event->code.type == PERF_TYPE_BREAKPOINT;

	if (error_number == EMFILE)
		return out_of_descriptors(why);
	if (is_refusal(error_number))
		return error_set(why, "the kernel keeps this event for privileged users; run as root");
	if (event->uses_core_counter && !diagnosis_has_pmu())
		return diagnosis_no_pmu(why);
	if (is_breakpoint && error_number == ENOSPC)
		return error_set(why, "the debug registers are all taken; drop a mem: event, or detach the debugger");
	if (is_breakpoint && error_number == EINVAL)
		return error_set(why, "this CPU cannot watch memory in that way; give an address that is a multiple of "
		                      "the length (1, 2, 4 or 8), and w, rw or x");
	if (error_number == ENOSPC && event->code.pinned)
		return error_set(why, "it is pinned, and the counters that could count it are taken; leave out :D, so "
		                      "that it takes turns");
	/* x86's drivers say EINVAL of a cache event that makes no sense on the CPU. */
	if (error_number == ENOENT || error_number == EOPNOTSUPP ||
	    (error_number == EINVAL && event->code.type == PERF_TYPE_HW_CACHE))
		return error_set(why, "this CPU or kernel has no such counter; choose another event");
	if (error_number == EBUSY)
		return error_set(why, "another program has the PMU to itself; stop that program first");
	return error_set(why, "the kernel refuses to count it like this (%s); %s", strerror(error_number),
	                 has_modifiers(event) ? "leave out its modifiers, or choose another event"
	                                      : "check its code and terms, or choose another event");
}

bool diagnosis_no_samples(const struct event *event, int error_number, struct error *why)
{
	if (error_number == ENOMEM)
		return error_set(why, "locked memory is used up; raise ulimit -l or kernel.perf_event_mlock_kb, or "
		                      "sample fewer threads with a smaller --buffer");
	if (is_kernel_too_old(error_number, why))
		return false;
	if (error_number != EINVAL && error_number != EOPNOTSUPP && error_number != ENOENT)
		return diagnosis_no_session(error_number, why);
	if (event->code.precision && cpu_model_identify().vendor == VENDOR_AMD)
		return error_set(why, "AMD's CPUs sample precisely only through IBS, which takes cycles, mem-loads and "
		                      "mem-stores, and which most VMs lack; leave out :p");
	if (event->code.precision == 1)
		return error_set(why, "this PMU cannot sample it precisely, as in most VMs; leave out :p, or choose "
		                      "another event");
	if (event->code.precision)
		return error_set(why, "this PMU cannot sample it that precisely; leave out :p, or use :P for its best");
	return error_set(why, "its PMU can count it but not sample it; choose another event, such as cpu-clock");
}

bool diagnosis_no_probes(bool are_uprobes, int error_number, struct error *why)
{
	bool may_count = perf_try(perf_task_clock(), SCOPE_USER, PERF_SELF) == 0;

	if (may_count && are_uprobes && is_refusal(error_number))
		return error_set(why, "uprobes need CAP_SYS_ADMIN; run as root");
	if (!may_count || is_refusal(error_number) || error_number == EMFILE)
		return diagnosis_no_session(error_number, why);
	if (error_number == ENOMEM)
		return error_set(why, "locked memory is used up; raise ulimit -l, or measure fewer threads with -t");
	if (error_number == EBUSY)
		return error_set(why, "other programs hold the CPU's counters; name fewer hardware events with -e");
	if (are_uprobes && error_number == EWOULDBLOCK)
		return error_set(why,
		                 "the kernel cannot set a uprobe while a process that maps the file holds its memory "
		                 "lock, or its file system does not answer; use --probe breakpoint");
	if (are_uprobes && error_number == ENOENT)
		return error_set(why, "this kernel has no uprobes; use one built with CONFIG_UPROBE_EVENTS");
	if (is_kernel_too_old(error_number, why))
		return false;
	return error_set(why, "the kernel refuses a %s there (%s); try --probe %s",
	                 are_uprobes ? "uprobe" : "breakpoint", strerror(error_number),
	                 are_uprobes ? "breakpoint" : "uprobe");
}

bool diagnosis_no_session(int error_number, struct error *why)
{
	int own_refusal = error_number == EMFILE ? 0 : perf_try(perf_task_clock(), SCOPE_USER, PERF_SELF);

	if (own_refusal)
		return diagnosis_no_perf(own_refusal, why);
	if (error_number == EMFILE)
		return out_of_descriptors(why);
	if (is_refusal(error_number))
		return error_set(why, "the task belongs to another user or has raised its privileges; run as root or "
		                      "with CAP_PERFMON");
	if (error_number == ESRCH)
		return error_set(why, "the thread ended before its counters were open; start the program under pfmtop "
		                      "with --follow exact");
	if (is_kernel_too_old(error_number, why))
		return false;
	return error_set(why, "the kernel cannot attach counters (%s); watch fewer threads or events",
	                 strerror(error_number));
}

bool diagnosis_no_locked_memory(struct error *why)
{
	return error_set(why, "locked memory is used up; raise ulimit -l or kernel.perf_event_mlock_kb");
}

bool diagnosis_hidden_kernel(struct error *why)
{
	return error_set(why, "kernel.kptr_restrict hides the kernel's addresses; run as root or with CAP_SYSLOG, and "
	                      "set it to 1 or less");
}

bool diagnosis_hidden_tasks(struct error *why)
{
	return error_set(why, "/proc is mounted with hidepid, which hides other users' processes; run as root or join "
	                      "the group in its gid= option");
}

bool diagnosis_foreign_proc(struct error *why)
{
	return error_set(why, "/proc is not mounted for this PID namespace; mount it with: mount -t proc proc /proc");
}
