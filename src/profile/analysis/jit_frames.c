#include "src/profile/analysis/jit_frames.h"

#include "src/base/text.h"
#include "src/base/u64.h"

enum {
	MAX_OPEN_FRAMES = 100000 /* In one process. Further frames stay as they are first found. */
};

static const uint64_t update_period_ns = 100 * NS_PER_MS;
/* A runtime that is asked directly does not tell when it replaces code, so its answers are kept only for so long. */
static const uint64_t answer_lifetime_ns = NS_PER_SECOND;

static const struct frame *frame_at(const struct symbolizer *symbolizer, uint32_t frame)
{
	return &symbolizer->tree->profile->frames.items[frame];
}

static bool has_name(const struct symbolizer *symbolizer, uint32_t frame)
{
	return symbolizer->tree->profile->symbols.items[frame_at(symbolizer, frame)->symbol].kind != SYMBOL_UNNAMED;
}

/* Says what a frame lacks, unless its module has a remark on missing names, which matters more. */
static void add_remark(struct symbolizer *symbolizer, struct process_entry *process, uint32_t frame)
{
	const struct profile *profile = symbolizer->tree->profile;
	uint32_t module = profile->symbols.items[frame_at(symbolizer, frame)->symbol].module;
	bool is_named = has_name(symbolizer, frame);
	struct error why;

	if (frame_at(symbolizer, frame)->file || (is_named && *profile->modules.items[module].remark))
		return;
	runtime_process_explain(&process->runtimes, is_named, &why);
	symbolizer_remark(symbolizer, frame, why.message);
}

/* The frame as the perf map and the jitdump now describe the address. Other addresses may share it. */
static uint32_t listed_frame(struct symbolizer *symbolizer, struct process_entry *process, uint64_t address)
{
	struct runtime_frame listed = { 0 };
	struct runtime_name name;

	runtime_process_find_listed(&process->runtimes, address, &name, &listed);
	return symbolizer_runtime_frame(symbolizer, process, &listed, 0);
}

/* Whether the runtime may yet say more about code that has just run. */
static bool is_open(const struct symbolizer *symbolizer, const struct process_entry *process, uint32_t frame)
{
	const struct jitdump *dump = &process->runtimes.jitdump;

	return dump->texts ? !jitdump_is_ahead(dump) : !has_name(symbolizer, frame);
}

static void advance(struct process_entry *process, uint64_t until_ns)
{
	if (jitdump_advance(&process->runtimes.jitdump, until_ns ? until_ns : UINT64_MAX))
		key_map_free(&process->jit.by_address);
}

/* Looks the open frames up again, each as of its own time. */
static void revisit(struct symbolizer *symbolizer, struct process_entry *process)
{
	struct jit_code *jit = &process->jit;
	size_t kept = 0;

	key_map_free(&jit->by_address);
	key_map_free(&jit->open_by_key);
	for (size_t i = 0; i < jit->open.count; i++) {
		struct open_frame open = jit->open.items[i];

		advance(process, open.time_ns);
		uint32_t better = listed_frame(symbolizer, process, open.address);
		bool is_sure = jitdump_is_ahead(&process->runtimes.jitdump);

		/* A newer line of the perf map may be for code that has taken the address since. */
		if (better && (is_sure || !has_name(symbolizer, open.frame) ||
		               frame_at(symbolizer, better)->symbol == frame_at(symbolizer, open.frame)->symbol)) {
			symbolizer->tree->profile->frames.items[open.frame] = *frame_at(symbolizer, better);
			add_remark(symbolizer, process, better);
			open.key = mix_u64(open.address, better);
		}
		if (!is_open(symbolizer, process, open.frame))
			continue;
		jit->open.items[kept++] = open;
		if (!key_map_find(&jit->open_by_key, open.key))
			key_map_add(&jit->open_by_key, open.key, open.frame);
	}
	jit->open.count = kept;
	jit->has_new_names = false;
}

static void update(struct symbolizer *symbolizer, struct process_entry *process)
{
	struct jit_code *jit = &process->jit;
	const struct jitdump *dump = &process->runtimes.jitdump;
	uint64_t now_ns = clock_now();
	bool has_new_names = runtime_process_update(&process->runtimes);

	jit->has_new_names |= has_new_names;
	jit->update_due_ns = now_ns + update_period_ns;
	if (has_new_names || now_ns >= jit->expires_ns) {
		key_map_free(&jit->by_address);
		jit->expires_ns = now_ns + answer_lifetime_ns;
	}
	/* The open frames are older than the next sample, so they must see the new records first. */
	if (dump->size != jit->dump_size)
		revisit(symbolizer, process);
	jit->dump_size = dump->size;
}

/* A copy of a frame for one address alone, which can be changed later. */
static uint32_t open_copy(struct symbolizer *symbolizer, struct process_entry *process, uint64_t address,
                          uint32_t frame)
{
	struct jit_code *jit = &process->jit;
	uint64_t key = mix_u64(address, frame);
	uint32_t copy = key_map_find(&jit->open_by_key, key);

	if (copy || jit->open.count == MAX_OPEN_FRAMES || !call_tree_has_room(symbolizer->tree))
		return copy ? copy : frame;
	copy = call_tree_add_frame(symbolizer->tree, *frame_at(symbolizer, frame));
	ARRAY_PUSH(&jit->open, (struct open_frame){ address, process->sampled_ns, key, copy });
	return key_map_add(&jit->open_by_key, key, copy);
}

static uint32_t look_up(struct symbolizer *symbolizer, struct process_entry *process, uint64_t address)
{
	struct runtime_frame frames[MAX_INLINE_DEPTH];
	size_t count = runtime_process_find_frames(&process->runtimes, address, frames);

	/* A jitdump may have the line that the runtime itself does not give. */
	if (count && !frames->file && jitdump_find(&process->runtimes.jitdump, address).file)
		count = 0;
	uint32_t frame = count ? 0 : listed_frame(symbolizer, process, address);

	for (size_t i = count; i-- > 0 && (frame = symbolizer_runtime_frame(symbolizer, process, &frames[i], frame));)
		continue;
	if (frame && count && frames[0].remark)
		symbolizer_remark(symbolizer, frame, frames[0].remark);
	else if (frame)
		add_remark(symbolizer, process, frame);
	return frame && !count && is_open(symbolizer, process, frame) ? open_copy(symbolizer, process, address, frame)
	                                                              : frame;
}

uint32_t jit_frames_find(struct symbolizer *symbolizer, struct process_entry *process, uint64_t address)
{
	struct jit_code *jit = &process->jit;

	/* Reading the clock for each frame of a deep stack would cost more than all the rest. */
	if (!process->sampled_ns || process->sampled_ns != jit->checked_at_ns) {
		if (clock_now() >= jit->update_due_ns)
			update(symbolizer, process);
		advance(process, process->sampled_ns);
		jit->checked_at_ns = process->sampled_ns;
	}
	uint32_t frame = key_map_find(&jit->by_address, address);

	if (!frame && (frame = look_up(symbolizer, process, address)))
		key_map_add(&jit->by_address, address, frame);
	return frame;
}

void jit_frames_complete(struct symbolizer *symbolizer, struct process_entry *process)
{
	if (process->jit.open.count == 0)
		return;
	update(symbolizer, process);
	if (process->jit.has_new_names)
		revisit(symbolizer, process);
	/* The cause of a missing name may have changed, as when a perf map has turned up that cannot be used. */
	for (size_t i = 0; i < process->jit.open.count; i++) {
		if (!has_name(symbolizer, process->jit.open.items[i].frame)) {
			add_remark(symbolizer, process, process->jit.open.items[i].frame);
			return;
		}
	}
}
