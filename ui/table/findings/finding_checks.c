#include "ui/table/findings/finding_checks.h"

#include "src/base/alloc.h"

/* A cause with its remedy: for the shell, for the present on the screen, and for its past. */
struct remedies {
	const char *in_shell, *by_key, *in_past;
};

#define REMEDIES(cause, in_shell, by_key, in_past)                                                                     \
	(&(const struct remedies){ cause in_shell, cause by_key, cause in_past })

static const struct remedies *const no_process =
	REMEDIES("the target had no process, so nothing was measured; ", "choose another target or time",
                 "wait for one to start, or run pfmtop with another target", "go to another time");
static const struct remedies *const only_unjudged =
	REMEDIES("the target has only kernel threads or pfmtop, which are never a finding; ",
                 "pfmtop waits shows what they do", "w shows what they do", "w shows what they did");
static const struct remedies *const only_glances =
	REMEDIES("waits were only glanced at", "; record with pfmtop why --record to have them read closely",
                 "; y reads them closely", " then");
static const struct remedies *const few_readings =
	REMEDIES("some threads have had too few readings", "; measure for longer", " so far", " by then");
static const struct remedies *const no_tick =
	REMEDIES("/proc/stat has not counted a tick", "; measure for longer", " yet", " in this time");
static const struct remedies *const brief_growth =
	REMEDIES("growth takes 2 s to show", "; measure for longer", "", "; go to a later time");
static const struct remedies *const no_rss =
	REMEDIES("rss was not measured", "; pfmtop why -b does", "; add it with e in the tasks", " then");
static const struct remedies *const no_faults =
	REMEDIES("page-faults was not measured", "; pfmtop why -b does", "; add it with e in the tasks", " then");

static const char *choose(const struct remedies *remedies, const struct finding_origin *origin)
{
	return !origin->offers_keys ? remedies->in_shell : origin->can_look ? remedies->by_key : remedies->in_past;
}

static bool is_read_closely(const struct evidence *evidence)
{
	return (double)evidence->close_ns >= evidence_ns(evidence) / 2;
}

static const char *obstacle_to_waits(const struct evidence *evidence, const struct finding_origin *origin)
{
	if (!evidence->has_waits)
		return "the recording has no waits; record again with pfmtop why --record";
	if (evidence->waits.refusal)
		return evidence->waits.refusal;
	if (!is_read_closely(evidence))
		return choose(only_glances, origin);
	return evidence_count_unread(evidence) ? choose(few_readings, origin) : NULL;
}

/* Why the evidence cannot rule this kind out, and the remedy; or NULL. */
static const char *obstacle_to(enum finding_kind kind, const struct evidence *evidence,
                               const struct finding_origin *origin)
{
	switch (kind) {
	case FINDING_DEADLOCK:
	case FINDING_LOCK:
		return evidence->close_ns && evidence_is_of_go(evidence)
		               ? "a goroutine that waits for a mutex or a channel has no thread to read; see Go's own "
		                 "mutex and block profiles"
		               : obstacle_to_waits(evidence, origin);
	case FINDING_DISK:
		return obstacle_to_waits(evidence, origin);
	case FINDING_THROTTLED:
		return evidence->has_quotas  ? NULL
		       : evidence->has_waits ? "no cgroup's cpu.stat could be read; mount /sys/fs/cgroup"
		                             : obstacle_to_waits(evidence, origin);
	case FINDING_STEAL:
		return evidence->steal_share.ns > 0 ? NULL
		       : evidence->has_waits        ? choose(no_tick, origin)
		                                    : obstacle_to_waits(evidence, origin);
	case FINDING_CPU_CONTENTION:
		return evidence->figures & FIGURE_BIT(FIGURE_WAIT_NS) ? NULL
		                                                      : "no thread's WAIT% is known; see pfmtop doctor";
	case FINDING_MEMORY_GROWTH:
		if (!(evidence->figures & (FIGURE_BIT(FIGURE_RSS) | FIGURE_BIT(FIGURE_ANON))))
			return choose(no_rss, origin);
		return (double)(evidence->end_ns - evidence->growth_begin_ns) < LEAST_GROWTH_SPAN_NS
		               ? choose(brief_growth, origin)
		               : NULL;
	case FINDING_FAULTS:
		return evidence->figures & FIGURE_BIT(FIGURE_FAULTS) ? NULL : choose(no_faults, origin);
	default:
		return NULL;
	}
}

static bool has_finding(const struct vector *findings, enum finding_kind kind)
{
	VECTOR_EACH (const struct finding, finding, findings)
		if (finding->kind == kind && !finding->is_weak)
			return true;
	return false;
}

/* In words, the one that has come nearest to a finding of this kind; or NULL. */
static char *describe_suspect(const struct verdict *verdict, enum finding_kind kind)
{
	const struct finding *nearest = NULL;
	char words[FINDING_TEXT_SIZE];

	VECTOR_EACH (const struct finding, finding, &verdict->others)
		if (finding->kind == kind && finding->is_near && (!nearest || finding->score > nearest->score))
			nearest = finding;
	if (!nearest)
		return NULL;
	const char *name = finding_subject(nearest).process_name;

	finding_text_brief(nearest, words);
	return alloc_format("%s%s %s", *name ? name : "a process",
	                    kind == FINDING_SHORT_PROCESSES ? " forks short processes that" : "", words);
}

void finding_checks_make(struct verdict *verdict, const struct finding_origin *origin)
{
	const struct evidence *evidence = verdict->evidence;

	if (!evidence->has_judged_processes && !verdict->findings.count)
		verdict->absence = choose(evidence->has_processes ? only_unjudged : no_process, origin);
	for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
		struct finding_check *check = &verdict->checks[kind];

		check->kind = kind;
		check->obstacle = verdict->absence ? verdict->absence : obstacle_to(kind, evidence, origin);
		if (has_finding(&verdict->findings, kind) || has_finding(&verdict->others, kind))
			check->result = CHECK_FOUND;
		else if (check->obstacle)
			check->result = CHECK_NOT_DONE;
		else if ((check->suspect = describe_suspect(verdict, kind)))
			check->result = CHECK_INCONCLUSIVE;
		else
			check->result = CHECK_RULED_OUT;
	}
}
