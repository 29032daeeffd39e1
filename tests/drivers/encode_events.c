/* encode_events: for each event name on standard input that encodes, prints the name, its config and its config1. */
#include <inttypes.h>
#include <stdio.h>

#include "events/parse/encode.h"
#include "events/parse/libpfm.h"
#include "src/base/text.h"

int main(void)
{
	struct vector pmus = { 0 };
	struct encoding encoding;
	struct error err;
	char name[EVENT_NAME_SIZE];

	text_init();
	if (!libpfm_start(&err)) {
		fprintf(stderr, "encode_events: %s\n", err.message);
		return 1;
	}
	sysfs_list_pmus(&pmus);
	while (scanf("%159s", name) == 1)
		if (encode_event(&pmus, name, &encoding, &err))
			printf("%s %#" PRIx64 " %#" PRIx64 "\n", name, encoding.code.config, encoding.code.config1);
	vector_free_items(&pmus);
	return 0;
}
