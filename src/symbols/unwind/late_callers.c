#include "src/symbols/unwind/late_callers.h"

#include <sys/uio.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/symbols/runtimes/runtime_process.h"
#include "src/symbols/unwind/call_sites.h"
#include "src/symbols/unwind/register_recovery.h"

enum {
	MAX_STACK_BYTES = 1 << 20, /* Beyond the frame at which the sample ends. */
	MAX_CHAINS = 2048,
	MAX_CHANGES = 4,
	MAX_FAILURES = 50,
};

/* A reading takes the target's mmap lock. One is allowed in each period, and they may be saved up for a while. */
static const uint64_t reading_period_ns = NS_PER_MS, saving_ns = 500 * NS_PER_MS;
/* For how long a reading also stands for later samples, if there is no later reading, as after the thread's exit. */
static const uint64_t lifetime_ns = 500 * NS_PER_MS;
static const uint64_t failure_pause_ns = 20 * NS_PER_MS;

struct late_chain {
	uint64_t tried_ns, found_ns;
	unsigned failures; /* Of the last readings, in a row. Each puts off the next reading for longer. */
	uint64_t stack_end; /* How far the last successful reading went, which the next one reads at once. */
	/* How often a reading has found other callers than the one before, and how many have agreed since. */
	unsigned changes, agreements;
	size_t depth;
	uint64_t *addresses; /* From the frame at which the samples end, out to the thread's start. */
};

static void forget_chains(struct late_callers *late)
{
	for (size_t i = 0; i < late->chains.count; i++)
		free(late->chains.items[i].addresses);
	late->chains.count = 0;
	key_map_free(&late->positions);
}

void late_callers_free(struct late_callers *late)
{
	forget_chains(late);
	free(late->chains.items);
	free(late->stack.memory);
}

static bool read_memory(struct late_callers *late, pid_t tid, uint64_t address, void *bytes, size_t size)
{
	struct iovec theirs = { (void *)address, size }; /* NOLINT(performance-no-int-to-ptr) */
	uint64_t now_ns = clock_now();

	if (now_ns < late->allowed_from_ns)
		return false;
	late->allowed_from_ns = max_u64(late->allowed_from_ns, delta_u64(saving_ns, now_ns)) + reading_period_ns;
	return process_vm_readv(tid, &(struct iovec){ bytes, size }, 1, &theirs, 1, 0) == (ssize_t)size;
}

/* Makes the last reading one that is newer than the sample, and that holds this address or ends at it. */
static void begin_reading(struct late_callers *late, pid_t tid, uint64_t time_ns, uint64_t address)
{
	if (!late->stack.memory)
		late->stack.memory = alloc_resize(NULL, MAX_STACK_BYTES, 1);
	if (late->stack.tid == tid && late->stack.read_ns >= time_ns &&
	    address - late->stack.start <= late->stack.bytes)
		return;
	late->stack.tid = tid;
	late->stack.start = address & ~((uint64_t)getpagesize() - 1);
	late->stack.bytes = 0;
	late->stack.read_ns = clock_now();
}

/* Reads no page beyond the one that is needed, which may not be part of the stack. */
static bool extend_reading(struct late_callers *late, uint64_t needed_end)
{
	uint64_t page_mask = (uint64_t)getpagesize() - 1;
	uint64_t bytes = ((needed_end + page_mask) & ~page_mask) - late->stack.start;
	size_t have = late->stack.bytes;

	if (bytes > MAX_STACK_BYTES || (bytes > have && !read_memory(late, late->stack.tid, late->stack.start + have,
	                                                             late->stack.memory + have, bytes - have)))
		return false;
	late->stack.bytes = max_u64(have, bytes);
	return true;
}

/* Unwinds from the cut to the thread's start, through the stack as it is now. `chain` begins with the cut's frame. */
static bool unwind_reading(struct late_callers *late, struct maps *maps, struct stack_cut cut, struct callchain *chain)
{
	struct callchain part;

	chain->depth = 1;
	for (uint64_t end = 0; cut.depth && cut.needed_end > end && extend_reading(late, cut.needed_end);
	     cut = part.cut) {
		uint64_t offset = cut.registers.values[REGISTER_SP] - late->stack.start;

		if (offset >= late->stack.bytes)
			return false;
		end = late->stack.start + late->stack.bytes;
		unwind(maps,
		       &(struct sample){ cut.registers.values[REGISTER_PC], .registers = cut.registers,
		                         .stack_bytes = late->stack.bytes - offset,
		                         .stack = late->stack.memory + offset },
		       &part);
		if (chain->depth - 1 + part.depth > COUNT_OF(chain->addresses))
			return false;
		memcpy(&chain->addresses[chain->depth - 1], part.addresses, part.depth * sizeof *part.addresses);
		chain->depth += part.depth - 1;
		chain->stack_end = part.stack_end;
		if (part.completeness == STACK_COMPLETE)
			return chain->depth > 1;
	}
	return false;
}

/* Whether the stack still has the return address, or the signal frame, through which the sample came to the cut. */
static bool is_still_there(struct late_callers *late, pid_t tid, const struct stack_cut *cut)
{
	uint64_t word = 0;

	return cut->return_slot && read_memory(late, tid, cut->return_slot, &word, sizeof word) &&
	       (word & CODE_ADDRESS_MASK) - cut->registers.values[REGISTER_PC] <= 1;
}

/* Memory that has been used for something else since the sample seldom passes this. */
static bool is_plausible(struct late_callers *late, struct maps *maps, pid_t tid, const struct stack_cut *cut,
                         const struct callchain *chain)
{
	for (size_t i = 1; i < chain->depth; i++)
		if (!runtime_process_is_token(chain->addresses[i]) &&
		    !register_recovery_is_return_address(maps, chain->addresses[i] + 1))
			return false;
	return call_sites_may_lead_to(maps, chain->addresses[1] + 1, chain->addresses[0]) ||
	       is_still_there(late, tid, cut);
}

static void take_reading(struct late_chain *known, const struct callchain *chain)
{
	size_t bytes = chain->depth * sizeof *chain->addresses;

	known->found_ns = known->tried_ns;
	known->failures = 0;
	known->stack_end = chain->stack_end;
	if (known->depth == chain->depth && memcmp(known->addresses, chain->addresses, bytes) == 0) {
		known->agreements++;
		return;
	}
	known->changes += known->depth && known->changes < MAX_CHANGES;
	known->agreements = 0;
	known->depth = chain->depth;
	free(known->addresses);
	known->addresses = alloc_copy(chain->addresses, bytes);
}

/* Callers that take turns can agree by chance, so each change asks for four times as many agreeing readings. */
static bool is_trusted(const struct late_chain *known, uint64_t time_ns)
{
	unsigned needed = (1U << 2 * known->changes) / 4;

	return known->depth && known->agreements >= needed && time_ns < known->found_ns + lifetime_ns;
}

static struct late_chain *chain_for(struct late_callers *late, pid_t tid, const struct stack_cut *cut)
{
	uint64_t key =
		mix_u64(mix_u64((uint64_t)tid, cut->registers.values[REGISTER_SP]), cut->registers.values[REGISTER_PC]);
	uint32_t position = key_map_find(&late->positions, key);

	if (!position) {
		if (late->chains.count == MAX_CHAINS)
			forget_chains(late);
		ARRAY_PUSH(&late->chains, (struct late_chain){ 0 });
		position = key_map_add(&late->positions, key, late->chains.count);
	}
	return &late->chains.items[position - 1];
}

/* The call chain may go on beyond its cut by frame pointers. Those callers were measured, so they must agree. */
static bool append(struct callchain *callchain, const struct late_chain *known)
{
	size_t first = callchain->cut.depth - 1;
	size_t measured = callchain->depth - first;

	if (measured >= known->depth || first + known->depth + 1 > COUNT_OF(callchain->addresses) ||
	    memcmp(&callchain->addresses[first + 1], known->addresses + 1, (measured - 1) * sizeof *known->addresses) !=
	            0)
		return false;
	callchain->addresses[callchain->depth++] = LATE_CALLERS;
	for (size_t i = measured; i < known->depth; i++)
		callchain->addresses[callchain->depth++] = known->addresses[i];
	callchain->completeness = STACK_COMPLETE;
	return true;
}

bool late_callers_add(struct late_callers *late, struct maps *maps, pid_t tid, uint64_t time_ns,
                      struct callchain *callchain)
{
	const struct stack_cut *cut = &callchain->cut;

	if (!cut->depth || tid <= 0 || callchain->completeness != STACK_BROKEN)
		return false;
	uint64_t bottom = cut->registers.values[REGISTER_SP];
	struct late_chain *known = chain_for(late, tid, cut);
	const struct mapping *mapping = maps_find(maps, bottom);
	struct callchain chain;

	/* Reading a mapped file could wait for its disk. */
	if (known->tried_ns + known->failures * failure_pause_ns < time_ns &&
	    !(mapping && mapping->kind == MAPPING_FILE)) {
		begin_reading(late, tid, time_ns, bottom);
		known->tried_ns = late->stack.read_ns;
		known->failures += known->failures < MAX_FAILURES;
		if (known->stack_end)
			extend_reading(late, known->stack_end);
		if (unwind_reading(late, maps, *cut, &chain) && is_plausible(late, maps, tid, cut, &chain))
			take_reading(known, &chain);
	}
	if (!is_trusted(known, time_ns) || !append(callchain, known))
		return false;
	late->used_ns = time_ns;
	return true;
}
