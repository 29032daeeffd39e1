#include "src/symbols/runtimes/runtime.h"

#include <stdlib.h>

#include "src/base/alloc.h"

const struct runtime *const runtime_all[RUNTIME_COUNT] = { &runtime_go, &runtime_jvm, &runtime_node };

void runtime_prepare_environment(void)
{
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		const struct runtime_options *wanted = &runtime_all[i]->start_options;

		if (!wanted->variable)
			continue;
		const char *own = getenv(wanted->variable);
		char *joined = alloc_format("%s%s%s", wanted->options, own && *own ? " " : "", own ? own : "");

		setenv(wanted->variable, joined, 1);
		free(joined);
	}
}
