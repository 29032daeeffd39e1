/*
 * The HotSpot JVM. Its frames, methods and lines are read from its memory by the files in hotspot/. Where that is not
 * allowed, the names come from a perf map or a jitdump.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/symbols/runtimes/hotspot/hotspot_attach.h"
#include "src/symbols/runtimes/hotspot/hotspot_frames.h"
#include "src/symbols/runtimes/hotspot/hotspot_options.h"
#include "src/symbols/runtimes/runtime_process.h"

#define KEEP_FRAME_POINTERS "+PreserveFramePointer"

static const uint64_t retry_period_ns = NS_PER_SECOND;

struct jvm {
	struct hotspot_memory memory; /* Comes first, so that its operations can cast it to the JVM. */
	struct maps *maps;
	uint64_t library; /* An address in the code of libjvm.so. */
	struct hotspot_code code;
	bool is_open;
	bool has_read_options, keeps_frame_pointers;
	int failure; /* The errno of the last read, or 0 if that worked. */
	uint64_t retry_ns; /* When to try again to open `code`. */
};

static bool is_module(const char *name)
{
	return text_after(name, "libjvm.so");
}

/* Unlike /proc/PID/mem, this call does not touch the memory that the JVM has only reserved. */
static size_t read_memory(struct hotspot_memory *memory, uint64_t address, void *bytes, size_t size)
{
	struct jvm *jvm = (struct jvm *)memory;
	struct iovec ours = { bytes, size };
	struct iovec theirs = { (void *)(uintptr_t)address, size }; /* NOLINT(performance-no-int-to-ptr) */
	ssize_t length = process_vm_readv(jvm->maps->pid, &ours, 1, &theirs, 1, 0);

	jvm->failure = length < 0 ? errno : 0;
	return length > 0 ? (size_t)length : 0;
}

static uint64_t find_variable(struct hotspot_memory *memory, const char *name)
{
	struct jvm *jvm = (struct jvm *)memory;
	struct mapping *mapping = maps_find(jvm->maps, jvm->library);
	struct dso_address code =
		mapping ? maps_resolve_code(jvm->maps, mapping, jvm->library) : (struct dso_address){ 0 };

	if (!code.has_address)
		return 0;
	Elf_Scn *section = elf_file_section(&code.dso->file, ".dynsym");
	Elf_Data *symbols = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Sym symbol;

	for (int i = 0; gelf_getshdr(section, &header) && gelf_getsym(symbols, i, &symbol); i++) {
		const char *found = elf_strptr(code.dso->file.elf, header.sh_link, symbol.st_name);

		if (found && strcmp(found, name) == 0)
			return jvm->library - code.address + symbol.st_value;
	}
	return 0;
}

static void *open_process(struct runtime_process *process, struct mapping *module)
{
	/* The first page of the mapping may begin before the segment of code. */
	uint64_t middle = module->mmap.start + (module->mmap.end - module->mmap.start) / 2;

	return alloc_copy(&(struct jvm){ { read_memory, find_variable }, process->maps, .library = middle },
	                  sizeof(struct jvm));
}

static void close_process(void *state)
{
	hotspot_code_close(&((struct jvm *)state)->code);
	free(state);
}

/* The tables are read only once generated code has run, as the JVM has filled them by then. */
static bool open_code(struct jvm *jvm)
{
	if (!jvm->is_open && clock_now() >= jvm->retry_ns) {
		jvm->is_open = hotspot_code_open(&jvm->code, &jvm->memory);
		jvm->retry_ns = clock_now() + retry_period_ns;
	}
	return jvm->is_open;
}

/* A perf map has "long app.J.run(int)". So has the jitdump of perf's agent, or if that is old, "Lapp/J;run(I)J". */
static bool shorten(const char *listed, struct runtime_name *name)
{
	const char *bracket = strchr(listed, '(');
	const char *space = strchr(listed, ' ');
	const char *start = space ? space + 1 : listed + 1;

	if (!bracket || bracket <= start)
		return false;
	size_t length = (size_t)(bracket - start);
	const char *dot = memrchr(start, space ? '.' : ';', length);

	if (!dot || memchr(start, ' ', length) || memchr(listed, ':', (size_t)(bracket - listed)) ||
	    (space ? listed[strlen(listed) - 1] != ')' : *listed != 'L'))
		return false;
	hotspot_code_join_name(name->function, start, (size_t)(dot - start), dot + 1, (size_t)(bracket - dot - 1));
	return true;
}

static bool keeps_frame_pointers(struct jvm *jvm)
{
	if (!jvm->has_read_options) {
		/* A JVM that has exited is taken to have had the options that a command inherits from pfmtop. */
		const char *inherited = jvm->failure == ESRCH ? getenv("JAVA_TOOL_OPTIONS") : NULL;

		jvm->has_read_options = true;
		jvm->keeps_frame_pointers =
			inherited ? strstr(inherited, KEEP_FRAME_POINTERS) != NULL
				  : hotspot_options_have(jvm->maps->pid, jvm->maps->root_fd, KEEP_FRAME_POINTERS);
	}
	return jvm->keeps_frame_pointers;
}

static enum runtime_step step(void *state, uint64_t address, bool is_innermost, struct unwind_frame *frame,
                              uint64_t *shown)
{
	struct jvm *jvm = state;

	if (open_code(jvm) && hotspot_code_blob(&jvm->code, address))
		return hotspot_frames_step(&jvm->code, address, is_innermost, frame, shown);
	const char *listed = perf_map_find(&jvm->maps->runtimes->perf_map, address);
	struct runtime_name name;

	/* The interpreter and the stubs always keep a frame pointer. In a compiled method it may be an outer frame's.
	 */
	return (listed && !shorten(listed, &name)) || keeps_frame_pointers(jvm) ? RUNTIME_STEP_UNKNOWN
	                                                                        : RUNTIME_STEP_CUT;
}

static size_t find_frames(void *state, uint64_t address, struct runtime_frame frames[MAX_INLINE_DEPTH])
{
	struct jvm *jvm = state;

	return open_code(jvm) ? hotspot_frames_find(&jvm->code, address, frames) : 0;
}

static void explain(const struct runtime_process *process, void *state, bool has_names, struct error *why)
{
	const struct jvm *jvm = state;
	bool is_denied = jvm->failure == EPERM || jvm->failure == EACCES || jvm->failure == ENOSYS;

	if (jvm->is_open && has_names && jvm->code.has_exact_points)
		error_set(why,
		          "the JVM's stubs have no lines, nor have classes that were compiled with -g:none; look at "
		          "their callers");
	else if (jvm->is_open && has_names)
		error_set(why,
		          "the JVM keeps the lines of compiled code only at its calls; start it with pfmtop's --jit");
	else if (jvm->failure == ESRCH)
		error_set(why, "the JVM exited before this code was read; start it with pfmtop's --jit");
	else if (jvm->is_open)
		error_set(why, "the JVM discarded this code before it was read; use a shorter interval");
	else if (has_names)
		error_set(why, "a perf map has no lines, and %s",
		          is_denied
		                  ? "the JVM's memory may not be read; run as root, or start it under pfmtop with --jit"
		                  : "this JVM's memory is not as pfmtop knows it; load perf's agent, libperf-jvmti.so");
	else
		error_set(why, "%s; press J to ask it for its map, or run jcmd %d Compiler.perfmap",
		          process->perf_map.inode ? "the JVM's map lacks this code, which is newer or was discarded"
		          : is_denied             ? "the JVM's memory may not be read"
		                                  : "this JVM's memory is not as pfmtop knows it",
		          process->maps->pid);
}

const struct runtime runtime_jvm = {
	.is_module = is_module,
	.open_process = open_process,
	.close_process = close_process,
	.step = step,
	.find_frames = find_frames,
	.shorten = shorten,
	.explain = explain,
	/* Java 15 and earlier do not know the last option. */
	.start_options = { "JAVA_TOOL_OPTIONS", .options = "-XX:+IgnoreUnrecognizedVMOptions "
	                                                   "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints "
	                                                   "-XX:" KEEP_FRAME_POINTERS " -XX:+DumpPerfMapAtExit" },
	.ask_for_names = hotspot_attach_ask_for_map,
};
