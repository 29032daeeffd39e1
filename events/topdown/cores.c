/* The codes and the formulas are the vendors': doc/topdown.md names the sources. */
#include "events/topdown/cores.h"

#include <stdlib.h>

#include "src/base/alloc.h"

const struct input_type input_types[INPUT_COUNT] = {
	[INPUT_SLOTS] = { "slots", "pipeline slots" },
	[INPUT_CYCLES] = { "cycles", "cycles" },
	[INPUT_RETIRED] = { "retired", "operations that were retired" },
	[INPUT_ISSUED] = { "issued", "operations that were issued, whether they retired or not" },
	[INPUT_BAD] = { "bad", "slots lost to bad speculation" },
	[INPUT_FRONTEND] = { "frontend", "slots that the front end left empty" },
	[INPUT_BACKEND] = { "backend", "slots in which the back end took no operation" },
	[INPUT_STALLED] = { "stalled", "slots in which no operation was issued" },
	[INPUT_RECOVERY] = { "recovery", "cycles of recovery from bad speculation" },
	[INPUT_DROPPED] = { "dropped", "operations that the front end fetched and then dropped" },
	[INPUT_CLEARS] = { "clears", "recoveries from bad speculation" },
	[INPUT_BRANCH_MISSES] = { "branch_misses", "mispredicted branches" },
	[INPUT_ALONE] = { "alone", "reference cycles in which the core's other hardware thread was idle" },
	[INPUT_REFERENCE] = { "reference", "reference cycles" },
	[INPUT_HEAVY] = { "heavy", "slots that retired instructions of several operations" },
	[INPUT_MISPREDICTED] = { "mispredicted", "slots lost to mispredicted branches" },
	[INPUT_LATENCY] = { "latency", "slots of cycles in which the front end delivered nothing" },
	[INPUT_MEMORY] = { "memory", "slots in which the back end waited for memory" },
};

/* clang-format off */
#define FORMULAS(all_slots, ...) (&(const struct core_formulas){ all_slots, { __VA_ARGS__ } })
#define CODES(...) ((const uint64_t[INPUT_COUNT]){ __VA_ARGS__ })

/* Each list of formulas or of sampled events begins with retiring, bad speculation, front end and back end. */

/* Skylake. With SMT, a thread has all of a cycle's slots while it is alone on the core, and otherwise half. */

#define SKYLAKE_CODES [INPUT_CYCLES] = 0x3c, [INPUT_RETIRED] = 0x2c2, [INPUT_ISSUED] = 0x10e, [INPUT_FRONTEND] = 0x19c
#define SKYLAKE_SMT_SLOTS "2 * $cycles * (1 + $alone / $reference)"

static const uint64_t skylake_sampled[SHARE_COUNT] = { 0x2c2, 0xc5, 0x19c, 0x40004a3 };

static const struct core skylake_with_smt = { 4,
	FORMULAS(SKYLAKE_SMT_SLOTS, "$retired", "$issued - $retired + 2 * $recovery", "$frontend",
	         SKYLAKE_SMT_SLOTS " - $frontend - $issued - 2 * $recovery"),
	CODES(SKYLAKE_CODES, [INPUT_RECOVERY] = 0x20010d, [INPUT_ALONE] = 0x23c, [INPUT_REFERENCE] = 0x13c),
	.sampled_codes = skylake_sampled };

static const struct core skylake = { 4,
	FORMULAS("W * $cycles", "$retired", "$issued - $retired + W * $recovery", "$frontend",
	         "W * $cycles - $frontend - $issued - W * $recovery"),
	CODES(SKYLAKE_CODES, [INPUT_RECOVERY] = 0x10d), skylake_sampled, .with_smt = &skylake_with_smt };

/* Intel's P-cores from Ice Lake on. PERF_METRICS rounds each share to a 255th, so the shares' sum is the whole. */

#define METRICS_SLOTS "$retired + $bad + $frontend + $backend"
#define METRICS_CODES [INPUT_SLOTS] = 0x400, [INPUT_RETIRED] = 0x8000, [INPUT_BAD] = 0x8100, \
	[INPUT_FRONTEND] = 0x8200, [INPUT_BACKEND] = 0x8300
#define LEVEL_2_CODES [INPUT_HEAVY] = 0x8400, [INPUT_MISPREDICTED] = 0x8500, [INPUT_LATENCY] = 0x8600, \
	[INPUT_MEMORY] = 0x8700
#define LEVEL_2_FORMULAS [SHARE_MEMORY] = "$memory", [SHARE_CORE] = "$backend - $memory", \
	[SHARE_FETCH_BANDWIDTH] = "$frontend - $latency", [SHARE_MISPREDICTS] = "$mispredicted", \
	[SHARE_HEAVY] = "$heavy", [SHARE_LIGHT] = "$retired - $heavy"
#define GENERAL_CODES [INPUT_SLOTS] = 0x1a4, [INPUT_RETIRED] = 0x2c2, [INPUT_FRONTEND] = 0x19c, [INPUT_BACKEND] = 0x2a4
#define GENERAL_REST "$slots - $retired - $frontend - $backend"
#define SUNNY_COVE_CORRECTIONS [INPUT_DROPPED] = 0x100d, [INPUT_CLEARS] = 0x104010d

static const uint64_t p_core_sampled[SHARE_COUNT] = { 0x2c2, 0xc5, 0x19c, 0x2a4, [SHARE_MEMORY] = 0x10a4 };
static const uint64_t sunny_cove_sampled[SHARE_COUNT] = { 0x2c2, 0xc5, 0x19c, 0x2a4 };

static const struct core sunny_cove_without_metrics = { 5,
	FORMULAS("$slots", "$retired", GENERAL_REST " + $dropped - W * $clears", "$frontend - $dropped",
	         "$backend + W * $clears"),
	CODES(GENERAL_CODES, SUNNY_COVE_CORRECTIONS), .sampled_codes = sunny_cove_sampled };

static const struct core sunny_cove = { 5,
	FORMULAS(METRICS_SLOTS, "$retired", "$bad + $dropped - W * $clears", "$frontend - $dropped",
	         "$backend + W * $clears"),
	CODES(METRICS_CODES, SUNNY_COVE_CORRECTIONS), sunny_cove_sampled,
	.without_metrics = &sunny_cove_without_metrics };

static const struct core golden_cove_without_metrics = { 6,
	FORMULAS("$slots", "$retired", GENERAL_REST " + $dropped", "$frontend - $dropped", "$backend"),
	CODES(GENERAL_CODES, [INPUT_DROPPED] = 0x10ad), .sampled_codes = p_core_sampled };

static const struct core golden_cove = { 6,
	FORMULAS(METRICS_SLOTS, "$retired", "$bad + $dropped", "$frontend - $dropped", "$backend", LEVEL_2_FORMULAS,
	         [SHARE_FETCH_LATENCY] = "$latency - $dropped",
	         [SHARE_MACHINE_CLEARS] = "$bad + $dropped - $mispredicted"),
	CODES(METRICS_CODES, LEVEL_2_CODES, [INPUT_DROPPED] = 0x10ad), p_core_sampled,
	.without_metrics = &golden_cove_without_metrics };

static const struct core lion_cove_without_metrics = { 8,
	FORMULAS("$slots", "$retired", GENERAL_REST, "$frontend", "$backend"), CODES(GENERAL_CODES),
	.sampled_codes = p_core_sampled };

static const struct core lion_cove = { 8,
	FORMULAS(METRICS_SLOTS, "$retired", "$bad", "$frontend", "$backend", LEVEL_2_FORMULAS,
	         [SHARE_FETCH_LATENCY] = "$latency", [SHARE_MACHINE_CLEARS] = "$bad - $mispredicted"),
	CODES(METRICS_CODES, LEVEL_2_CODES), p_core_sampled, .without_metrics = &lion_cove_without_metrics };

/* Intel's E-cores. */

#define E_CORE(slots, bad_formula, bad, retired, frontend, backend) { slots, \
	FORMULAS("W * $cycles", "$retired", bad_formula, "$frontend", "$backend"), \
	CODES([INPUT_CYCLES] = 0x3c, [INPUT_RETIRED] = (retired), [INPUT_BAD] = (bad), [INPUT_FRONTEND] = (frontend), \
	      [INPUT_BACKEND] = (backend)), \
	.sampled_codes = (const uint64_t[SHARE_COUNT]){ retired, 0xc5, frontend, backend } }

static const struct core gracemont = E_CORE(5, "W * $cycles - $retired - $frontend - $backend", 0, 0xc2, 0x71, 0x74);
static const struct core crestmont = E_CORE(6, "$bad", 0x73, 0x72, 0x71, 0x74);
static const struct core skymont = E_CORE(8, "$bad", 0x73, 0x2c2, 0x19c, 0x2a4);

/* Zen. The NMI watchdog leaves five counters, so the slots lost to the core's other thread are taken as the rest. */

static const struct core_formulas zen_formulas = { "W * $cycles",
	{ "$retired", "$issued - $retired", "$frontend", "$backend", "W * $cycles - $issued - $frontend - $backend" } };
static const uint64_t zen_codes[INPUT_COUNT] = { [INPUT_CYCLES] = 0x76, [INPUT_RETIRED] = 0xc1, [INPUT_ISSUED] = 0x7aa,
	[INPUT_FRONTEND] = 0x1000001a0, [INPUT_BACKEND] = 0x100001ea0 };
static const uint64_t zen_sampled[SHARE_COUNT] = { 0xc1, 0xc3, 0x1000001a0, 0x100001ea0, 0x1000060a0 };

static const struct core zen_4 = { 6, &zen_formulas, zen_codes, .sampled_codes = zen_sampled };
static const struct core zen_5 = { 8, &zen_formulas, zen_codes, .sampled_codes = zen_sampled };

/* Neoverse. The slots that recovery from bad speculation takes are counted as stalls, and have to be moved. */

#define NEOVERSE_FORMULAS(busy, recovery, frontend, backend) FORMULAS("W * $cycles", \
	"(" busy ") * $retired / $issued", "(" busy ") * (1 - $retired / $issued) + " recovery, frontend, backend)
#define NEOVERSE_CODES [INPUT_CYCLES] = 0x11, [INPUT_STALLED] = 0x3f, [INPUT_FRONTEND] = 0x3e, [INPUT_BACKEND] = 0x3d, \
	[INPUT_ISSUED] = 0x3b, [INPUT_RETIRED] = 0x3a
#define BUSY "W * $cycles - $stalled"
#define FOUR_CYCLES_A_MISS "4 * W * $branch_misses"
#define N2_FRONTEND "$frontend - W * $branch_misses"
#define N2_BACKEND "$backend - 3 * W * $branch_misses"

static const uint64_t neoverse_codes[INPUT_COUNT] = { NEOVERSE_CODES, [INPUT_BRANCH_MISSES] = 0x10 };
static const uint64_t neoverse_3_codes[INPUT_COUNT] = { NEOVERSE_CODES, [INPUT_RECOVERY] = 0x8162 };
static const uint64_t neoverse_sampled[SHARE_COUNT] = { 0x3a, 0x10, 0x3e, 0x3d };

#define NEOVERSE_3(slots) { slots, NEOVERSE_FORMULAS(BUSY, "W * $recovery", "$frontend - W * $recovery", "$backend"), \
	neoverse_3_codes, .sampled_codes = neoverse_sampled }

/* An erratum: the early N2 counts one stalled slot too many in each cycle. */
static const struct core early_neoverse_n2 = { 5,
	NEOVERSE_FORMULAS(BUSY " + $cycles", FOUR_CYCLES_A_MISS, N2_FRONTEND " - $cycles", N2_BACKEND),
	neoverse_codes, .sampled_codes = neoverse_sampled };
static const struct core neoverse_n2 = { 5, NEOVERSE_FORMULAS(BUSY, FOUR_CYCLES_A_MISS, N2_FRONTEND, N2_BACKEND),
	neoverse_codes, neoverse_sampled, .before_r0p3 = &early_neoverse_n2 };
static const struct core neoverse_v1 = { 8,
	NEOVERSE_FORMULAS(BUSY, FOUR_CYCLES_A_MISS, "$frontend - " FOUR_CYCLES_A_MISS, "$backend"),
	neoverse_codes, .sampled_codes = neoverse_sampled };
static const struct core neoverse_v2 = { 8, NEOVERSE_FORMULAS(BUSY, FOUR_CYCLES_A_MISS, N2_FRONTEND, N2_BACKEND),
	neoverse_codes, .sampled_codes = neoverse_sampled };
static const struct core neoverse_n3 = NEOVERSE_3(5);
static const struct core neoverse_v3 = NEOVERSE_3(10);

static const struct cpu_row rows[] = {
	{ "Intel Skylake to Comet Lake",      VENDOR_INTEL, 6,    "4e 5e 8e 9e a5 a6 55", { &skylake } },
	{ "Intel Ice, Tiger or Rocket Lake",  VENDOR_INTEL, 6,    "7d 7e 6a 6c 8c 8d a7", { &sunny_cove } },
	{ "Intel Sapphire to Granite Rapids", VENDOR_INTEL, 6,    "8f cf ad ae",          { &golden_cove } },
	{ "Intel Alder or Raptor Lake",       VENDOR_INTEL, 6,    "97 9a b7 ba bf",       { &golden_cove, &gracemont } },
	{ "Intel Meteor Lake",                VENDOR_INTEL, 6,    "aa ac b5",             { &golden_cove, &crestmont } },
	{ "Intel Lunar or Panther Lake",      VENDOR_INTEL, 6,    "bd cc d5 e5",          { &lion_cove, &skymont } },
	{ "Intel Arrow Lake",                 VENDOR_INTEL, 6,    "c5 c6",       { &lion_cove, &skymont, &crestmont } },
	{ "Intel Alder Lake-N",               VENDOR_INTEL, 6,    "be",                   { &gracemont } },
	{ "Intel Sierra Forest",              VENDOR_INTEL, 6,    "af",                   { &crestmont } },
	{ "AMD Zen 1 or 2",                   VENDOR_AMD,   0x17, "00-ff",                { NULL } },
	{ "AMD Zen 3",                        VENDOR_AMD,   0x19, "00-0f 20-2f 40-5f",    { NULL } },
	{ "AMD Zen 4",                        VENDOR_AMD,   0x19, "10-1f 60-af",          { &zen_4 } },
	{ "AMD Zen 5",                        VENDOR_AMD,   0x1a, "00-2f 40-4f 60-7f",    { &zen_5 } },
	{ "Neoverse N1",                      VENDOR_ARM,   0x41, "d0c",                  { NULL } },
	{ "Neoverse N2",                      VENDOR_ARM,   0x41, "d49",                  { &neoverse_n2 } },
	{ "Azure Cobalt 100",                 VENDOR_ARM,   0x6d, "d49",                  { &neoverse_n2 } },
	{ "Neoverse N3",                      VENDOR_ARM,   0x41, "d8e",                  { &neoverse_n3 } },
	{ "Neoverse V1",                      VENDOR_ARM,   0x41, "d40",                  { &neoverse_v1 } },
	{ "Neoverse V2",                      VENDOR_ARM,   0x41, "d4f",                  { &neoverse_v2 } },
	{ "Neoverse V3",                      VENDOR_ARM,   0x41, "d84",                  { &neoverse_v3 } },
};
/* clang-format on */

static bool is_listed(const char *models, unsigned model)
{
	for (char *end = NULL; *models; models = end) {
		unsigned long first = strtoul(models, &end, 16);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 16) : first;

		if (first <= model && model <= last)
			return true;
	}
	return false;
}

const struct cpu_row *cores_find(struct cpu_model model)
{
	for (const struct cpu_row *row = rows; row < rows + COUNT_OF(rows); row++)
		if (row->vendor == model.vendor && row->family == model.family && is_listed(row->models, model.model))
			return row;
	return NULL;
}
