/* node, and other programs with the V8 engine: the names that they write to perf maps and jitdumps. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/symbols/runtimes/runtime_process.h"

static bool is_module(const char *name)
{
	return strcmp(name, "node") == 0 || strcmp(name, "nodejs") == 0 || fnmatch("libnode.so*", name, 0) == 0;
}

/* Where a number at the end of the text begins, with the colon before it; NULL if there is none. */
static const char *last_number(const char *text, const char *end)
{
	const char *at = end;

	while (at > text && isdigit((unsigned char)at[-1]))
		at--;
	return at < end && at > text && at[-1] == ':' ? at - 1 : NULL;
}

/* The space between a function's name and its script. Either may hold spaces, as "get size" does. */
static const char *find_separator(const char *text, const char *end)
{
	static const char *const starts[] = { " /", " file://", " node:" };
	const char *first = NULL;

	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		const char *found = strstr(text, starts[i]);

		first = found && (!first || found < first) ? found : first;
	}
	return first && first < end ? first : memrchr(text, ' ', (size_t)(end - text));
}

/*
 * Takes apart a name such as "JS:*parse /srv/app.js:12:15". The sign is that of the compiler, which does not matter to
 * whoever reads a profile: ~ for the interpreter, ^ for the baseline compiler, and + or * for an optimizing one.
 */
static bool shorten(const char *listed, struct runtime_name *name)
{
	static const char *const kinds[] = { "JS:",     "LazyCompile:", "Function:", "InterpretedFunction:",
		                             "Script:", "Eval:" };
	const char *function = NULL;

	for (size_t i = 0; i < COUNT_OF(kinds) && !function; i++)
		function = text_after(listed, kinds[i]);
	const char *column = function ? last_number(function, function + strlen(function)) : NULL;
	const char *line = column ? last_number(function, column) : NULL;
	const char *separator = line ? find_separator(function, line) : NULL;

	if (!separator)
		return false;
	/* For baseline code, V8 writes the offsets of the bytecode as if they were those of the machine code. */
	name->has_false_lines = *function == '^';
	if (function[0] == 'o' &&
	    (function[1] == '+' || function[1] == '*')) /* Compiled to take over a running loop. */
		function++;
	function += strspn(function, "~^+*'");
	const char *script = separator + 1;
	const char *slash = text_after(script, "node:") ? NULL : memrchr(script, '/', (size_t)(line - script));

	script = slash ? slash + 1 : script;
	snprintf(name->module, sizeof name->module, "%.*s", (int)(line - script), script);
	if (*name->module == '[') /* As in "[eval]". Brackets would mark it as code outside the process. */
		*name->module = '\0';
	if (function < separator)
		snprintf(name->function, sizeof name->function, "%.*s", (int)(separator - function), function);
	else
		snprintf(name->function, sizeof name->function, "(anonymous %.*s)", (int)(column - script), script);
	name->identity = text_hash(separator);
	return true;
}

static void explain(const struct runtime_process *process, void *state, bool has_names, struct error *why)
{
	if (process->jitdump.inode && has_names)
		error_set(why, "node gives lines only for optimized code, and holds back the last 2M of its jitdump "
		               "until it exits; profile it to its end");
	else if (process->jitdump.inode)
		error_set(why,
		          "node holds back the last 2M of its jitdump until it exits; start it with pfmtop's --jit, "
		          "or add its --perf-basic-prof");
	else if (has_names)
		error_set(why, "node gives lines only in a jitdump; start it with pfmtop's --jit, in a folder that it "
		               "may write");
	else if (process->perf_map.inode)
		error_set(why, "node has left this code out of its perf map; start it with pfmtop's --jit, or its own "
		               "--perf-basic-prof");
	else
		error_set(why, "node names its generated code only if it was started for that; start it with pfmtop's "
		               "--jit, or its own --perf-basic-prof");
}

const struct runtime runtime_node = {
	.is_module = is_module,
	.shorten = shorten,
	.explain = explain,
	/*
	 * The last option gives each function that is only interpreted an address, and so a name, of its own. With
	 * either of the first two, node opens a log in the current folder, and if it cannot, prints that among its
	 * output.
	 */
	.start_options = { "NODE_OPTIONS", "--perf-basic-prof --perf-prof --interpreted-frames-native-stack",
	                   "--perf-basic-prof-only-functions --interpreted-frames-native-stack" },
};
