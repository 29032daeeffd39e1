#include "events/parse/breakpoint.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"

bool breakpoint_is_on_code(const struct encoding *encoding)
{
	return encoding->code.bp_type == HW_BREAKPOINT_X;
}

static bool parse_number(const char *text, uint64_t *number)
{
	char *end = NULL;

	errno = 0;
	*number = strtoull(text, &end, text_after(text, "0x") ? 16 : 10);
	return isdigit((unsigned char)*text) && !errno && !*end;
}

/* Cuts a number off the end of the text, if it follows `sign`. */
static void cut_number(char *text, char sign, uint64_t *number)
{
	char *last = strrchr(text, sign);

	if (last && parse_number(last + 1, number))
		*last = '\0';
	else
		*number = 0;
}

/* Cuts the kind of access off the end of the text. A name's own colons come in pairs, or follow its module. */
static uint32_t cut_access(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon || colon == text || colon[-1] == ':' || !colon[1] || colon[1 + strspn(colon + 1, "rwxRWX")])
		return HW_BREAKPOINT_RW;
	*colon++ = '\0';
	return (strpbrk(colon, "rR") ? HW_BREAKPOINT_R : 0) | (strpbrk(colon, "wW") ? HW_BREAKPOINT_W : 0) |
	       (strpbrk(colon, "xX") ? HW_BREAKPOINT_X : 0);
}

static void describe(struct encoding *encoding)
{
	const struct event_code *code = &encoding->code;

	snprintf(encoding->description, sizeof encoding->description,
	         "accesses (%s%s%s) to the address 0x%" PRIx64 "; each costs the thread a trap",
	         code->bp_type & HW_BREAKPOINT_R ? "r" : "", code->bp_type & HW_BREAKPOINT_W ? "w" : "",
	         code->bp_type & HW_BREAKPOINT_X ? "x" : "", code->config1);
}

enum encode_result breakpoint_encode(const struct vector *pmus, const char *base, struct encoding *encoding,
                                     struct error *err)
{
	struct event_code *code = &encoding->code;
	char text[EVENT_NAME_SIZE];

	if (!text_after(base, "mem:"))
		return ENCODE_UNKNOWN;
	snprintf(text, sizeof text, "%s", base + strlen("mem:"));
	*code = (struct event_code){ PERF_TYPE_BREAKPOINT, .bp_type = cut_access(text) };
	cut_number(text, '/', &code->config2);
	if (!code->config2 && breakpoint_is_on_code(encoding))
		code->config2 = sizeof(long);
	if (parse_number(text, &code->config1)) {
		code->config2 = code->config2 ? code->config2 : HW_BREAKPOINT_LEN_4;
		describe(encoding);
		return ENCODE_DONE;
	}
	if (!*text || strchr("0123456789+-", *text)) {
		error_usage(err,
		            "cannot encode the event '%s'; write it as mem:0xADDRESS[/LENGTH][:w|rw|x], or with a "
		            "variable's name in place of the address",
		            base);
		return ENCODE_FAILED;
	}
	/* The offset waits in place of the address. One in hexadecimal is part of MODULE+0xOFFSET. */
	code->config1 = 0;
	if (strrchr(text, '+') && !text_after(strrchr(text, '+'), "+0x")) {
		encoding->watches_part = true;
		cut_number(text, '+', &code->config1);
	}
	memcpy(encoding->watched_name, text, sizeof text);
	snprintf(encoding->description, sizeof encoding->description,
	         "accesses to a variable; each costs the thread a trap");
	/* Else the count would include the kernel's zeroing of the variable while it loads the program. */
	encoding->scope = SCOPE_USER;
	return ENCODE_DONE;
}

bool breakpoint_place(struct encoding *encoding, uint64_t address, uint64_t size, struct error *why)
{
	struct event_code *code = &encoding->code;
	bool is_whole = !encoding->watches_part && size && size <= HW_BREAKPOINT_LEN_8 && !(size & (size - 1));

	if (size && !breakpoint_is_on_code(encoding) && (code->config1 >= size || code->config2 > size - code->config1))
		return error_set(why,
		                 "that goes past the end of %s, which has %" PRIu64
		                 " bytes; give a smaller offset or length",
		                 encoding->watched_name, size);
	if (!code->config2 && !is_whole && size)
		return error_set(why,
		                 "%s has %" PRIu64 " bytes, and a breakpoint covers 1, 2, 4 or 8; name a member or an "
		                 "element, or give bytes as in mem:%s+%" PRIu64 "/%d",
		                 encoding->watched_name, size, encoding->watched_name, code->config1,
		                 size - code->config1 < HW_BREAKPOINT_LEN_4 ? HW_BREAKPOINT_LEN_1
		                                                            : HW_BREAKPOINT_LEN_4);
	code->config1 += address;
	code->config2 = code->config2 ? code->config2 : is_whole ? size : HW_BREAKPOINT_LEN_4;
	describe(encoding);
	return true;
}
