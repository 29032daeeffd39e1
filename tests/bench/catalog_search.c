/* How long the catalog takes to answer a key, with all tables loaded. Fails beyond 30 ms. */
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/screen/state/event_browser.h"

enum {
	LIMIT_MS = 30
};

/* Types the text a key at a time, and returns the slowest answer. */
static double type(struct event_browser *browser, const char *text)
{
	char typed[EVENT_NAME_SIZE];
	uint64_t slowest_ns = 0;

	for (int length = 1; length <= (int)strlen(text); length++) {
		uint64_t start_ns = clock_now();

		snprintf(typed, sizeof typed, "%.*s", length, text);
		event_browser_search(browser, typed);
		slowest_ns = max_u64(slowest_ns, clock_now() - start_ns);
	}
	return (double)slowest_ns / NS_PER_MS;
}

int main(void)
{
	static const char *const texts[] = { "minor",
		                             "l2 miss",
		                             "e t a o i n",
		                             "retired branch instructions taken",
		                             "skl::L2_RQSTS:MISS",
		                             "syscalls:sys_enter_read",
		                             "zzzz" };
	static struct event_browser browser;
	struct target target = { 0 };
	struct resolver resolver;
	struct error err;
	bool is_quick = true;

	text_init();
	if (!resolver_init(&resolver, &target, &err))
		return fprintf(stderr, "%s\n", err.message) != 0;
	uint64_t start_ns = clock_now();

	browser.resolver = &resolver;
	event_browser_set_scope(&browser, (struct catalog_scope){ .with_foreign = true });
	while (event_browser_load_some(&browser))
		;
	event_browser_search(&browser, "");
	resolver_try(&resolver, "sched:sched_switch", &err); /* The screen does this between keys. */
	printf("catalog: %zu events loaded in %.0f ms\n", browser.events_searched,
	       (double)(clock_now() - start_ns) / NS_PER_MS);
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		double slowest_ms = type(&browser, texts[i]);

		printf("  slowest key %5.1f ms, %6zu found: %s\n", slowest_ms, browser.rows.count, texts[i]);
		is_quick = is_quick && slowest_ms <= LIMIT_MS;
	}
	event_browser_free(&browser);
	resolver_free(&resolver);
	return !is_quick;
}
