#include "src/symbols/runtimes/runtime.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/alloc.h"

const struct runtime *const runtime_all[RUNTIME_COUNT] = { &runtime_go, &runtime_jvm, &runtime_node, &runtime_python };

enum runtime_role runtime_role_of(const char *function)
{
	enum runtime_role role = RUNTIME_CALLED;

	for (size_t i = 0; i < RUNTIME_COUNT && role == RUNTIME_CALLED; i++)
		if (runtime_all[i]->role_of)
			role = runtime_all[i]->role_of(function);
	return role;
}

bool runtime_ask_for_names(pid_t pid, uint64_t start_ticks, struct error *err)
{
	return runtime_jvm.ask_for_names(pid, start_ticks, err);
}

void runtime_prepare_environment(void)
{
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		const struct runtime_options *wanted = &runtime_all[i]->start_options;

		if (!wanted->variable)
			continue;
		const char *own = getenv(wanted->variable);
		bool is_lesser = wanted->lesser_options && access(".", W_OK) < 0;
		char *joined = alloc_format("%s%s%s", is_lesser ? wanted->lesser_options : wanted->options,
		                            own && *own ? " " : "", own ? own : "");

		setenv(wanted->variable, joined, 1);
		free(joined);
	}
}
