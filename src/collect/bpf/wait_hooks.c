#include "src/collect/bpf/wait_hooks.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/collect/bpf/hooks.h"
#include "src/collect/bpf/kernel/wait_shared.h"
#include "src/os/procfs.h"

/* The object file that clang has made of the programs. */
static const _Alignas(8) unsigned char object_file[] = {
#include "bpf_waits.inc"
};

static const char *const hook_names[] = { "on_switch", "on_waking", "on_migration", "on_fork" };

struct sched_source {
	struct bpf_object *object;
	struct bpf_link *links[COUNT_OF(hook_names)];
	struct ring_buffer *ring;
	struct wait_memory *memory;
	struct cpu_history *histories;
	uint64_t *switches; /* Each CPU's count when it was last taken. */
	size_t cpus;
	int threads_fd;
	/* During a drain. */
	void (*take)(void *context, const struct sched_record *record);
	void *context;
	uint64_t drain_ns;
};

static struct bpf_map *map_named(const struct sched_source *source, const char *name)
{
	return bpf_object__find_map_by_name(source->object, name);
}

static bool run_program(const struct sched_source *source, const char *name, uint64_t argument)
{
	struct bpf_test_run_opts options = { sizeof options, .ctx_in = &argument, .ctx_size_in = sizeof argument };

	return !bpf_prog_test_run_opts(bpf_program__fd(bpf_object__find_program_by_name(source->object, name)),
	                               &options);
}

static void *map_memory(const struct sched_source *source, const char *name, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map_named(source, name)), 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* Ends the drain at a record that is younger than the drain, or busy threads could keep it going for ever. */
static int pass_record(void *argument, void *bytes, size_t size)
{
	struct sched_source *source = argument;
	const struct sched_record *record = bytes;

	source->take(source->context, record);
	return record->time_ns > source->drain_ns ? -1 : 0;
}

static struct wait_settings describe_machine(const uint8_t extras[SCHED_CALL_LIMIT])
{
	const uint32_t arguments[] = { ARGUMENT_WORDS };
	struct stat namespace = { 0 };

	stat("/proc/self/ns/pid", &namespace);
	struct wait_settings settings = { .namespace_inode = (uint32_t) namespace.st_ino,
		                          .is_nested = !procfs_sees_whole_machine(),
		                          .word_count = WORD_COUNT,
		                          .call_word = WORD_CALL,
		                          .first_argument_word = arguments[0],
		                          .second_argument_word = arguments[1],
		                          .stack_pointer_word = WORD_SP,
		                          .function_format = "%ps" };

	memcpy(settings.extras, extras, sizeof settings.extras);
	return settings;
}

/* Sets errno on failure. */
static bool load_programs(struct sched_source *source, const struct wait_settings *settings)
{
	struct bpf_object_open_opts options = { sizeof options, .object_name = "pfmwaits" };
	int cpus = libbpf_num_possible_cpus();

	source->object = cpus > 0 ? bpf_object__open_mem(object_file, sizeof object_file, &options) : NULL;
	if (!source->object || bpf_map__set_initial_value(map_named(source, ".rodata"), settings, sizeof *settings) ||
	    bpf_map__set_max_entries(map_named(source, "histories"), (unsigned)cpus) ||
	    bpf_map__set_max_entries(map_named(source, "scratches"), (unsigned)cpus) ||
	    bpf_object__load(source->object))
		return false;
	source->cpus = (size_t)cpus;
	source->switches = alloc_zeroed(source->cpus, sizeof *source->switches);
	source->threads_fd = bpf_map__fd(map_named(source, "threads"));
	source->memory = map_memory(source, ".bss", sizeof *source->memory);
	source->histories = map_memory(source, "histories", source->cpus * sizeof *source->histories);
	source->ring = ring_buffer__new(bpf_map__fd(map_named(source, "ring")), pass_record, source, NULL);
	return source->memory && source->histories && source->ring && run_program(source, "find_level", 0);
}

static void detach(struct sched_source *source)
{
	for (size_t i = 0; i < COUNT_OF(source->links); i++) {
		bpf_link__destroy(source->links[i]);
		source->links[i] = NULL;
	}
}

static bool attach(struct sched_source *source)
{
	bool is_whole = true;

	source->memory->generation++; /* Ids have passed to other tasks unseen. */
	for (size_t i = 0; is_whole && i < COUNT_OF(source->links); i++) {
		if (!source->links[i])
			source->links[i] =
				bpf_program__attach(bpf_object__find_program_by_name(source->object, hook_names[i]));
		is_whole = source->links[i];
	}
	int error_number = errno;

	if (!is_whole)
		detach(source);
	errno = error_number;
	return is_whole;
}

static void close_source(struct sched_source *source)
{
	detach(source);
	ring_buffer__free(source->ring);
	if (source->memory)
		munmap(source->memory, sizeof *source->memory);
	if (source->histories)
		munmap(source->histories, source->cpus * sizeof *source->histories);
	bpf_object__close(source->object);
	free(source->switches);
	free(source);
}

static struct sched_source *open_source(const uint8_t extras[SCHED_CALL_LIMIT], struct error *err)
{
	struct wait_settings settings = describe_machine(extras);

	if (!settings.word_count)
		error_set(err, "pfmtop cannot read the registers of this architecture; use x86-64 or AArch64");
	if (!settings.word_count || !hooks_check_requirements(err))
		return NULL;
	libbpf_set_print(NULL);
	struct sched_source *source = alloc_zeroed(1, sizeof *source);
	bool works = (load_programs(source, &settings) && attach(source)) || hooks_explain_refusal(errno, "5.15", err);

	malloc_trim(0); /* libbpf has read and freed megabytes of the kernel's types. */
	if (works)
		return source;
	close_source(source);
	return NULL;
}

static void set_policy(struct sched_source *source, const struct sched_policy *policy)
{
	source->memory->budget = (uint32_t)ceil(policy->budget * WHOLE_SHARE);
	source->memory->follows_threads = policy->follows_threads;
	source->memory->follows_processes = policy->follows_processes;
}

static bool watch(struct sched_source *source, pid_t pid, pid_t tid)
{
	struct timed_state state = { .pid = pid, .tid = tid };

	if (bpf_map_update_elem(source->threads_fd, &tid, &state, BPF_ANY) != 0)
		return false;
	__atomic_add_fetch(&source->memory->generation, 1, __ATOMIC_SEQ_CST);
	return true;
}

static void unwatch(struct sched_source *source, pid_t tid)
{
	bpf_map_delete_elem(source->threads_fd, &tid);
}

static void copy_frames(struct sched_source *source, pid_t pid, const struct sched_frame_list *list)
{
	bpf_map_update_elem(bpf_map__fd(map_named(source, "frame_lists")), &pid, list, BPF_ANY);
	source->memory->has_frame_lists = true;
}

static bool request_reports(struct sched_source *source)
{
	source->memory->has_lost_reports = false;
	return run_program(source, "report_threads", 0) && !source->memory->has_lost_reports;
}

static void drain(struct sched_source *source, void (*take)(void *context, const struct sched_record *record),
                  void *context)
{
	source->take = take;
	source->context = context;
	source->drain_ns = clock_now();
	ring_buffer__consume(source->ring);
}

static uint64_t take_most_switches(struct sched_source *source)
{
	uint64_t most = 0;

	for (size_t cpu = 0; cpu < source->cpus; cpu++) {
		uint64_t switches = __atomic_load_n(&source->histories[cpu].switches, __ATOMIC_RELAXED);

		most = max_u64(most, switches - source->switches[cpu]);
		source->switches[cpu] = switches;
	}
	return most;
}

/* The kernel does the search, which saves reading megabytes of /proc/kallsyms. */
static bool name_kernel_function(struct sched_source *source, uint64_t address, char *name, size_t size)
{
	const char *found = source->memory->function;

	if (!run_program(source, "name_function", address) || *found == '0')
		return false;
	/* The compiler's suffixes, such as .constprop.0, and the module's name say nothing. */
	snprintf(name, size, "%.*s", (int)strcspn(found, ". "), found);
	return true;
}

const struct sched_source_ops wait_hooks = {
	.open = open_source,
	.close = close_source,
	.attach = attach,
	.detach = detach,
	.set_policy = set_policy,
	.watch = watch,
	.unwatch = unwatch,
	.copy_frames = copy_frames,
	.request_reports = request_reports,
	.drain = drain,
	.take_most_switches = take_most_switches,
	.name_kernel_function = name_kernel_function,
};
