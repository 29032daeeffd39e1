/*
 * What a language runtime adds to ELF and DWARF: names, lines and unwind rules that only it knows. Each runtime is a
 * file that defines one `struct runtime`, and is listed in runtime.c. It leaves NULL the operations that it has no use
 * for. The rest of pfmtop calls them through runtime_binary.h and runtime_process.h, on the thread that owns the dso or
 * the maps.
 */
#pragma once

#include <sys/types.h>

#include "src/base/error.h"
#include "src/symbols/elf/line_table.h"
#include "src/symbols/elf/symtab.h"
#include "src/symbols/runtimes/runtime_stack.h"

struct mapping;
struct runtime_process;
struct unwind_frame;

enum runtime_role {
	RUNTIME_CALLED, /* An ordinary function, whose caller's frame is next on the stack. */
	RUNTIME_OUTERMOST, /* A stack begins with it. */
	RUNTIME_CHANGES_STACK, /* Its caller is on another stack, to which its frame pointer still leads. */
	RUNTIME_LEAVES_STACK, /* Its caller is on another stack, and cannot be found. */
};

/* How to find the caller at one address of a binary. */
struct runtime_rule {
	enum runtime_role role;
	uint32_t frame_bytes; /* How far the function has lowered the stack pointer since its entry. */
	bool interrupts; /* A signal handler has put it on the stack, so its caller has made no call. */
};

/* How an attempt to leave a frame of generated code went. Unless it is done, the frame's registers stay. */
enum runtime_step {
	RUNTIME_STEP_UNKNOWN, /* The frame pointer is the best guide. */
	RUNTIME_STEP_DONE,
	RUNTIME_STEP_BEYOND_COPY, /* It needs the stack up to the address that it has put in the frame's `base`. */
	RUNTIME_STEP_CUT, /* The caller cannot be found, and the frame pointer would mislead. */
};

/* A call of a function that is in no binary. The strings belong to whoever made the frame. */
struct runtime_frame {
	const char *function;
	const char *module; /* NULL for "[jit]". */
	const char *file; /* Or NULL. */
	uint32_t line;
	uint64_t identity; /* Tells apart the functions of one name in a module; or 0. */
	const char *remark; /* Why it lacks a name, and the remedy, if that is not for explain() to say; or NULL. */
};

/* A name from a perf map or a jitdump, as the language's programmers would write it. */
struct runtime_name {
	char function[NAME_SIZE];
	char module[256]; /* Empty for "[jit]". */
	uint64_t identity; /* As in `struct runtime_frame`. */
	bool has_false_lines; /* The jitdump's lines for this kind of code are known to be wrong. */
};

/* Options that a runtime reads from an environment variable. */
struct runtime_options {
	const char *variable, *options;
	const char *lesser_options; /* Those for a current folder that may not be written, if they differ. */
};

struct runtime {
	/* For a runtime whose compiler puts a table of its own into each binary. */

	/* NULL if the binary has no such table. Sets the remark if it has one that cannot be read, or not all of it. */
	void *(*open_table)(const struct elf_file *binary, struct error *remark);
	void (*close_table)(void *table);
	void (*list_functions)(const void *table, struct symtab *functions);
	/* Like line_table_find(), but 0 if the table does not cover the address. */
	size_t (*find_lines)(const void *table, uint64_t address, struct source_location locations[MAX_INLINE_DEPTH]);
	bool (*find_rule)(const void *table, uint64_t address, struct runtime_rule *rule);
	/* The role of a function by its name alone, for a binary whose table cannot be read. */
	enum runtime_role (*role_of)(const char *function);
	/* Whether a function for which `is_wanted` is true was inlined anywhere. */
	bool (*has_inlined)(const void *table, bool (*is_wanted)(const char *name, const void *context),
	                    const void *context);

	/* For a runtime that generates or interprets code while it runs. */

	/* Whether the program or library with this file name is the runtime. */
	bool (*is_module)(const char *name);
	/* Makes the runtime's state for a process that has mapped its module. The mapping is valid only for the call.
	 */
	void *(*open_process)(struct runtime_process *process, struct mapping *module);
	void (*close_process)(void *state);
	/*
	 * Steps from a frame of generated code at `address` to its caller. It may replace `*shown`, by which the frame
	 * itself will be named, with a token: see runtime_process_is_token().
	 */
	enum runtime_step (*step)(void *state, uint64_t address, bool is_innermost, struct unwind_frame *frame,
	                          uint64_t *shown);
	/*
	 * Lists the frames at an address of generated code or a token, from the innermost inlined function out. They
	 * are valid until the next call. Returns how many there are: 0 if the runtime does not know.
	 */
	size_t (*find_frames)(void *state, uint64_t address, struct runtime_frame frames[MAX_INLINE_DEPTH]);
	/* False unless the name has the form that this runtime writes to perf maps and jitdumps. */
	bool (*shorten)(const char *listed, struct runtime_name *name);
	/* Says why the process's generated code lacks names or, if it has those, lines; and the remedy. */
	void (*explain)(const struct runtime_process *process, void *state, bool has_names, struct error *why);

	/* For a runtime whose frames are not on the native stack. */

	/*
	 * Begins to read a process's frames for a profile, unless it has begun. `*shared` starts as NULL, is the same
	 * for all processes of the profile, and is passed to end_watch() when sampling ends.
	 */
	void (*watch_process)(void *state, const struct runtime_watch *watch, void **shared);
	void (*end_watch)(void *shared);
	/* Puts tokens for its frames into the call chain, in place of the native frames that run them. */
	enum runtime_outcome (*add_frames)(void *state, const struct runtime_stack *stack);
	/* False if its frames cannot be copied. */
	bool (*describe_frames)(void *state, const struct runtime_memory *memory, struct runtime_frame_list *list);
	/* The id by which the process knows the thread that has the runtime's global lock; or 0. */
	pid_t (*find_lock_holder)(void *state, const struct runtime_memory *memory);

	/* For a runtime that can be told to describe its code. */

	struct runtime_options start_options;
	/* Has a running process write its perf map. It may block. `start_ticks` tells it from a later one. */
	bool (*ask_for_names)(pid_t pid, uint64_t start_ticks, struct error *err);
};

extern const struct runtime runtime_go, runtime_jvm, runtime_node, runtime_python;

enum {
	RUNTIME_COUNT = 4
};

extern const struct runtime *const runtime_all[RUNTIME_COUNT];

/* The first answer of any runtime's role_of() that is not RUNTIME_CALLED. */
enum runtime_role runtime_role_of(const char *function);
/* Calls the ask_for_names() of the one runtime that can be asked, the JVM. */
bool runtime_ask_for_names(pid_t pid, uint64_t start_ticks, struct error *err);
/*
 * Adds each runtime's `start_options` to the environment, before any options that are there already. Call it before
 * any thread starts.
 */
void runtime_prepare_environment(void);
