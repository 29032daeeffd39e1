/*
 * list_encodings [FOLDER]: encodes each event name on standard input as a run would, with FOLDER as the event files.
 * Prints a line of tab-separated fields for each: the name; TYPE:CONFIG:CONFIG1 for each type of core, or "refused";
 * the uncore boxes; and the doubt or the error.
 */
#include <inttypes.h>
#include <stdio.h>

#include "events/parse/encode.h"
#include "events/parse/libpfm.h"
#include "src/base/text.h"

static void print_encoding(struct vendor_names *vendor, const char *name)
{
	struct encoding encoding;
	struct error err;

	if (!encode_any_event(vendor, name, ENCODE_FOR_COUNTING, &encoding, &err)) {
		printf("%s\trefused\t\t%s\n", name, err.message);
		return;
	}
	const struct event_code *codes = encoding.core_code_count ? encoding.core_codes : &encoding.code;

	printf("%s\t", name);
	for (size_t i = 0; i == 0 || i < encoding.core_code_count; i++)
		printf("%s%" PRIu32 ":%#" PRIx64 ":%#" PRIx64, i ? " " : "", codes[i].type, codes[i].config,
		       codes[i].config1);
	printf("\t%s\t%s\n", encoding.boxes, encoding.doubt);
}

int main(int argc, char **argv)
{
	struct vector pmus = { 0 };
	struct vendor_names vendor = { &pmus, .folder = argc > 1 ? argv[1] : NULL };
	struct error err;
	char name[EVENT_NAME_SIZE];

	text_init();
	if (!libpfm_start(&err)) {
		fprintf(stderr, "list_encodings: %s\n", err.message);
		return 1;
	}
	sysfs_list_pmus(&pmus);
	while (scanf("%159s", name) == 1)
		print_encoding(&vendor, name);
	vendor_names_free(&vendor);
	vector_free_items(&pmus);
	return 0;
}
