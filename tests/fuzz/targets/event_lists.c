/* What perf prints about events, or a vendor's JSON file of them. */
#include <stdlib.h>

#include "events/parse/vendor/event_json.h"
#include "events/parse/vendor/perf_listing.h"
#include "src/base/alloc.h"
#include "tests/fuzz/fuzz.h"

static const struct pmu pmus[] = { { "cpu", 4, PMU_CORE }, { "uncore_cha_0", 11, PMU_CPUS_ONLY } };

void fuzz_one(const uint8_t *data, size_t size)
{
	struct vector list = { (void *[]){ (void *)&pmus[0], (void *)&pmus[1] }, COUNT_OF(pmus), 0 };
	char *text = fuzz_text(data, size);
	struct vendor_table table = { 0 };
	struct event_json_setup setup = { .core_pmu = "cpu" };
	struct event_code code = { 4, .config = 0x1b7, .config1 = 1 };
	struct error err;

	/* The file serves as its own list of architectural events. */
	event_json_parse(&setup, text, &err);
	setup.table = &table;
	if (!event_json_parse(&setup, text, &err))
		fuzz_require_error(&err);
	perf_listing_parse(&table, text, &list);
	perf_listing_complete(text, &code);
	REQUIRE((uint32_t)code.config == 0x1b7 && (uint32_t)code.config1 == 1);
	VECTOR_EACH (const struct vendor_event, event, &table.events) {
		REQUIRE_OF(event->name, vendor_table_is_name(event->name) && vendor_table_has(&table, event->name));
		fuzz_require_clean(event->pmu);
		fuzz_require_clean(event->terms);
		fuzz_require_clean(event->description);
		fuzz_require_clean(event->refusal);
	}
	event_json_free(&setup);
	vector_free_items(&table.events);
	free(text);
}
