/* What libFuzzer, or seeded_driver.c, calls. */
#include <stdlib.h>

#include "events/parse/libpfm.h"
#include "src/base/text.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct error err;

	text_init();
	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true); /* One with hours that are skipped and repeated. */
	REQUIRE_OF(err.message, libpfm_start(&err));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_one(data, size);
	return 0;
}
