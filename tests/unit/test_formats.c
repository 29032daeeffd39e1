/* The report formats, on a table that none of them has heard of. */
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "tests/unit/unit.h"
#include "ui/report/printer.h"

struct delay {
	pid_t tid;
	const char *object;
	struct count ns, faults;
};

COLUMN_READER(read_ns, cell_count(((const struct delay *)row)->ns));
COLUMN_READER(read_faults, cell_count(((const struct delay *)row)->faults));

static struct cell read_stack(const struct table_column *column, const void *row)
{
	struct cell stack = { .kind = CELL_LIST };

	cell_add(&stack, NULL, cell_text("main"));
	cell_add(&stack, NULL, cell_format("%s", "lock"));
	return stack;
}

static const struct column_spec wait_specs[] = {
	{ "type", .constant = "wait" },
	{ "tid", "TID", COLUMN_MEMBER(struct delay, tid), .zero_is_null = true, .width = 4 },
	{ "estimated", .lists_estimates = true, .is_qualifier = true },
	{ "counts", "", read_faults, .unit = UNIT_COUNT, .repeat = REPEAT_PER_EVENT },
	{ "ns", "WALL", read_ns, .unit = UNIT_TIME },
	{ "object", "ON", COLUMN_MEMBER(struct delay, object), .unit = UNIT_TEXT, .width = 9 },
};

static const struct column_spec culprit_specs[] = {
	{ "type", .constant = "culprit" },
	{ "stack", .read = read_stack, .csv_before = "ns" },
	{ "tid", COLUMN_MEMBER(struct delay, tid) },
};

static const struct table tables[] = { { wait_specs, .count = COUNT_OF(wait_specs) },
	                               { culprit_specs, .count = COUNT_OF(culprit_specs) } };
static const struct event_list events = { .count = 1, .events = { { 1, "faults", .scope = SCOPE_BOTH } } };

/* Prints a line of prose, and the row in each of the first `count` tables. */
static void assert_printed(const char *format, size_t count, struct delay row, const char *expected)
{
	struct table_columns columns[COUNT_OF(tables)];
	char *text = NULL;
	size_t size = 0;
	struct printer printer = { format_find(format), .out = open_memstream(&text, &size) };

	for (size_t i = 0; i < count; i++)
		table_columns_make(&columns[i], &tables[i],
		                   (struct table_options){ printer.format->audience, 0, MODE_TOTAL, &events,
		                                           .metrics = &(struct vector){ 0 } });
	printer_start(&printer, columns, count);
	printer_text(&printer, "waits\033");
	for (size_t i = 0; i < count; i++) {
		printer_titles(&printer, &columns[i]);
		printer_row(&printer, &columns[i], &row);
	}
	printer_finish(&printer);
	fclose(printer.out);
	assert_string_equal(text, expected);
	free(text);
}

#define TITLES "waits?\n TID faults    WALL ON\n"
#define HEADER "type,tid,ns,object,faults,estimated\n"

static void exact_values_need_no_code_in_a_format(void **state)
{
	struct delay row = { 7, "lock", count_exact(1.5e6, 0), count_exact(12000, 0) };

	assert_printed("text", 1, row, TITLES "   7  12.0k  1.50ms lock\n");
	assert_printed("csv", 1, row, HEADER "wait,7,1500000,lock,12000,\n");
	assert_printed("json", 1, row,
	               "{\"type\":\"wait\",\"tid\":7,\"estimated\":[],\"counts\":{\"faults\":12000},\"ns\":1500000,"
	               "\"object\":\"lock\"}\n");
}

static void an_unknown_value_is_never_a_number(void **state)
{
	struct delay row = { 0, NULL, { 5, .state = VALUE_DENIED }, { 5, .state = VALUE_NOT_COUNTED } };

	assert_printed("text", 1, row, TITLES "   -      -       - -\n");
	assert_printed("csv", 1, row, HEADER "wait,,,,,\n");
	assert_printed("json", 1, row,
	               "{\"type\":\"wait\",\"tid\":null,\"estimated\":[],\"counts\":{\"faults\":null},\"ns\":null,"
	               "\"object\":null}\n");
}

static void an_estimate_is_marked(void **state)
{
	struct delay row = {
		7, "x", { 20, .state = VALUE_ESTIMATED, .may_be_high = true }, { 3, .state = VALUE_ESTIMATED }
	};

	assert_printed("text", 1, row, TITLES "   7     >3   ~20ns x\n");
	assert_printed("csv", 1, row, HEADER "wait,7,20,x,3,ns\n");
	assert_printed("json", 1, row,
	               "{\"type\":\"wait\",\"tid\":7,\"estimated\":[\"ns\"],\"counts\":{\"faults\":3},\"ns\":20,"
	               "\"object\":\"x\"}\n");
}

static void outside_text_stays_text(void **state)
{
	struct delay row = { 7, " =a,\"b\"\n\033[2J\xff\xc3\xa9", count_exact(0, 0), count_exact(0, 0) };

	assert_printed("text", 1, row, TITLES "   7      0       0  =a,\"b\"??[2J?\xc3\xa9\n");
	assert_printed("csv", 1, row, HEADER "wait,7,0,\"' =a,\"\"b\"\"??[2J?\xc3\xa9\",0,\n");
	assert_printed("json", 1, row,
	               "{\"type\":\"wait\",\"tid\":7,\"estimated\":[],\"counts\":{\"faults\":0},\"ns\":0,"
	               "\"object\":\" =a,\\\"b\\\"??[2J?\xc3\xa9\"}\n");
}

static void csv_has_one_header_for_all_tables(void **state)
{
	struct delay row = { 7, "x", count_exact(1, 0), count_exact(2, 0) };

	assert_printed("csv", 2, row,
	               "type,tid,stack,ns,object,faults,estimated\nwait,7,,1,x,2,\nculprit,7,main lock,,,,\n");
	assert_printed("text", 2, row, TITLES "   7      2     1ns x\n");
}

static void formats_are_listed_by_what_they_can_print(void **state)
{
	char names[256];

	format_names(names, sizeof names, false, false);
	for (const struct format *const *format = format_list; *format; format++) {
		assert_ptr_equal(format_find((*format)->name), *format);
		assert_int_equal(strstr(names, (*format)->name) != NULL,
		                 (*format)->row || (*format)->document == DOCUMENT_TRACE);
	}
	assert_non_null(format_find("JSON"));
	assert_null(format_find("jso"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(exact_values_need_no_code_in_a_format),
		cmocka_unit_test(an_unknown_value_is_never_a_number),
		cmocka_unit_test(an_estimate_is_marked),
		cmocka_unit_test(outside_text_stays_text),
		cmocka_unit_test(csv_has_one_header_for_all_tables),
		cmocka_unit_test(formats_are_listed_by_what_they_can_print),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
