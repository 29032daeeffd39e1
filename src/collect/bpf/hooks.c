#include "src/collect/bpf/hooks.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/os/procfs.h"
#include "src/os/sysfs.h"
#include "src/os/task_acct.h"

/* The object file that clang has made of the programs. */
static const _Alignas(8) unsigned char object_file[] = {
#include "bpf_programs.inc"
};

static const char *const hook_names[] = { "on_switch", "on_exit" };
static const char oldest_kernel[] = "5.10";

struct sums_map {
	int fd;
	size_t capacity; /* 0 until the map is made. */
};

struct hooks {
	struct hook_listener *listener;
	struct bpf_object *object;
	struct bpf_link *links[COUNT_OF(hook_names)], *arrivals, *iterator;
	bool watches_arrivals; /* Or would, if the kernel had that tracepoint. */
	struct ring_buffer *ring;
	struct hook_memory *memory;
	int cpus;
	bool has_counter_times;
	bool reads_quickly; /* Which of the two programs for reading a batch is loaded. */
	struct sums_map sums[2];
};

static struct bpf_map *find_map(const struct hooks *hooks, const char *name)
{
	return bpf_object__find_map_by_name(hooks->object, name);
}

static int map_fd(const struct hooks *hooks, const char *name)
{
	return bpf_map__fd(find_map(hooks, name));
}

static struct bpf_program *find_program(const struct hooks *hooks, const char *name)
{
	return bpf_object__find_program_by_name(hooks->object, name);
}

/* On the CPU `cpu`, or on the caller's if that is -1. */
static bool run(const struct hooks *hooks, const char *name, int cpu, uint64_t first, uint64_t second)
{
	uint64_t arguments[] = { first, second };
	struct bpf_test_run_opts options = { sizeof options, .ctx_in = arguments, .ctx_size_in = sizeof arguments,
		                             .flags = cpu < 0 ? 0 : BPF_F_TEST_RUN_ON_CPU,
		                             .cpu = cpu < 0 ? 0 : (unsigned)cpu };

	int program = bpf_program__fd(find_program(hooks, name));

	/* A program returns 1 to be run again. */
	while (bpf_prog_test_run_opts(program, &options) == 0)
		if (options.retval == 0)
			return true;
	return false;
}

static bool has_capabilities(void)
{
	const uint64_t pair = UINT64_C(1) << CAP_BPF | UINT64_C(1) << CAP_PERFMON;
	char text[8192];
	const char *field = procfs_read(text, sizeof text, "self/status") ? procfs_field(text, "CapEff") : NULL;
	uint64_t held = field ? strtoull(field, NULL, 16) : 0;

	return (held & pair) == pair || held & UINT64_C(1) << CAP_SYS_ADMIN;
}

bool hooks_check_requirements(struct error *err)
{
	if (!has_capabilities())
		return error_set(err,
		                 "loading BPF programs takes privilege; run as root, or with CAP_BPF and CAP_PERFMON");
	return access("/sys/kernel/btf/vmlinux", R_OK) == 0 ||
	       error_set(err,
	                 "there is no /sys/kernel/btf/vmlinux to describe the kernel's types; mount /sys, or use a "
	                 "kernel built with CONFIG_DEBUG_INFO_BTF");
}

static bool is_in_user_namespace(void)
{
	char text[256];

	return procfs_read(text, sizeof text, "self/uid_map") && !strstr(text, " 4294967295\n");
}

static bool kernel_is_at_least(const char *release)
{
	struct utsname system = { 0 };

	return uname(&system) == 0 && strverscmp(system.release, release) >= 0;
}

/* Where the kernel has such a limit, libbpf has lifted it if it was allowed to. */
static bool maps_have_a_limit_of_locked_memory(void)
{
	struct rlimit limit = { 0 };

	return !kernel_is_at_least("5.11") && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

bool hooks_explain_refusal(int refusal, const char *least_release, struct error *err)
{
	/* With nothing to load, the call fails otherwise only if it is barred altogether. */
	bool is_barred = bpf_map_create(BPF_MAP_TYPE_UNSPEC, NULL, 0, 0, 0, NULL) != -EINVAL;
	bool lacks_locked_memory = refusal == EPERM && !is_barred && maps_have_a_limit_of_locked_memory();

	if (refusal == EMFILE)
		return error_set(err, "there are too few descriptors for the BPF programs; raise ulimit -n");
	if (refusal == ENOMEM)
		return error_set(err,
		                 "the kernel has no memory for the BPF maps; free some, or raise the cgroup's limit");
	if (is_in_user_namespace())
		return error_set(err, "root in a user namespace may not load BPF programs; run pfmtop on the host");
	if (lacks_locked_memory && kernel_is_at_least(least_release))
		return error_set(err, "before Linux 5.11 the BPF maps need locked memory, and there is too little; "
		                      "raise ulimit -l to unlimited, or add CAP_SYS_RESOURCE");
	if (is_barred || (refusal == EPERM && !lacks_locked_memory))
		return error_set(err,
		                 "the bpf system call is refused (%s); allow it in the seccomp or security policy, and "
		                 "use a kernel with CONFIG_BPF_SYSCALL",
		                 strerror(refusal));
	return error_set(err,
	                 "the kernel does not take the BPF programs (%s); use a 64-bit Linux %s or later with "
	                 "CONFIG_BPF_EVENTS, CONFIG_SCHED_INFO, CONFIG_FAIR_GROUP_SCHED and CONFIG_SMP, and without "
	                 "lockdown=confidentiality",
	                 strerror(refusal), least_release);
}

static int take_record(void *argument, void *record, size_t size)
{
	struct hook_listener *listener = argument;

	if (size == sizeof(struct activity_record))
		listener->on_activity(listener, record);
	else
		listener->on_exit(listener, record);
	return 0;
}

/*
 * The verifier gives EINVAL for a helper that it lacks, and otherwise objects to the arguments. libbpf's own probe goes
 * by a message that newer kernels have reworded.
 */
static bool gives_counter_times(void)
{
	const struct bpf_insn program[] = { { .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_perf_event_read_value },
		                            { .code = BPF_JMP | BPF_EXIT } };

	return bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "Dual MIT/GPL", program, COUNT_OF(program), NULL) !=
	       -EINVAL;
}

static struct hook_settings find_settings(void)
{
	struct stat namespace = { 0 };
	struct id_list tickless = { 0 };

	stat("/proc/self/ns/pid", &namespace);
	sysfs_list_cpus("nohz_full", &tickless);
	struct hook_settings settings = { task_acct_lag_ns() + (tickless.count ? NS_PER_SECOND : 0),
		                          (uint32_t) namespace.st_ino, gives_counter_times(),
		                          !procfs_sees_whole_machine() };

	id_list_free(&tickless);
	return settings;
}

/* Only saves older kernels the time of trying. */
static bool may_read_quickly(void)
{
	return kernel_is_at_least("6.2");
}

static const char *reader_name(bool reads_quickly)
{
	return reads_quickly ? "read_batch_quickly" : "read_batch";
}

static bool load_object(struct hooks *hooks, const struct hook_settings *settings, bool reads_quickly)
{
	struct bpf_object_open_opts options = { sizeof options, .object_name = "pfmtop" };

	bpf_object__close(hooks->object);
	hooks->reads_quickly = reads_quickly;
	hooks->object = bpf_object__open_mem(object_file, sizeof object_file, &options);
	return hooks->object && !bpf_map__set_initial_value(find_map(hooks, ".rodata"), settings, sizeof *settings) &&
	       !bpf_map__set_max_entries(find_map(hooks, "run_queues"), (unsigned)hooks->cpus) &&
	       !bpf_map__set_max_entries(find_map(hooks, "counters"),
	                                 (unsigned)hooks->cpus * (HOOK_CLOCK_COLUMN + 1)) &&
	       !bpf_program__set_autoload(find_program(hooks, reader_name(!reads_quickly)), false) &&
	       !bpf_object__load(hooks->object);
}

/* Sets errno on failure. */
static bool load(struct hooks *hooks)
{
	struct hook_settings settings = find_settings();

	hooks->has_counter_times = settings.has_counter_times;
	hooks->cpus = libbpf_num_possible_cpus();
	if (hooks->cpus <= 0 ||
	    !((may_read_quickly() && load_object(hooks, &settings, true)) || load_object(hooks, &settings, false)))
		return false;
	void *memory = mmap(NULL, sizeof *hooks->memory, PROT_READ | PROT_WRITE, MAP_SHARED, map_fd(hooks, ".bss"), 0);

	hooks->memory = memory == MAP_FAILED ? NULL : memory;
	return hooks->memory && run(hooks, "find_namespace", -1, 0, 0) &&
	       (hooks->ring = ring_buffer__new(hooks_ring_fd(hooks), take_record, hooks->listener, NULL)) &&
	       (hooks->iterator = bpf_program__attach_iter(find_program(hooks, "list_threads"), NULL));
}

struct hooks *hooks_open(struct hook_listener *listener, struct error *err)
{
	if (!hooks_check_requirements(err))
		return NULL;
	libbpf_set_print(NULL);
	struct hooks *hooks = alloc_copy(&(struct hooks){ .listener = listener }, sizeof *hooks);
	bool is_loaded = load(hooks);
	bool works = is_loaded ? hooks_attach(hooks, err) : hooks_explain_refusal(errno, oldest_kernel, err);

	malloc_trim(0); /* libbpf has read and freed megabytes of the kernel's types. */
	if (works)
		return hooks;
	hooks_close(hooks);
	return NULL;
}

void hooks_watch_arrivals(struct hooks *hooks, bool watches)
{
	if (watches == hooks->watches_arrivals)
		return;
	bpf_link__destroy(hooks->arrivals);
	hooks->arrivals = watches ? bpf_program__attach(find_program(hooks, "on_arrival")) : NULL;
	hooks->watches_arrivals = watches;
}

static void destroy_links(struct hooks *hooks)
{
	hooks_watch_arrivals(hooks, false);
	for (size_t i = COUNT_OF(hooks->links); i-- > 0;) {
		bpf_link__destroy(hooks->links[i]);
		hooks->links[i] = NULL;
	}
}

void hooks_close(struct hooks *hooks)
{
	destroy_links(hooks);
	bpf_link__destroy(hooks->iterator);
	ring_buffer__free(hooks->ring);
	if (hooks->memory)
		munmap(hooks->memory, sizeof *hooks->memory);
	for (size_t side = 0; side < COUNT_OF(hooks->sums); side++)
		if (hooks->sums[side].capacity)
			close(hooks->sums[side].fd);
	bpf_object__close(hooks->object);
	free(hooks);
}

struct hook_memory *hooks_memory(const struct hooks *hooks)
{
	return hooks->memory;
}

void hooks_detach(struct hooks *hooks)
{
	int accounts = map_fd(hooks, "accounts");
	uint64_t address = 0;

	destroy_links(hooks);
	while (bpf_map_get_next_key(accounts, NULL, &address) == 0)
		bpf_map_delete_elem(accounts, &address);
}

bool hooks_attach(struct hooks *hooks, struct error *err)
{
	hooks->memory->epoch++;
	for (size_t i = 0; i < COUNT_OF(hooks->links); i++) {
		if (!hooks->links[i])
			hooks->links[i] = bpf_program__attach(find_program(hooks, hook_names[i]));
		if (!hooks->links[i])
			return hooks_explain_refusal(errno, oldest_kernel, err);
	}
	return true;
}

int hooks_ring_fd(const struct hooks *hooks)
{
	return map_fd(hooks, "ring");
}

void hooks_drain(struct hooks *hooks)
{
	ring_buffer__consume(hooks->ring);
}

bool hooks_list_threads(struct hooks *hooks, struct thread_names *names)
{
	struct thread_name some[512];
	int fd = bpf_iter_create(bpf_link__fd(hooks->iterator));
	ssize_t size = -1;

	if (fd < 0)
		return false;
	while ((size = read(fd, some, sizeof some)) > 0)
		for (size_t i = 0; i < (size_t)size / sizeof *some; i++)
			ARRAY_PUSH(&names->all, some[i]);
	close(fd);
	return size == 0;
}

void hooks_report_run_queues(struct hooks *hooks)
{
	for (int cpu = 0; cpu < hooks->cpus; cpu++)
		run(hooks, "report_run_queue", -1, (uint64_t)cpu, 0);
}

void hooks_read_batch(struct hooks *hooks, size_t count)
{
	run(hooks, reader_name(hooks->reads_quickly), -1, count, 0);
}

bool hooks_have_counter_times(const struct hooks *hooks)
{
	return hooks->has_counter_times;
}

bool hooks_set_counter(struct hooks *hooks, int cpu, unsigned column, int fd)
{
	unsigned key = (unsigned)cpu * (HOOK_CLOCK_COLUMN + 1) + column;
	int map = map_fd(hooks, "counters");

	if (fd >= 0 && bpf_map_update_elem(map, &key, &fd, BPF_ANY) == 0)
		return true;
	bpf_map_delete_elem(map, &key);
	return false;
}

bool hooks_begin_turn(struct hooks *hooks, int cpu, uint64_t turn, unsigned columns)
{
	return run(hooks, "begin_turn", cpu, turn, columns);
}

void hooks_reserve_sums(struct hooks *hooks, uint64_t turn, size_t count)
{
	unsigned side = turn & 1;
	struct sums_map *map = &hooks->sums[side];

	if (count <= map->capacity)
		return;
	int fd = bpf_map_create(BPF_MAP_TYPE_HASH, "sums", sizeof(struct sums_key), sizeof(struct counter_sums),
	                        (unsigned)(2 * count), NULL);

	if (fd < 0)
		return;
	if (bpf_map_update_elem(map_fd(hooks, "sums"), &side, &fd, BPF_ANY) < 0) {
		close(fd);
		return;
	}
	if (map->capacity)
		close(map->fd);
	*map = (struct sums_map){ fd, 2 * count };
}

size_t hooks_take_sums(struct hooks *hooks, uint64_t turn,
                       void (*take)(void *argument, const struct sums_key *key, const struct counter_sums *sums),
                       void *argument)
{
	enum {
		AT_ONCE = 128
	};
	const struct sums_map *map = &hooks->sums[turn & 1];
	struct sums_key keys[AT_ONCE];
	struct counter_sums sums[AT_ONCE];
	uint32_t position = 0;
	size_t taken = 0;

	for (int result = 0; map->capacity && result == 0;) {
		uint32_t count = AT_ONCE;

		result = bpf_map_lookup_and_delete_batch(map->fd, &position, &position, keys, sums, &count, NULL);
		for (uint32_t i = 0; (result == 0 || result == -ENOENT) && i < count; i++, taken++)
			take(argument, &keys[i], &sums[i]);
	}
	return taken;
}
