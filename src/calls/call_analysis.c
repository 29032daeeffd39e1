#include "src/calls/call_analysis.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/calls/call_stacks.h"
#include "src/calls/call_values.h"
#include "src/perf/probes/probe_group.h"

/* The process whose calls are being analysed. */
struct analysed_process {
	struct constant_memory memory; /* Comes first, so that its callback can cast it. */
	struct task_table tasks;
	struct probed_code *code; /* Retained; or NULL before the first process. */
	struct process_entry *entry; /* It has the present maps, if the process still runs the same program. */
	struct maps searched; /* The maps as they were before the calls. Open only if `has_searched`. */
	bool has_searched;
};

/* The bytes of a segment that is not writable, in a file that was mapped at the same place before and after the call.
 */
static size_t read_constant(struct constant_memory *memory, uint64_t address, char *bytes, size_t size)
{
	struct analysed_process *process = (struct analysed_process *)memory;
	struct maps *present = &process->entry->maps;

	if (!process->has_searched) {
		maps_open(&process->searched, present->dso_cache, present->pid, present->tid);
		maps_add_text(&process->searched, process->code->maps, clock_unix_seconds());
		process->has_searched = true;
	}
	struct dso_address before = maps_resolve_data(&process->searched, address);

	if (!before.has_address || !maps_find_or_reload(present, address))
		return 0;
	struct dso_address after = maps_resolve_data(present, address);
	const GElf_Phdr *segment = elf_file_segment_at(&before.dso->file, before.address);

	if (after.dso != before.dso || after.address != before.address || !segment || (segment->p_flags & PF_W))
		return 0;
	size = min_u64(size, segment->p_vaddr + segment->p_filesz - before.address);
	return elf_file_read(&before.dso->file, before.address, bytes, size) ? size : 0;
}

static void on_end(struct task_table *tasks, struct process_entry *entry)
{
}

static void leave_process(struct analysed_process *process)
{
	if (process->has_searched)
		maps_close(&process->searched);
	process->has_searched = false;
	probed_code_release(process->code);
	task_table_free(&process->tasks);
}

static void enter_process(struct analysed_process *process, const struct call_evidence *evidence)
{
	if (process->entry && process->code == evidence->code && process->entry->maps.pid == evidence->pid)
		return;
	leave_process(process);
	struct probed_code *code = process->code = probed_code_retain(evidence->code);
	pid_t tid = probe_group_exec_id(evidence->tid) ? evidence->tid : evidence->pid;
	struct perf_record *record = perf_record_create(RECORD_MAPS, evidence->pid, tid, code->time_ns, code->maps);

	task_table_apply(&process->tasks, record);
	process->entry = task_table_process(&process->tasks, record);
	free(record);
	if (probe_group_exec_id(tid) == code->exec_id)
		process->entry->maps.is_stale = true;
	else
		process->entry->maps.next_reading_ns = UINT64_MAX;
}

static void add_values(struct analysed_process *process, struct call_evidence *evidence)
{
	const struct signature *signature = evidence->code->functions[evidence->function].signature;
	/* The two have the same registers, and the copy of the stack events has more of the stack. */
	const struct stack_copy *copy = evidence->entry ? evidence->entry : evidence->arguments;

	if (!signature)
		return;
	call_values_add_arguments(&evidence->detail, signature, copy ? &copy->record->sample : NULL,
	                          evidence->unpushed_bytes, &process->memory);
	call_values_add_result(&evidence->detail, signature, &evidence->result, &process->memory);
}

static int by_process(const void *first, const void *second)
{
	const struct call_evidence *a = *(const struct call_evidence *const *)first;
	const struct call_evidence *b = *(const struct call_evidence *const *)second;

	return a->pid != b->pid ? ORDER(a->pid, b->pid) : ORDER(a->code->time_ns, b->code->time_ns);
}

void call_analysis_run(const struct vector *evidence, struct dso_cache *dso_cache, bool are_spans)
{
	struct analysed_process process = { { read_constant }, .tasks = { dso_cache, .on_end = on_end } };
	struct call_stacks stacks;

	call_stacks_open(&stacks, dso_cache, are_spans);
	ARRAY_SORT(evidence, by_process);
	VECTOR_EACH (struct call_evidence, one, evidence) {
		enter_process(&process, one);
		if (one->wants_stack)
			call_stacks_explain(&stacks, process.entry, one);
		add_values(&process, one);
		call_evidence_discard(one);
	}
	leave_process(&process);
	call_stacks_close(&stacks);
}
