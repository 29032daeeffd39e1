/* The names that programmers type, against those that compilers of their languages emit and demanglers print. */
#include "src/base/alloc.h"
#include "src/base/name_match.h"
#include "src/base/string_pool.h"
#include "tests/unit/unit.h"

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"

/* Each list ends at its first NULL. */
struct spellings {
	const char *name;
	const char *right[12], *wrong[8];
};

static void check(const struct spellings *cases, size_t count)
{
	for (const struct spellings *one = cases; one < cases + count; one++) {
		assert_int_equal(name_match_rank(one->name, one->name), NAME_MATCH_EXACT);
		for (const char *const *typed = one->right; *typed; typed++)
			if (!name_match_rank(one->name, *typed))
				fail_msg("%s does not name %s", *typed, one->name);
		for (const char *const *typed = one->wrong; *typed; typed++)
			if (name_match_rank(one->name, *typed))
				fail_msg("%s names %s", *typed, one->name);
	}
}

static void names_of_c(void **state)
{
	static const struct spellings cases[] = {
		{ "parse.constprop.0.isra.0",
		  .right = { "parse", "parse()", "parse.constprop", "parse.constprop.0" },
		  { "pars", "isra", "0", "parse.isra.0", "parse.constprop.1" } },
		{ "parse",
		  .right = { "parse(const char *text)", "static int *parse(void)", "parse@plt", "parse@@LIB_1.2",
		             "parse (inlined)" },
		  { "parse.isra.0", "Parse", "x::parse", "", "::" } },
		{ "parse.llvm.1234567", .right = { "parse" } },
		{ "liblzma.so.5.4.1+0x15ae0", .right = { NULL }, { "so", "liblzma" } },
	};

	check(cases, COUNT_OF(cases));
}

static void names_of_cxx(void **state)
{
	static const struct spellings cases[] = {
		{ "shop::Basket<int, std::allocator<int> >::add(" STRING " const&, unsigned long) const",
		  { "add", "Basket::add", "::shop::Basket::add", "Basket<int>::add", "shop::Basket<>::add() const",
		    "Basket<int,std::allocator<int>>::add", "add(const std::string &, size_t)",
		    "void Basket<int>::add(const string &name, std::size_t count) const", "::add()" },
		  { "shop::add", "Basket<long>::add", "add(std::string, size_t)", "add(const std::string &)",
		    "add(void)", "add(const std::string &, unsigned)", "Basket" } },
		{ "shop::label[abi:cxx11](char const*) [clone .isra.0]",
		  .right = { "label", "shop::label(const char *)", "shop::label[abi:cxx11]", "label.isra.0",
		             "label() [clone .isra.0]" },
		  { "label(char *)", "label(const char *) const", "label.part.0" } },
		{ "shop::(anonymous namespace)::run(int)",
		  .right = { "run", "shop::run", "void (anonymous namespace)::run(const int n)" },
		  { "run(long)" } },
		{ "twice<long>(long)",
		  .right = { "twice", "twice<long>", "twice<int64_t>(long int)", "long twice<long>(long)" },
		  { "twice<int>" } },
		{ "Vec::operator<(Vec const&) const",
		  .right = { "operator<", "Vec::operator <", "bool operator<(const Vec &)" },
		  { "operator<<", "operator" } },
		{ "operator<< <int>(std::ostream&, Box<int> const&)",
		  .right = { "operator<<", "operator<< <int>", "operator<<(ostream &, const Box<int> &)" },
		  { "operator<" } },
		{ "Vec::operator[](unsigned int)",
		  .right = { "Vec::operator[]", "operator[](unsigned)" },
		  { "operator()" } },
		{ "operator new(unsigned long)",
		  .right = { "operator new", "void *operator new(size_t)" },
		  { "operator new[]", "new" } },
		{ "Vec::operator bool() const", .right = { "Vec::operator bool" }, { "bool" } },
		{ "Vec::~Vec()", .right = { "~Vec", "Vec::~Vec" }, { "Vec", "Vec::Vec" } },
		{ "sort(int) const::{lambda(int, int)#2}::operator()(int, int) const",
		  .right = { "sort::{lambda(int,int)#2}::operator()", "operator()" },
		  { "sort", "{lambda(int, int)#1}::operator()" } },
		{ STRING "::append(char const*)",
		  .right = { "std::string::append", "std::basic_string::append", "string::append" } },
		{ "each(void (*)(int), int)",
		  .right = { "each(void (*)(int), int)", "each(void(*)(int),int)" },
		  { "each(void (*)(long), int)" } },
		{ "std::sort<std::iterator<long, std::vec", .right = { "std::sort" } },
	};

	check(cases, COUNT_OF(cases));
}

static void names_of_rust(void **state)
{
	static const struct spellings cases[] = {
		{ "<shop::cart::Basket as core::fmt::Display>::fmt",
		  .right = { "fmt", "Basket::fmt", "cart::Basket::fmt", "shop::Basket::fmt", "crate::cart::Basket::fmt",
		             "Display::fmt", "std::fmt::Display::fmt", "<Basket as Display>::fmt",
		             "<Basket as fmt::Display>::fmt" },
		  { "Debug::fmt", "<Basket as Debug>::fmt", "<Cart as Display>::fmt", "Display", "cart::fmt" } },
		{ "shop::price::<impl shop::Total for alloc::vec::Vec<T>>::total",
		  .right = { "Vec::total", "Total::total", "<Vec<u8> as Total>::total", "price::total",
		             "::Total for alloc::vec::Vec<>>::total" },
		  { "<Vec as Sum>::total" } },
		{ "<shop::Stack<u8>>::push",
		  .right = { "Stack::push", "shop::Stack<u8>::push", "Stack::<u8>::push" },
		  { "Stack<i8>::push" } },
		{ "alloc::vec::Vec<T,A>::push",
		  .right = { "Vec::push", "std::vec::Vec<i32>::push" },
		  { "crate::vec::Vec::push" } },
		{ "shop::largest::<i32>",
		  .right = { "largest", "largest::<i32>", "largest<i32>", "crate::largest" },
		  { "largest::<u8>" } },
		{ "shop::largest", .right = { "largest::<i32>", "shop::largest::h0123456789abcdef", "fn largest()" } },
		{ "shop::main::{closure#0}",
		  .right = { "main::{{closure}}", "main::{closure#0}" },
		  { "main", "main::{closure#1}" } },
		{ "core::str::<impl str>::trim", .right = { "str::trim" } },
		{ "<[u8] as shop::Total>::total", .right = { "<[u8] as Total>::total", "Total::total" } },
	};

	check(cases, COUNT_OF(cases));
}

static void names_of_go_and_java(void **state)
{
	static const struct spellings cases[] = {
		{ "net/http.(*Server).Serve",
		  .right = { "Serve", "Server.Serve", "(*Server).Serve", "http.Server.Serve", "http.(*Server).Serve",
		             "(*net/http.Server).Serve", "func (s *Server) Serve(l net.Listener)" },
		  { "http.Serve", "Server", "rpc.Server.Serve" } },
		{ "gopkg.in/yaml%2ev2.Unmarshal",
		  .right = { "yaml.Unmarshal", "gopkg.in/yaml.v2.Unmarshal" },
		  { "json.Unmarshal" } },
		{ "example.com/go-shop/v3.Sum", .right = { "go-shop.Sum", "example.com/go-shop/v3.Sum()" } },
		{ "main.Map[go.shape.int_0,go.shape.string_1]",
		  .right = { "Map", "main.Map[...]", "Map[int, string]" },
		  { "Map[string,int]" } },
		{ "main.(*List[...]).Push", .right = { "List.Push", "(*List[int]).Push", "List[T].Push" } },
		{ "main.serve.func1", .right = { "serve.func1" }, { "serve" } },
		{ "main.part", .right = { "part" }, { "main" } },
		{ "runtime.goexit.abi0", .right = { "runtime.goexit" } },
		{ "void com.example.Basket.add(java.lang.String, int)",
		  .right = { "Basket.add", ".Basket.add()", "add(String, int)" },
		  { "add(int)" } },
	};

	check(cases, COUNT_OF(cases));
}

static void the_function_that_a_programmer_would_mean_ranks_first(void **state)
{
	static const char *const cases[][3] = {
		{ "tick", "tick()", "Sim::tick()" },
		{ "parse", "parse", "parse.isra.0" },
		{ "run", "run(int)", "(anonymous namespace)::run(int)" },
		{ "run", "main.run", "runtime.(*timer).run" },
		{ "size()", "Box::size()", "Box::size(int)" },
		{ "size()", "Box::size()", "Box::size() const" },
		{ "B::f", "B::f()", "non-virtual thunk to B::f()" },
		{ "Basket::len", "shop::Basket::len", "<shop::Basket as shop::Sized>::len" },
		{ "T.M", "main.T.M", "main.(*T).M" },
		{ "(*T).M", "main.(*T).M", "main.T.M" },
		{ "shop::sum", "shop::sum", "shop::inner::sum" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_true(name_match_rank(cases[i][2], cases[i][0]) > 0);
		assert_true(name_match_rank(cases[i][1], cases[i][0]) > name_match_rank(cases[i][2], cases[i][0]));
	}
	assert_int_equal(name_match_rank("f(int)", "f"), name_match_rank("f(long) const", "f"));
	assert_int_equal(name_match_rank("main.A.M", "M"), name_match_rank("main.(*B).M", "M"));
	assert_int_equal(name_match_rank("s::A::new", "new"), name_match_rank("<s::B as s::Make>::new", "new"));
}

static void the_word_is_in_every_mangled_name(void **state)
{
	static const char *const cases[][2] = {
		{ "int shop::Box<a::b>::get(std::string)", "get" },
		{ "Vec::~Vec", "Vec" },
		{ "Vec::operator<<", "" },
		{ "net/http.(*Server).Serve", "Serve" },
		{ "parse.isra.0", "parse" },
		{ "main::{{closure}}", "" },
		{ "memcpy@GLIBC_2.2.5", "memcpy" },
	};
	char word[NAME_SIZE];

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		name_match_word(cases[i][0], word, sizeof word);
		assert_string_equal(word, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_of_c),
		cmocka_unit_test(names_of_cxx),
		cmocka_unit_test(names_of_rust),
		cmocka_unit_test(names_of_go_and_java),
		cmocka_unit_test(the_function_that_a_programmer_would_mean_ranks_first),
		cmocka_unit_test(the_word_is_in_every_mangled_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
