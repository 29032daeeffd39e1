#include "src/perf/perf_record.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

/* Reads a record word by word, and zeros past its end. */
struct record_cursor {
	const uint64_t *next, *end;
};

static uint64_t next_word(struct record_cursor *reader)
{
	return reader->next < reader->end ? *reader->next++ : 0;
}

/* Passes over as many of `*count` words as there are, and returns the first. */
static const uint64_t *next_words(struct record_cursor *reader, size_t *count)
{
	*count = min_u64(*count, (size_t)(reader->end - reader->next));
	reader->next += *count;
	return reader->next - *count;
}

struct halves {
	pid_t first, second;
};

static struct halves next_halves(struct record_cursor *reader)
{
	uint64_t word = next_word(reader);
	struct halves halves;

	memcpy(&halves, &word, sizeof halves);
	return halves;
}

static struct perf_record *allocate(enum record_kind kind, pid_t pid, pid_t tid, uint64_t time_ns, size_t more_bytes)
{
	struct perf_record *trace = alloc_check(malloc(sizeof *trace + more_bytes));

	*trace = (struct perf_record){ kind, pid, tid, time_ns, .bytes = sizeof *trace + more_bytes };
	return trace;
}

struct perf_record *perf_record_create(enum record_kind kind, pid_t pid, pid_t tid, uint64_t time_ns, const char *text)
{
	struct perf_record *trace = allocate(kind, pid, tid, time_ns, strlen(text) + 1);

	strcpy(trace->text, text);
	return trace;
}

static const void *keep(char **room, const void *bytes, size_t size)
{
	char *kept = *room;

	if (size)
		*room = mempcpy(kept, bytes, size);
	return kept;
}

struct perf_record *perf_record_create_sample(pid_t pid, pid_t tid, uint64_t time_ns, const struct sample *sample)
{
	size_t kernel_bytes = sample->kernel_depth * sizeof(uint64_t);
	size_t user_bytes = sample->user_depth * sizeof(uint64_t);
	struct perf_record *trace =
		allocate(RECORD_SAMPLE, pid, tid, time_ns, kernel_bytes + user_bytes + sample->stack_bytes);
	char *room = trace->text;

	trace->sample = *sample;
	trace->sample.kernel_chain = keep(&room, sample->kernel_chain, kernel_bytes);
	trace->sample.user_chain = keep(&room, sample->user_chain, user_bytes);
	trace->sample.stack = keep(&room, sample->stack, sample->stack_bytes);
	return trace;
}

/* Only the first stretch of each context counts. */
static void read_chain(struct record_cursor *reader, struct sample *sample)
{
	size_t length = next_word(reader);
	const uint64_t *chain = next_words(reader, &length);
	size_t *depth = NULL;

	for (size_t i = 0; i < length; i++) {
		if (chain[i] == PERF_CONTEXT_KERNEL && !sample->kernel_chain) {
			sample->kernel_chain = chain + i + 1;
			depth = &sample->kernel_depth;
		} else if (chain[i] == PERF_CONTEXT_USER && !sample->user_chain) {
			sample->user_chain = chain + i + 1;
			depth = &sample->user_depth;
		} else if (chain[i] >= PERF_CONTEXT_MAX) {
			depth = NULL;
		} else if (depth) {
			++*depth;
		}
	}
}

static void read_registers(struct record_cursor *reader, struct registers *registers)
{
	static const unsigned char first[] = REGISTERS_FIRST;
	uint64_t abi = next_word(reader);

	for (unsigned i = 0; abi != PERF_SAMPLE_REGS_ABI_NONE && i < REGISTER_COUNT; i++)
		registers_set(registers, i < sizeof first ? first[i] : i, next_word(reader));
	if (abi != PERF_SAMPLE_REGS_ABI_64) /* A 32-bit program numbers them otherwise. */
		registers->known = 0;
}

static void read_stack(struct record_cursor *reader, struct sample *sample)
{
	size_t words = next_word(reader) / sizeof(uint64_t);

	sample->stack = (const void *)next_words(reader, &words);
	sample->stack_bytes = words ? min_u64(next_word(reader), words * sizeof(uint64_t)) : 0;
}

/* Newer PMUs give a level's number, and older ones a flag for it. */
static enum memory_level level_of(union perf_mem_data_src source)
{
	static const struct {
		unsigned number, flags;
		enum memory_level level;
	} levels[] = {
		{ PERF_MEM_LVLNUM_L1, PERF_MEM_LVL_L1, LEVEL_L1 },
		{ PERF_MEM_LVLNUM_LFB, PERF_MEM_LVL_LFB, LEVEL_FILL_BUFFER },
		{ PERF_MEM_LVLNUM_L2, PERF_MEM_LVL_L2, LEVEL_L2 },
		{ PERF_MEM_LVLNUM_L3, PERF_MEM_LVL_L3, LEVEL_L3 },
		{ PERF_MEM_LVLNUM_L4, 0, LEVEL_OTHER_CACHE },
		{ PERF_MEM_LVLNUM_ANY_CACHE, PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, LEVEL_OTHER_CACHE },
		{ PERF_MEM_LVLNUM_RAM, PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2,
		  LEVEL_RAM },
		{ PERF_MEM_LVLNUM_PMEM, PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC, LEVEL_DEVICE },
	};
	bool is_remote = source.mem_remote || (source.mem_lvl & (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2 |
	                                                         PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2));

	if ((source.mem_lvl & (PERF_MEM_LVL_MISS | PERF_MEM_LVL_HIT)) == PERF_MEM_LVL_MISS)
		return LEVEL_MISS;
	for (size_t i = 0; i < 2 * COUNT_OF(levels); i++) {
		size_t at = i % COUNT_OF(levels);
		enum memory_level level = levels[at].level;

		if (i == at ? source.mem_lvl_num != levels[at].number : !(source.mem_lvl & levels[at].flags))
			continue;
		if (!is_remote || level == LEVEL_DEVICE)
			return level;
		return level == LEVEL_RAM ? LEVEL_REMOTE_RAM : LEVEL_REMOTE_CACHE;
	}
	return LEVEL_UNKNOWN;
}

static struct perf_record *decode_sample(struct record_cursor *reader, uint16_t misc, uint64_t type)
{
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct sample sample = { .ip = next_word(reader),
		                 .in_kernel = mode != PERF_RECORD_MISC_USER,
		                 .in_guest =
		                         mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER };
	struct halves task = next_halves(reader);
	uint64_t time_ns = clock_from_perf(next_word(reader));

	if (type & PERF_SAMPLE_ADDR)
		sample.data_address = next_word(reader);
	if (type & PERF_SAMPLE_PERIOD)
		sample.period = next_word(reader);
	if (type & PERF_SAMPLE_CALLCHAIN)
		read_chain(reader, &sample);
	if (type & PERF_SAMPLE_REGS_USER)
		read_registers(reader, &sample.registers);
	if (type & PERF_SAMPLE_STACK_USER)
		read_stack(reader, &sample);
	if (type & PERF_SAMPLE_WEIGHT) /* The upper half is another latency on some CPUs. */
		sample.latency = (uint32_t)next_word(reader);
	if (type & PERF_SAMPLE_DATA_SRC)
		sample.level = level_of((union perf_mem_data_src){ .val = next_word(reader) });
	return perf_record_create_sample(task.first, task.second, time_ns, &sample);
}

/* With the text that the rest of the record holds. */
static struct perf_record *with_text(enum record_kind kind, struct halves task, uint64_t time_ns,
                                     const struct record_cursor *reader)
{
	size_t length = strnlen((const char *)reader->next, (size_t)(reader->end - reader->next) * sizeof(uint64_t));
	struct perf_record *trace = allocate(kind, task.first, task.second, time_ns, length + 1);

	*(char *)mempcpy(trace->text, reader->next, length) = '\0';
	return trace;
}

static struct perf_record *decode_mapping(struct record_cursor *reader, uint64_t time_ns)
{
	struct halves task = next_halves(reader);
	struct mmap_info mapped = { .start = next_word(reader) };

	mapped.end = mapped.start + next_word(reader);
	mapped.offset = next_word(reader);
	struct halves device = next_halves(reader);

	mapped.device = makedev((unsigned)device.first, (unsigned)device.second);
	mapped.inode = next_word(reader);
	next_word(reader);
	int protection = next_halves(reader).first;

	mapped.executable = protection & PROT_EXEC;
	mapped.is_guard = protection == PROT_NONE;
	struct perf_record *trace = with_text(RECORD_MMAP, task, time_ns, reader);

	trace->mmap = mapped;
	return trace;
}

static struct perf_record *decode_task(enum record_kind kind, struct record_cursor *reader, uint64_t time_ns)
{
	struct halves pids = next_halves(reader);
	struct halves tids = next_halves(reader);
	struct perf_record *trace = perf_record_create(kind, pids.first, tids.first, time_ns, "");

	trace->parent.pid = pids.second;
	trace->parent.tid = tids.second;
	return trace;
}

static struct record_cursor reader_of(const struct perf_event_header *record)
{
	return (struct record_cursor){ (const uint64_t *)record + 1,
		                       (const uint64_t *)record + record->size / sizeof(uint64_t) };
}

bool perf_record_is_wanted(const struct perf_event_header *record, struct record_sink *taker)
{
	struct record_cursor reader = reader_of(record);

	next_word(&reader); /* The instruction's address. */
	struct halves task = next_halves(&reader);

	return !taker->wants || taker->wants(taker, task.first, task.second, clock_from_perf(next_word(&reader)));
}

int perf_record_compare(const void *first, const void *second)
{
	const struct perf_record *a = *(const struct perf_record *const *)first;
	const struct perf_record *b = *(const struct perf_record *const *)second;

	return a->time_ns != b->time_ns ? ORDER(a->time_ns, b->time_ns) : ORDER(a->order, b->order);
}

struct perf_record *perf_record_decode(const struct perf_event_header *record, uint64_t sample_type)
{
	struct record_cursor reader = reader_of(record);

	if (record->type == PERF_RECORD_SAMPLE)
		return decode_sample(&reader, record->misc, sample_type);
	if (reader.end - reader.next < 2)
		return NULL;
	struct record_cursor identity = { reader.end - 2, reader.end };
	struct halves task = next_halves(&identity);
	uint64_t time_ns = clock_from_perf(next_word(&identity));
	bool blocks = (record->misc & (PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)) ==
	              PERF_RECORD_MISC_SWITCH_OUT;

	reader.end -= 2;
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		return decode_mapping(&reader, time_ns);
	case PERF_RECORD_COMM:
		task = next_halves(&reader);
		return with_text(record->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_COMM, task, time_ns,
		                 &reader);
	case PERF_RECORD_FORK:
		return decode_task(RECORD_FORK, &reader, time_ns);
	case PERF_RECORD_EXIT:
		return decode_task(RECORD_EXIT, &reader, time_ns);
	case PERF_RECORD_SWITCH:
		return perf_record_create(blocks ? RECORD_SWITCH_OUT : RECORD_SWITCH_IN, task.first, task.second,
		                          time_ns, "");
	default:
		return NULL;
	}
}
