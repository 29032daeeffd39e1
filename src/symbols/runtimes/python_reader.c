#include "src/symbols/runtimes/python_reader.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"

enum {
	MAX_INTERPRETERS = 64,
	MAX_THREADS = 1 << 14,
	ATTEMPTS = 3,
	SNAPSHOT_BYTES = 16 << 10, /* The usual size of a chunk of the stack on which Python keeps its frames. */
	/* Who owns a frame. From OWNER_LOOP on it runs no code of the program's, and is the anchor of a level. */
	OWNER_THREAD = 0,
	OWNER_GENERATOR = 1,
	OWNER_LOOP = 3,
};

/* Listing the threads may not take more than about a hundredth of the time. */
static const uint64_t pause_for_each_thread_ns = 100 * NS_PER_US;

/* One attempt to read a stack. */
struct frame_walk {
	struct python_reader *reader;
	const struct runtime_memory *memory, *frames_memory;
	uint64_t now_ns;
	uint64_t c_frame; /* In 3.11: the `_PyCFrame` of the level that is being read. */
	uint64_t level_base; /* The address of the outermost frame of the innermost level. */
	/* The top of the chunk with the innermost frames, copied at once so that those are of one moment. */
	uint64_t snapshot_start;
	size_t snapshot_bytes;
	const unsigned char *snapshot;
};

void python_reader_free(struct python_reader *reader)
{
	python_code_free(&reader->codes);
	key_map_free(&reader->inner_ids);
	key_map_free(&reader->threads_by_id);
	free(reader->threads.items);
}

/* 0 if it cannot be read. */
static uint64_t read_word(const struct runtime_memory *memory, uint64_t address)
{
	uint64_t word = 0;

	return runtime_memory_read(memory, address, &word, sizeof word) ? word : 0;
}

pid_t python_reader_inner_id(struct python_reader *reader, pid_t tid)
{
	if (!reader->namespace_depth)
		reader->namespace_depth = procfs_namespace_depth(tid) + 1;
	if (reader->namespace_depth == 1)
		return tid;
	pid_t id = (pid_t)key_map_find(&reader->inner_ids, (uint64_t)tid);

	if (!id && (id = procfs_inner_id(tid, reader->namespace_depth - 1)))
		key_map_add(&reader->inner_ids, (uint64_t)tid, (size_t)id);
	return id;
}

static size_t thread_bytes(const struct python_layout *layout)
{
	return max_u64(max_u64(layout->thread_top, layout->thread_id), layout->thread_chunk + 8) + 8;
}

/*
 * A thread has a state in each interpreter that it has entered, and the newer interpreters are listed first. The first
 * state that has ever run code counts.
 */
static void list_threads(struct python_reader *reader, const struct runtime_memory *memory)
{
	const struct python_layout *layout = &reader->layout;
	uint64_t interpreter = read_word(memory, layout->runtime + layout->runtime_interpreters);
	unsigned char state[PYTHON_MOST_THREAD_BYTES];

	key_map_free(&reader->threads_by_id);
	key_map_free(&reader->inner_ids);
	reader->threads.count = 0;
	for (size_t i = 0; interpreter && i < MAX_INTERPRETERS; i++) {
		uint64_t next = read_word(memory, interpreter + layout->interpreter_next);
		uint64_t thread = read_word(memory, interpreter + layout->interpreter_threads);

		for (; thread && reader->threads.count < MAX_THREADS &&
		       runtime_memory_read(memory, thread, state, thread_bytes(layout));
		     thread = runtime_word(state, PYTHON_THREAD_NEXT)) {
			uint64_t id = runtime_word(state, layout->thread_id);

			ARRAY_PUSH(&reader->threads, thread);
			if (id && runtime_word(state, layout->thread_chunk) &&
			    !key_map_find(&reader->threads_by_id, id))
				key_map_add(&reader->threads_by_id, id, reader->threads.count);
		}
		reader->thread_list = interpreter + layout->interpreter_threads;
		reader->lock = layout->minor == 11 ? layout->runtime + layout->lock
		                                   : read_word(memory, interpreter + layout->lock);
		interpreter = next;
	}
	reader->listing_due_ns = clock_now() + reader->threads.count * pause_for_each_thread_ns;
}

void python_reader_locate(struct python_reader *reader, const struct runtime_memory *memory)
{
	if (!reader->lock && clock_now() >= reader->listing_due_ns)
		list_threads(reader, memory);
}

pid_t python_reader_lock_holder(struct python_reader *reader, const struct runtime_memory *memory)
{
	unsigned char lock[PYTHON_LOCK_IS_HELD + sizeof(uint64_t)];

	python_reader_locate(reader, memory);
	if (!reader->lock || !runtime_memory_read(memory, reader->lock, lock, sizeof lock) ||
	    lock[PYTHON_LOCK_IS_HELD] != 1)
		return 0;
	return (pid_t)read_word(memory, runtime_word(lock, PYTHON_LOCK_HOLDER) + reader->layout.thread_id);
}

/* Reads the state of a thread as last listed, and returns its address; 0 if it has none, or that has been freed. */
static uint64_t read_listed_state(struct python_reader *reader, const struct runtime_memory *memory, pid_t tid,
                                  unsigned char *state)
{
	uint64_t id = (uint64_t)python_reader_inner_id(reader, tid);
	size_t number = key_map_find(&reader->threads_by_id, id);
	/* After a fork, early releases of 3.11 leave the parent's id in the oldest state, which is the main thread's.
	 */
	bool takes_oldest = !number && tid == reader->pid && reader->layout.minor == 11;

	number = takes_oldest ? reader->threads.count : number;
	uint64_t address = number ? reader->threads.items[number - 1] : 0;

	return address && runtime_memory_read(memory, address, state, thread_bytes(&reader->layout)) &&
	                       (takes_oldest || runtime_word(state, reader->layout.thread_id) == id)
	               ? address
	               : 0;
}

static bool read_frame(const struct frame_walk *walk, uint64_t address, unsigned char frame[PYTHON_FRAME_BYTES])
{
	uint64_t offset = address - walk->snapshot_start;

	if (offset >= walk->snapshot_bytes || walk->snapshot_bytes - offset < PYTHON_FRAME_BYTES)
		return runtime_memory_read(walk->frames_memory, address, frame, PYTHON_FRAME_BYTES);
	memcpy(frame, walk->snapshot + offset, PYTHON_FRAME_BYTES);
	return true;
}

/*
 * Adds a frame that runs code. False if it is torn. A frame that has returned stays in memory, so each one that calls
 * the next must show that it does: until 3.13, by having saved the top of its stack of values. From 3.14, a frame that
 * has returned has no code.
 */
static bool add_frame(struct frame_walk *walk, const unsigned char *frame, bool calls_next, struct python_stack *stack)
{
	const struct python_layout *layout = &walk->reader->layout;
	/* From 3.14, the lowest bits of a reference are flags. */
	uint64_t object = runtime_word(frame, layout->frame_code) & ~UINT64_C(3);
	struct python_code code = python_code_find(&walk->reader->codes, layout, walk->memory, object, walk->now_ns);
	uint64_t pointer = runtime_word(frame, PYTHON_FRAME_INSTRUCTION);

	/* Until 3.12, a frame that has not begun points before its first instruction. */
	pointer = pointer + PYTHON_INSTRUCTION_BYTES == code.start ? code.start : pointer;
	if (!python_code_holds(code, pointer))
		return false;
	if (code.function->is_hidden)
		return true;
	if (calls_next &&
	    (pointer == code.start || (layout->minor < 14 && (int32_t)runtime_word(frame, PYTHON_FRAME_STACK_TOP) < 0)))
		return false;
	stack->frames[stack->depth++] =
		(struct python_frame){ code, .line = python_code_line(code.function, pointer - code.start) };
	return true;
}

/* A level that is just beginning or ending has no frames. */
static void end_level(struct frame_walk *walk, uint64_t anchor, uint64_t base, struct python_stack *stack)
{
	if (stack->depth && !stack->frames[stack->depth - 1].anchor) {
		stack->frames[stack->depth - 1].anchor = anchor;
		walk->level_base = walk->level_base ? walk->level_base : base;
	}
}

static bool walk_frames(struct frame_walk *walk, uint64_t address, struct python_stack *stack)
{
	const struct python_layout *layout = &walk->reader->layout;
	unsigned char frame[PYTHON_FRAME_BYTES];
	uint64_t last = 0;
	bool calls_next = false;

	stack->depth = 0;
	for (size_t steps = 0; address && stack->depth < MAX_PYTHON_FRAMES; steps++) {
		if (steps > (size_t)3 * MAX_PYTHON_FRAMES || !read_frame(walk, address, frame))
			return false;
		unsigned owner = frame[layout->frame_owner];
		bool is_anchor = layout->minor > 11 && owner >= OWNER_LOOP;

		if (is_anchor)
			end_level(walk, address, last, stack);
		else if (owner > OWNER_GENERATOR || !add_frame(walk, frame, calls_next, stack))
			return false;
		calls_next = !is_anchor && !(layout->minor == 11 && frame[PYTHON_FRAME_IS_ENTRY]);
		if (!is_anchor && !calls_next) {
			end_level(walk, walk->c_frame, address, stack);
			walk->c_frame = read_word(walk->frames_memory, walk->c_frame + layout->c_frame_previous);
		}
		last = address;
		address = runtime_word(frame, layout->frame_previous);
	}
	stack->is_cut = address;
	/* A generator that has yielded has no caller any more. */
	return stack->depth && (stack->is_cut || stack->frames[stack->depth - 1].anchor);
}

/* The address of the innermost frame, from what a thread's state has at `thread_top`. */
static uint64_t innermost_frame(const struct frame_walk *walk, uint64_t top)
{
	const struct python_layout *layout = &walk->reader->layout;

	return layout->minor < 13 ? read_word(walk->frames_memory, top + layout->c_frame_top) : top;
}

static bool read_live(struct python_reader *reader, const struct runtime_memory *memory, uint64_t thread,
                      const unsigned char *state, struct python_stack *stack)
{
	const struct python_layout *layout = &reader->layout;
	unsigned char snapshot[SNAPSHOT_BYTES];
	uint64_t top = runtime_word(state, layout->thread_top);
	uint64_t chunk = runtime_word(state, layout->thread_chunk);
	uint64_t end = runtime_word(state, layout->thread_chunk + sizeof chunk);
	struct frame_walk walk = { reader, memory, memory, clock_now(), top, .snapshot = snapshot };
	uint64_t frame = innermost_frame(&walk, top);

	if (frame - chunk < SNAPSHOT_BYTES - PYTHON_FRAME_BYTES)
		end = frame + PYTHON_FRAME_BYTES;
	walk.snapshot_start = max_u64(chunk, delta_u64(SNAPSHOT_BYTES, end));
	walk.snapshot_bytes = delta_u64(walk.snapshot_start, end);
	if (!frame || !runtime_memory_read(memory, walk.snapshot_start, snapshot, walk.snapshot_bytes))
		return false;
	uint64_t later = innermost_frame(&walk, read_word(memory, thread + layout->thread_top));

	/* If the level had returned to its C caller by then, other frames may have taken the place of the outer ones.
	 */
	return walk_frames(&walk, frame, stack) &&
	       !(later >= chunk && later < walk.level_base && walk.level_base - chunk < SNAPSHOT_BYTES);
}

bool python_reader_read(struct python_reader *reader, const struct runtime_memory *memory, pid_t tid,
                        struct python_stack *stack)
{
	unsigned char state[PYTHON_MOST_THREAD_BYTES];

	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		uint64_t thread = read_listed_state(reader, memory, tid, state);

		if (thread && read_live(reader, memory, thread, state, stack))
			return true;
		/* A thread of a C library gets a new state each time that it calls Python. */
		if (attempt == (thread ? 1 : 0) && clock_now() >= reader->listing_due_ns)
			list_threads(reader, memory);
	}
	return false;
}

bool python_reader_read_copy(struct python_reader *reader, const struct runtime_memory *memory,
                             const struct runtime_memory *copy, uint64_t top, struct python_stack *stack)
{
	struct frame_walk walk = { reader, memory, copy, clock_now(), .c_frame = top };

	return walk_frames(&walk, innermost_frame(&walk, top), stack);
}
