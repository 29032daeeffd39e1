#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/function_name.h"
#include "src/base/range_map.h"
#include "src/base/text.h"
#include "src/symbols/runtimes/demangle.h"
#include "tests/unit/unit.h"

static void a_new_range_replaces_exactly_what_it_covers(void **state)
{
	enum {
		SIZE = 64,
		TURNS = 2000
	};
	static char values[TURNS];
	void *expected[SIZE] = { 0 };
	struct range_map ranges = { 0 };
	uint32_t seed = 1;

	for (size_t turn = 0; turn < TURNS; turn++) {
		seed = seed * 1664525 + 1013904223;
		uint64_t start = (seed >> 8) % SIZE;
		uint64_t end = start + (seed >> 20) % 12;

		range_map_put(&ranges, (struct range){ start, end, &values[turn] });
		for (uint64_t at = 0; at < SIZE; at++) {
			const struct range *found = range_map_find(&ranges, at);

			expected[at] = at >= start && at < end ? &values[turn] : expected[at];
			assert_ptr_equal(found ? found->value : NULL, expected[at]);
		}
	}
	range_map_clear(&ranges);
}

static void a_name_that_doubles_at_each_step_is_cut(void **state)
{
	char mangled[NAME_SIZE] = "_Z1f1AI1BS0_E";
	char name[NAME_SIZE];

	for (const char *step = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *step; step++)
		text_append(mangled, sizeof mangled, "S_IS%c_S%c_E", *step, *step);
	demangle(mangled, name);
	assert_non_null(text_after(name, "f(A<B, B>, A<A<B, B>, A<B, B> >"));
	assert_string_equal(name + strlen(name) - strlen(", ...)"), ", ...)");
}

static void a_name_of_any_length_keeps_its_function(void **state)
{
	static const size_t type_counts[] = { 25, 32, 130, 800 };
	char name[NAME_SIZE];

	for (size_t i = 0; i < COUNT_OF(type_counts); i++) {
		char mangled[32 << 10] = "_ZN3BoxIJ";

		for (size_t type = 0; type < type_counts[i]; type++)
			text_append(mangled, sizeof mangled, "33Quite_a_long_type_name_number_%03zu", type);
		text_append(mangled, sizeof mangled, "EE6crunchEl@plt");
		demangle(mangled, name);
		assert_non_null(text_after(name, "Box<Quite_a_long_type_name_number_000, Quite_a"));
		assert_string_equal(strrchr(name, ','), i ? ", ...>::crunch(long)@plt"
		                                          : ", Quite_a_long_type_name_number_024>::crunch(long)@plt");
	}
}

static void a_name_that_is_nested_too_deeply_stays_mangled(void **state)
{
	enum {
		DEPTH = 120000
	};
	char *mangled = alloc_format("_Z1f%*si", DEPTH, "");
	char name[NAME_SIZE];

	memset(mangled + strlen("_Z1f"), 'P', DEPTH);
	demangle(mangled, name);
	assert_non_null(text_after(name, "_Z1fPPP"));
	free(mangled);
}

static void a_long_name_keeps_its_last_part(void **state)
{
	static const struct {
		const char *name;
		int width;
		const char *brief;
	} cases[] = {
		{ "std::map<int, int>::find(int const&) const", 50, "std::map<int, int>::find(int const&) const" },
		{ "std::map<int, int>::find(int const&) const", 30, "std::map<>::find() const" },
		{ "std::map<int, int>::find(int const&) const", 15, "::find() const" },
		{ "ns::operator<<(std::ostream&, T<int> const&) (inlined)", 30, "ns::operator<<() (inlined)" },
		{ "P<decltype ({parm#1}->x), &A::operator> >::operator()(int)", 30, "P<>::operator()()" },
		{ "(anonymous namespace)::run(std::string, int)", 30, "(anonymous namespace)::run()" },
		{ "<alloc::vec::Vec<T, Global> as Drop>::drop", 35, "<alloc::vec::Vec<> as Drop>::drop" },
		{ "std::sort<std::iterator<long, std::vec", 20, "std::sort<>" },
		{ "java.util.HashMap$Node[] java.util.HashMap.resize()", 30, "java.util.HashMap.resize()" },
		{ "java.util.concurrent.ThreadPoolExecutor$Worker.run", 35, ".ThreadPoolExecutor$Worker.run" },
		{ "example.org/shop/basket.(*Basket).Add", 25, "basket.(*Basket).Add" },
		{ "myproject/app.py", 12, "app.py" },
		{ "parse_everything.constprop.0.isra.0", 20, "parse_everything.constprop.0.isra.0" },
		{ "void com.example.shop.Basket.add(java.lang.String, int)", 15, ".Basket.add()" },
		{ "run(int) [clone .isra.0]", 10, "run() [clone .isra.0]" },
		{ "liblzma.so.5.4.1+0x15ae0", 10, "liblzma.so.5.4.1+0x15ae0" },
		{ "a_plain_name_that_is_too_long", 5, "a_plain_name_that_is_too_long" },
	};
	char brief[NAME_SIZE];

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		function_name_shorten(cases[i].name, cases[i].width, brief, sizeof brief);
		assert_string_equal(brief, cases[i].brief);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_new_range_replaces_exactly_what_it_covers),
		cmocka_unit_test(a_name_that_doubles_at_each_step_is_cut),
		cmocka_unit_test(a_name_of_any_length_keeps_its_function),
		cmocka_unit_test(a_name_that_is_nested_too_deeply_stays_mangled),
		cmocka_unit_test(a_long_name_keeps_its_last_part),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
