#include "src/perf/perf_record.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

enum {
	LVLNUM_CXL = 9 /* PERF_MEM_LVLNUM_CXL, which older headers than those of Linux 6.1 lack. */
};

/* Reads a raw record word by word. Past the record's end, it gives zeros. */
struct record_cursor {
	const uint64_t *next, *end;
};

static uint64_t next_word(struct record_cursor *cursor)
{
	return cursor->next < cursor->end ? *cursor->next++ : 0;
}

/* Skips up to `*count` words, sets `*count` to how many there were, and returns the first. */
static const uint64_t *next_words(struct record_cursor *cursor, size_t *count)
{
	*count = min_u64(*count, (size_t)(cursor->end - cursor->next));
	cursor->next += *count;
	return cursor->next - *count;
}

struct word_halves {
	pid_t first, second;
};

static struct word_halves next_halves(struct record_cursor *cursor)
{
	uint64_t word = next_word(cursor);
	struct word_halves halves;

	memcpy(&halves, &word, sizeof halves);
	return halves;
}

static struct perf_record *allocate(enum record_kind kind, pid_t pid, pid_t tid, uint64_t time_ns, size_t more_bytes)
{
	struct perf_record *record = alloc_check(malloc(sizeof *record + more_bytes));

	*record = (struct perf_record){ kind, pid, tid, time_ns, .bytes = sizeof *record + more_bytes };
	return record;
}

struct perf_record *perf_record_create(enum record_kind kind, pid_t pid, pid_t tid, uint64_t time_ns, const char *text)
{
	struct perf_record *record = allocate(kind, pid, tid, time_ns, strlen(text) + 1);

	strcpy(record->text, text);
	return record;
}

static const void *append_bytes(char **room, const void *bytes, size_t size)
{
	char *kept = *room;

	if (size)
		*room = mempcpy(kept, bytes, size);
	return kept;
}

size_t perf_record_sample_bytes(const struct sample *sample)
{
	return sizeof(struct perf_record) + (sample->kernel_depth + sample->user_depth) * sizeof(uint64_t) +
	       sample->stack_bytes;
}

void perf_record_place_sample(struct perf_record *record, pid_t pid, pid_t tid, uint64_t time_ns,
                              const struct sample *sample)
{
	char *room = record->text;

	record->kind = RECORD_SAMPLE;
	record->pid = pid;
	record->tid = tid;
	record->time_ns = time_ns;
	record->order = record->window = 0;
	record->bytes = perf_record_sample_bytes(sample);
	record->block = NULL;
	record->sample = *sample;
	record->sample.kernel_chain =
		append_bytes(&room, sample->kernel_chain, sample->kernel_depth * sizeof(uint64_t));
	record->sample.user_chain = append_bytes(&room, sample->user_chain, sample->user_depth * sizeof(uint64_t));
	record->sample.stack = append_bytes(&room, sample->stack, sample->stack_bytes);
}

struct perf_record *perf_record_create_sample(pid_t pid, pid_t tid, uint64_t time_ns, const struct sample *sample)
{
	struct perf_record *record = alloc_check(malloc(perf_record_sample_bytes(sample)));

	perf_record_place_sample(record, pid, tid, time_ns, sample);
	return record;
}

/* Splits a PERF_SAMPLE_CALLCHAIN at its context markers. Only the first kernel part and the first user part count. */
static void read_chain(struct record_cursor *cursor, struct sample *sample)
{
	size_t length = next_word(cursor);
	const uint64_t *chain = next_words(cursor, &length);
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

/* The raw data is its size, the tracepoint's common fields, the call's number and result, and four bytes of padding. */
static void read_syscall(struct record_cursor *cursor, struct syscall_return *call)
{
	struct record_cursor ahead = *cursor;
	size_t words = (sizeof(uint32_t) + (uint32_t)next_halves(&ahead).first) / sizeof(uint64_t);
	const char *raw = (const char *)next_words(cursor, &words);
	int64_t fields[2] = { 0 };

	if (words * sizeof(uint64_t) > sizeof fields)
		memcpy(fields, raw + words * sizeof(uint64_t) - sizeof(uint32_t) - sizeof fields, sizeof fields);
	*call = (struct syscall_return){ (int)fields[0], .result = fields[1] };
}

static void read_registers(struct record_cursor *cursor, struct registers *registers)
{
	static const unsigned char first[] = { REGISTERS_FIRST };
	uint64_t abi = next_word(cursor);
	size_t count = abi == PERF_SAMPLE_REGS_ABI_NONE ? 0 : REGISTER_COUNT;
	const uint64_t *words = next_words(cursor, &count);

	for (size_t i = 0; i < count; i++)
		registers->values[i < sizeof first ? first[i] : i] = words[i];
	/* A 32-bit program numbers its registers differently. */
	registers->known =
		abi == PERF_SAMPLE_REGS_ABI_64 && count == REGISTER_COUNT ? (UINT64_C(1) << REGISTER_COUNT) - 1 : 0;
}

static void read_stack(struct record_cursor *cursor, struct sample *sample)
{
	size_t words = next_word(cursor) / sizeof(uint64_t);

	sample->stack = (const void *)next_words(cursor, &words);
	sample->stack_bytes = words ? min_u64(next_word(cursor), words * sizeof(uint64_t)) : 0;
	sample->stack_limit = (uint16_t)(words * sizeof(uint64_t));
	sample->copied_bytes = (uint16_t)sample->stack_bytes;
}

/* Newer PMUs give the memory level as a number, and older ones as a flag. The number is tried first. */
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
		{ LVLNUM_CXL, 0, LEVEL_DEVICE },
	};
	bool is_remote = source.mem_remote || (source.mem_lvl & (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2 |
	                                                         PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2));

	if ((source.mem_lvl & (PERF_MEM_LVL_MISS | PERF_MEM_LVL_HIT)) == PERF_MEM_LVL_MISS)
		return LEVEL_MISS;
	/* Before Zen 4, AMD does not tell a core's own level 3 from the others of its node, and flags both. */
	if ((source.mem_lvl & PERF_MEM_LVL_L3) && !source.mem_remote)
		return LEVEL_L3;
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

static struct record_cursor cursor_of(const struct perf_event_header *raw)
{
	return (struct record_cursor){ (const uint64_t *)raw + 1,
		                       (const uint64_t *)raw + raw->size / sizeof(uint64_t) };
}

void perf_record_view_sample(const struct perf_event_header *raw, uint64_t sample_type, struct perf_record *view)
{
	struct record_cursor cursor = cursor_of(raw);
	struct sample *sample = &view->sample;
	unsigned mode = raw->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	*sample = (struct sample){ .ip = next_word(&cursor),
		                   .in_kernel = mode != PERF_RECORD_MISC_USER,
		                   .in_guest = mode == PERF_RECORD_MISC_GUEST_KERNEL ||
		                               mode == PERF_RECORD_MISC_GUEST_USER };
	struct word_halves task = next_halves(&cursor);

	view->pid = task.first;
	view->tid = task.second;
	view->time_ns = clock_from_perf(next_word(&cursor));
	if (sample_type & PERF_SAMPLE_ADDR)
		sample->data_address = next_word(&cursor);
	if (sample_type & PERF_SAMPLE_PERIOD)
		sample->period = next_word(&cursor);
	if (sample_type & PERF_SAMPLE_CALLCHAIN)
		read_chain(&cursor, sample);
	if (sample_type & PERF_SAMPLE_RAW)
		read_syscall(&cursor, &sample->syscall);
	if (sample_type & PERF_SAMPLE_REGS_USER)
		read_registers(&cursor, &sample->registers);
	sample->syscall.is_32_bit = (sample_type & PERF_SAMPLE_RAW) && !sample->registers.known;
	if (sample_type & PERF_SAMPLE_STACK_USER)
		read_stack(&cursor, sample);
	if (sample_type & PERF_SAMPLE_WEIGHT) /* On some CPUs the upper half of the weight is a second latency. */
		sample->latency = (uint32_t)next_word(&cursor);
	if (sample_type & PERF_SAMPLE_DATA_SRC) {
		union perf_mem_data_src source = { .val = next_word(&cursor) };

		sample->level = level_of(source);
		sample->accesses = (source.mem_op & PERF_MEM_OP_LOAD ? ACCESS_LOAD : 0) |
		                   (source.mem_op & PERF_MEM_OP_STORE ? ACCESS_STORE : 0);
	}
}

/* Creates a record whose text is the rest of the raw record. */
static struct perf_record *with_text(enum record_kind kind, struct word_halves task, uint64_t time_ns,
                                     const struct record_cursor *cursor)
{
	size_t length = strnlen((const char *)cursor->next, (size_t)(cursor->end - cursor->next) * sizeof(uint64_t));
	struct perf_record *record = allocate(kind, task.first, task.second, time_ns, length + 1);

	*(char *)mempcpy(record->text, cursor->next, length) = '\0';
	return record;
}

static struct perf_record *decode_mapping(struct record_cursor *cursor, uint64_t time_ns)
{
	struct word_halves task = next_halves(cursor);
	struct mmap_info mmap = { .start = next_word(cursor) };

	mmap.end = mmap.start + next_word(cursor);
	mmap.offset = next_word(cursor);
	struct word_halves device = next_halves(cursor);

	mmap.device = makedev((unsigned)device.first, (unsigned)device.second);
	mmap.inode = next_word(cursor);
	next_word(cursor);
	int protection = next_halves(cursor).first;

	mmap.executable = protection & PROT_EXEC;
	mmap.is_guard = protection == PROT_NONE;
	struct perf_record *record = with_text(RECORD_MMAP, task, time_ns, cursor);

	record->mmap = mmap;
	return record;
}

static struct perf_record *decode_task(enum record_kind kind, struct record_cursor *cursor, uint64_t time_ns)
{
	struct word_halves pids = next_halves(cursor);
	struct word_halves tids = next_halves(cursor);
	struct perf_record *record = perf_record_create(kind, pids.first, tids.first, time_ns, "");

	record->parent.pid = pids.second;
	record->parent.tid = tids.second;
	return record;
}

bool perf_record_is_wanted(const struct perf_event_header *raw, struct record_sink *sink)
{
	struct record_cursor cursor = cursor_of(raw);

	next_word(&cursor); /* Skips the instruction pointer. */
	struct word_halves task = next_halves(&cursor);

	return !sink->wants || sink->wants(sink, task.first, task.second, clock_from_perf(next_word(&cursor)));
}

int perf_record_compare(const void *first, const void *second)
{
	const struct perf_record *a = *(const struct perf_record *const *)first;
	const struct perf_record *b = *(const struct perf_record *const *)second;

	return a->time_ns != b->time_ns ? ORDER(a->time_ns, b->time_ns) : ORDER(a->order, b->order);
}

struct perf_record *perf_record_decode(const struct perf_event_header *raw, uint64_t sample_type)
{
	struct record_cursor cursor = cursor_of(raw);
	struct perf_record view;

	if (raw->type == PERF_RECORD_SAMPLE) {
		perf_record_view_sample(raw, sample_type, &view);
		return perf_record_create_sample(view.pid, view.tid, view.time_ns, &view.sample);
	}
	if (cursor.end - cursor.next < 2)
		return NULL;
	struct record_cursor identity = { cursor.end - 2, cursor.end };
	struct word_halves task = next_halves(&identity);
	uint64_t time_ns = clock_from_perf(next_word(&identity));
	bool blocks = (raw->misc & (PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)) ==
	              PERF_RECORD_MISC_SWITCH_OUT;

	cursor.end -= 2;
	switch (raw->type) {
	case PERF_RECORD_MMAP2:
		return decode_mapping(&cursor, time_ns);
	case PERF_RECORD_COMM:
		task = next_halves(&cursor);
		return with_text(raw->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_COMM, task, time_ns,
		                 &cursor);
	case PERF_RECORD_FORK:
		return decode_task(RECORD_FORK, &cursor, time_ns);
	case PERF_RECORD_EXIT:
		return decode_task(RECORD_EXIT, &cursor, time_ns);
	case PERF_RECORD_SWITCH:
		return perf_record_create(blocks ? RECORD_SWITCH_OUT : RECORD_SWITCH_IN, task.first, task.second,
		                          time_ns, "");
	default:
		return NULL;
	}
}

void perf_record_decode_user_state(const struct perf_event_header *raw, const uint64_t *words, struct sample *sample)
{
	struct record_cursor cursor = { words, cursor_of(raw).end };

	read_registers(&cursor, &sample->registers);
	read_stack(&cursor, sample);
}
