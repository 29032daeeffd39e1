/* Top-down's formulas on counts that others have published with their results, the choice of a CPU, and the verdict. */
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "events/topdown/method.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "tests/unit/unit.h"
#include "ui/table/breakdown.h"

#define INTEL(number) ((struct cpu_model){ VENDOR_INTEL, 6, .model = (number) })
#define AMD(family_number, number) ((struct cpu_model){ VENDOR_AMD, family_number, .model = (number) })
#define ARM(part, r) ((struct cpu_model){ VENDOR_ARM, 0x41, part, .revision = (r) })
#define PERCENTS(...) ((const double[]){ __VA_ARGS__ })

static struct pmu plain[] = { { "cpu", PERF_TYPE_RAW, PMU_CORE } };
static struct pmu hybrid[] = { { "cpu_atom", 10, PMU_CORE },
	                       { "cpu_core", 4, PMU_CORE },
	                       { "cpu_lowpower", 11, PMU_CORE } };

static struct error why;

static bool choose(struct method *method, struct method_machine machine, struct pmu *pmus, size_t count)
{
	struct vector list = { 0 };

	for (size_t i = 0; i < count; i++)
		vector_push(&list, &pmus[i]);
	machine.pmus = &list;
	bool is_known = method_choose(method, machine, &why);

	vector_free(&list);
	return is_known;
}

static struct method method_on(struct method_machine machine, struct pmu *pmus, size_t count)
{
	struct method method;

	assert_true(choose(&method, machine, pmus, count));
	return method;
}

static struct method method_of(struct cpu_model model)
{
	return method_on((struct method_machine){ model, .has_metrics = true }, plain, 1);
}

/*
 * `counts` is like "3c=1000 e:74=5", by raw code, with e: for the E-cores of a hybrid CPU: so the codes are tested
 * too. The first entry for a code holds, and an event without one has counted 0.
 */
static double evaluate(const struct method *method, enum share share, const char *counts)
{
	static struct formula formula;
	struct count operands[EVENT_LIMIT];
	char text[FORMULA_SIZE];
	char *entries = alloc_format(" %s", counts);

	assert_true(method_write_formula(method, share, text));
	assert_true(strlen(text) < FORMULA_SIZE - 1);
	assert_true(formula_parse(&formula, text, &why));
	for (size_t i = 0; i < formula.operand_count; i++) {
		struct method_input input;

		assert_true(method_find_input(method, formula.operands[i].name, &input));
		char *key =
			alloc_format(" %s%llx=", input.kind == CORE_MAIN ? "" : "e:", (unsigned long long)input.code);
		const char *entry = strstr(entries, key);

		operands[i] = count_exact(entry ? strtod(entry + strlen(key), NULL) : 0, 1);
		free(key);
	}
	free(entries);
	struct count result = formula_evaluate(&formula, operands, (struct count){ 0 });

	return count_is_known(result) ? result.number : NAN;
}

static void assert_share(struct method method, enum share share, const char *counts, double expected, double tolerance)
{
	double got = evaluate(&method, share, counts);

	if (!(fabs(got - expected) <= tolerance))
		fail_msg("%s is %.3f, not %.3f", share_types[share].name, got, expected);
}

static void assert_level_1(struct method method, const char *counts, const double *expected, double tolerance)
{
	for (enum share share = 0; share <= SHARE_BACKEND; share++)
		assert_share(method, share, counts, expected[share], tolerance);
}

/* The answers are those that perf printed beside the counts, so the tolerance is its last digit. */

/* lore.kernel.org/r/677c6ec7-2e01-635b-dbfb-fbb9280e5b7c@linux.intel.com */
static void published_skylake(void **state)
{
	assert_level_1(method_of(INTEL(0x5e)),
	               "3c=5364230382 2c2=10194062626 10e=14613100390 10d=608066701 19c=2928793077",
	               PERCENTS(48, 32, 14, 7), 0.5);
}

/* lore.kernel.org/r/d6784858-2a5f-7920-f1ac-d7ec9ed89605@linux.intel.com. Each share had a group of its own. */
static void published_cascade_lake_with_smt(void **state)
{
	struct method method = method_on((struct method_machine){ INTEL(0x55), .has_smt = true }, plain, 1);
	const char *first = "3c=9553472893 23c=49591815 13c=49576109 2c2=22893372651 10e=24180375299 20010d=228406003";
	const char *second = "3c=9538354333 23c=49591815 13c=49576109 19c=10735205084 10e=24207967071 20010d=228798426";

	assert_share(method, SHARE_RETIRING, first, 59.9, 0.05);
	assert_share(method, SHARE_BAD_SPECULATION, first, 4.6, 0.05);
	assert_share(method, SHARE_FRONTEND, second, 28.1, 0.05);
	assert_share(method, SHARE_BACKEND, second, 7.2, 0.05);
}

/* lore.kernel.org/r/aQw6Jje7bSpywGqq@google.com */
static void published_ice_lake(void **state)
{
	assert_level_1(method_of(INTEL(0x6a)),
	               "8000=1185947 8100=729814 8200=3010483 8300=2828029 100d=6352 104010d=9987",
	               PERCENTS(15.3, 8.8, 38.7, 37.1), 0.06);
}

/* lore.kernel.org/r/20220825015458.3252239-1-zhengjun.xing@linux.intel.com. It was not corrected for dropped work. */
static void published_sapphire_rapids_with_level_2(void **state)
{
	struct method method = method_of(INTEL(0x8f));
	const char *counts = "8000=32352607 8100=4456977 8200=25626487 8300=70955316 8400=5834844 8500=3738781 "
			     "8600=16286803 8700=40802069";

	assert_level_1(method, counts, PERCENTS(24.3, 3.3, 19.2, 53.2), 0.05);
	assert_share(method, SHARE_HEAVY, counts, 4.4, 0.05);
	assert_share(method, SHARE_MISPREDICTS, counts, 2.8, 0.05);
	assert_share(method, SHARE_FETCH_LATENCY, counts, 12.2, 0.05);
	assert_share(method, SHARE_MEMORY, counts, 30.6, 0.05);
	assert_share(method, SHARE_LIGHT, counts, 24.3 - 4.4, 0.1);
	assert_share(method, SHARE_MACHINE_CLEARS, counts, 3.3 - 2.8, 0.1);
	assert_share(method, SHARE_FETCH_BANDWIDTH, counts, 19.2 - 12.2, 0.1);
	assert_share(method, SHARE_CORE, counts, 53.2 - 30.6, 0.1);
}

/* lore.kernel.org/r/20251111040417.270945-2-irogers@google.com, which has an answer for each type of core. */
#define ON_P_CORES "8000=2668927977 8100=803623987 8200=1555265776 8300=2792733013 10ad=10790192"
#define ON_E_CORES "e:3c=457917232 e:c2=279769310 e:71=783519226 e:74=879845633"

static void published_alder_lake(void **state)
{
	struct method method = method_on((struct method_machine){ INTEL(0x97), .has_metrics = true }, hybrid, 2);
	const double *on_p = PERCENTS(34.1, 10.4, 19.7, 35.7);
	const double *on_e = PERCENTS(12.2, 15.1, 34.2, 38.4);
	const double p_slots = 7782334296;
	const double e_slots = 5.0 * 457917232;

	assert_level_1(method, ON_P_CORES, on_p, 0.05);
	assert_level_1(method, ON_E_CORES, on_e, 0.05);
	for (enum share share = 0; share <= SHARE_BACKEND; share++)
		assert_share(method, share, ON_P_CORES " " ON_E_CORES,
		             (on_p[share] * p_slots + on_e[share] * e_slots) / (p_slots + e_slots), 0.06);
	assert_true(isnan(evaluate(&method, SHARE_MEMORY, ON_E_CORES)));
}

/* loonatick-src.github.io/posts/vectorized-copy-if-analysis, where the stalls had groups of their own. */
static void published_zen_4(void **state)
{
	struct method method = method_of(AMD(0x19, 0x61));
	const char *counts = "76=30857165236 c1=62341441785 7aa=62366721033";

	assert_share(method, SHARE_RETIRING, counts, 33.7, 0.05);
	assert_share(method, SHARE_BAD_SPECULATION, counts, 0, 0.05);
	assert_share(method, SHARE_FRONTEND, "76=30882682226 1000001a0=120535278946", 65.1, 0.05);
	assert_share(method, SHARE_BACKEND, "76=30840562367 100001ea0=2266091111", 1.2, 0.05);
}

/* From an EPYC 9655. The cycles of the stalls' own groups were not published, which costs a digit. */
static void published_zen_5(void **state)
{
	assert_level_1(method_of(AMD(0x1a, 2)),
	               "76=16835340004 c1=145556518 7aa=152510727 1000001a0=299934689 100001ea0=134229711115",
	               PERCENTS(0.1, 0, 0.2, 99.6), 0.1);
}

/* lore.kernel.org/r/1672745976-2800146-1-git-send-email-renyu.zj@linux.alibaba.com */
static void published_neoverse_n2_with_its_erratum(void **state)
{
	struct method method = method_of(ARM(0xd49, 0));
	const char *counts = "11=4310905590 3f=25009763735 3b=855659327 3a=854335288";

	assert_share(method, SHARE_RETIRING, counts, 4.0, 0.05);
	assert_share(method, SHARE_BAD_SPECULATION, counts, 0, 0.05);
	assert_share(method, SHARE_FRONTEND, "11=4330308058 3e=10207186460", 27.1, 0.05);
	assert_share(method, SHARE_BACKEND, "11=4316583673 3d=14979136808", 69.4, 0.05);
}

/* Worked out by hand from Arm's formulas: 10 mispredicts in 1,000 cycles move 4 points. */
static void neoverse_moves_recovery_from_the_stalls_to_bad_speculation(void **state)
{
	const char *of_8 = "11=1000 3f=4000 3e=1600 3d=2400 3b=5000 3a=4000 10=10";
	const char *of_5 = "11=1000 3f=2500 3e=1000 3d=1500 3b=5000 3a=4000 10=10 8162=40";

	assert_level_1(method_of(ARM(0xd40, 0)), of_8, PERCENTS(40, 14, 16, 30), 1e-9);
	assert_level_1(method_of(ARM(0xd4f, 0)), of_8, PERCENTS(40, 14, 19, 27), 1e-9);
	assert_level_1(method_of(ARM(0xd49, 3)), of_5, PERCENTS(40, 14, 19, 27), 1e-9);
	assert_level_1(method_of(ARM(0xd8e, 0)), of_5, PERCENTS(40, 14, 16, 30), 1e-9);
	assert_level_1(method_of(ARM(0xd84, 0)), "11=1000 3f=5000 3e=2000 3d=3000 3b=5000 3a=4000 8162=40",
	               PERCENTS(40, 14, 16, 30), 1e-9);
}

static void without_perf_metrics_intel_uses_general_counters(void **state)
{
	const char *counts = "1a4=1000 2c2=400 19c=220 2a4=280 100d=20 10ad=20 104010d=4";

	assert_level_1(method_on((struct method_machine){ .model = INTEL(0x6a) }, plain, 1), counts,
	               PERCENTS(40, 10, 20, 30), 1e-9);
	assert_level_1(method_on((struct method_machine){ .model = INTEL(0xcf) }, plain, 1), counts,
	               PERCENTS(40, 12, 20, 28), 1e-9);
}

static void later_e_cores_count_bad_speculation_themselves(void **state)
{
	struct method_machine lunar_lake = { INTEL(0xbd), .has_metrics = true };

	assert_level_1(method_of(INTEL(0xaf)), "3c=100 72=240 73=60 71=120 74=180", PERCENTS(40, 10, 20, 30), 1e-9);
	assert_level_1(method_on(lunar_lake, hybrid, 2), "e:3c=100 e:2c2=320 e:73=80 e:19c=160 e:2a4=240",
	               PERCENTS(40, 10, 20, 30), 1e-9);
}

/* Arrow Lake's three types of core make the longest formulas. */
static void each_formula_of_each_cpu_parses_and_has_no_value_without_counts(void **state)
{
	static const struct cpu_model families[] = { { VENDOR_INTEL, .family = 6 },
		                                     { VENDOR_AMD, .family = 0x19 },
		                                     { VENDOR_AMD, .family = 0x1a },
		                                     { VENDOR_ARM, .family = 0x41 },
		                                     { VENDOR_ARM, .family = 0x6d } };
	char text[FORMULA_SIZE];
	unsigned known = 0;

	for (unsigned i = 0; i < COUNT_OF(families) << 12; i++) {
		struct method_machine machine = { families[i >> 12], .has_metrics = true };
		struct method method;

		machine.model.model = i & 0xfff;
		if (!choose(&method, machine, hybrid, 3) && !choose(&method, machine, hybrid, 2) &&
		    !choose(&method, machine, plain, 1))
			continue;
		known++;
		for (enum share share = 0; share < SHARE_COUNT; share++)
			if (share <= SHARE_BACKEND || method_write_formula(&method, share, text))
				assert_true(isnan(evaluate(&method, share, "")));
	}
	assert_int_equal(known, 34 + 96 + 96 + 5 + 1);
}

static void assert_refused(struct method_machine machine, struct pmu *pmus, size_t count, const char *words)
{
	assert_false(choose(&(struct method){ 0 }, machine, pmus, count));
	if (!strstr(why.message, words))
		fail_msg("'%s' lacks '%s'", why.message, words);
}

static void other_cpus_are_refused_by_name(void **state)
{
	assert_refused((struct method_machine){ .model = INTEL(0x4f) }, plain, 1,
	               "this CPU (Intel family 6, model 79)");
	assert_refused((struct method_machine){ INTEL(0xdd), .has_metrics = true }, plain, 1, "model 221");
	assert_refused((struct method_machine){ .model = AMD(0x1a, 0x50) }, plain, 1, "AMD family 26, model 80");
	assert_refused((struct method_machine){ .model = AMD(0x19, 0x21) }, plain, 1,
	               "(AMD Zen 3) does not count pipeline slots");
	assert_refused((struct method_machine){ .model = ARM(0xd0c, 0) }, plain, 1, "(Neoverse N1) does not count");
	assert_refused((struct method_machine){ .model = ARM(0xd07, 0) }, plain, 1, "Arm implementer 0x41, part 0xd07");
	assert_refused((struct method_machine){ .model = INTEL(0x8f) }, plain, 0, "no PMU");
	/* A VM on a hybrid CPU, and a type of core that the row lacks. */
	assert_refused((struct method_machine){ .model = INTEL(0x97) }, plain, 1, "which type of core the PMU cpu of");
	assert_refused((struct method_machine){ INTEL(0x97), .has_metrics = true }, hybrid, 3, "the PMU cpu_lowpower");
}

static struct breakdown breakdown_with(const double *percents)
{
	struct breakdown breakdown = { 0 };

	for (enum share share = 0; share <= SHARE_BACKEND; share++)
		breakdown.percents[share] = count_exact(percents[share], 1);
	return breakdown;
}

static void assert_verdict(struct breakdown breakdown, enum share bottleneck, const char *sentence)
{
	char text[256] = "";

	assert_int_equal(breakdown_bottleneck(&breakdown), bottleneck);
	breakdown_tell(&breakdown, text, sizeof text);
	assert_string_equal(text, sentence);
}

static void the_verdict_names_the_largest_loss_above_its_threshold(void **state)
{
	struct breakdown breakdown = breakdown_with(PERCENTS(24, 3, 19, 54));

	assert_verdict(breakdown_with(PERCENTS(60, 5, 16, 19)), SHARE_FRONTEND,
	               "Front-end bound: 16% of pipeline slots wait for instructions; 60% do useful work");
	assert_verdict(breakdown_with(PERCENTS(80, 5, 5, 10)), SHARE_RETIRING,
	               "No stall stands out: 80% of pipeline slots do useful work");
	breakdown.percents[SHARE_MEMORY] = count_exact(9, 1);
	breakdown.percents[SHARE_CORE] = count_exact(27, 1);
	breakdown.percents[SHARE_BACKEND].state = VALUE_ESTIMATED;
	breakdown.is_hybrid = breakdown.is_of_user_mode = true;
	assert_verdict(
		breakdown, SHARE_CORE,
		"Back-end bound: ~54% of user-mode slots wait for data or an execution unit, 75% of those on P-cores "
		"for units or earlier results; 24% do useful work");
	breakdown.percents[SHARE_BAD_SPECULATION] = count_unknown(VALUE_DENIED, 1);
	assert_int_equal(breakdown_bottleneck(&breakdown), SHARE_NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(published_skylake),
		cmocka_unit_test(published_cascade_lake_with_smt),
		cmocka_unit_test(published_ice_lake),
		cmocka_unit_test(published_sapphire_rapids_with_level_2),
		cmocka_unit_test(published_alder_lake),
		cmocka_unit_test(published_zen_4),
		cmocka_unit_test(published_zen_5),
		cmocka_unit_test(published_neoverse_n2_with_its_erratum),
		cmocka_unit_test(neoverse_moves_recovery_from_the_stalls_to_bad_speculation),
		cmocka_unit_test(without_perf_metrics_intel_uses_general_counters),
		cmocka_unit_test(later_e_cores_count_bad_speculation_themselves),
		cmocka_unit_test(each_formula_of_each_cpu_parses_and_has_no_value_without_counts),
		cmocka_unit_test(other_cpus_are_refused_by_name),
		cmocka_unit_test(the_verdict_names_the_largest_loss_above_its_threshold),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
