#include "ui/table/findings/finding_log.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/table/findings/finding_rules.h"
#include "ui/table/findings/finding_text.h"

enum {
	MAX_TRACKED = 256, /* Beyond this many, the finding that was last seen longest ago is forgotten. */
	EARLY_RETRIES = 2, /* How often a young finding is described again if its samples were too few. */
};

/* All of these are seconds. */
static const double span_seconds = (double)FINDING_SPAN_NS / NS_PER_SECOND;
static const double reminder_period = 60;
static const double retry_period = 2;
/* The pause that does not end a finding: at first, at most, and at most while the finding stays marginal. */
static const double first_patience = 8, longest_patience = 120, longest_marginal_patience = 6 * 3600;

static const double clearly_worse = 1.2;

/* The latest entry of one finding. */
struct tracked_finding {
	uint64_t key;
	struct logged_finding entry;
	bool is_marginal; /* It has been so in every verdict. */
	bool lacks_place; /* Its summary would name a function if there were more samples. */
	bool is_ripe; /* It has lasted for a whole verdict since it was found. Its first figures are too low. */
	unsigned retries;
	double patience; /* The longest pause after which it goes on as the same entry. */
	double return_time; /* When it came back after a long pause, until it is known whether that starts an entry. */
	double seen_time; /* The end of the last verdict that had it. */
	double described_time, told_time; /* The end of the verdict that was last put into words, and last told. */
};

struct finding_log {
	void (*tell)(void *context, const struct logged_finding *finding);
	void *context;
	struct history own_history;
	const struct history *history;
	uint64_t judged_ns; /* The end of the last interval that was judged; 0 if none since the start or a gap. */
	uint64_t last_id;
	ARRAY(struct tracked_finding) tracked;
};

/* The verdicts on the seconds up to one snapshot. The full one is made only if a sentence is needed. */
struct judgement {
	struct finding_log *log;
	struct snapshot *snapshot;
	const struct verdict *brief;
	struct evidence full_evidence;
	struct verdict full;
};

struct finding_log *finding_log_open(void (*tell)(void *context, const struct logged_finding *finding), void *context)
{
	struct finding_log *log = alloc_zeroed(1, sizeof *log);

	log->tell = tell;
	log->context = context;
	log->history = &log->own_history;
	return log;
}

static void tell(const struct finding_log *log, struct tracked_finding *tracked)
{
	tracked->told_time = tracked->entry.end_time;
	log->tell(log->context, &tracked->entry);
}

/* Like processes that follow each other, as the compilers of a build do, have one finding between them. */
static uint64_t key_of(const struct finding *finding)
{
	return finding->process ? mix_u64(finding->kind, wait_groups_name_key(finding->process->task.name))
	                        : finding->key;
}

static const struct finding *find_in(const struct vector *findings, uint64_t key)
{
	VECTOR_EACH (const struct finding, finding, findings)
		if (finding->key == key && !finding->is_weak)
			return finding;
	return NULL;
}

/* Only the full verdict has the samples, and what the culprits do. */
static const struct finding *in_full(struct judgement *judgement, const struct finding *brief)
{
	if (!judgement->full.evidence) {
		evidence_add_span(&judgement->full_evidence, judgement->log->history, judgement->snapshot,
		                  FINDING_SPAN_NS);
		finding_rules_judge(&judgement->full, &judgement->full_evidence);
	}
	const struct finding *ranked = find_in(&judgement->full.findings, brief->key);

	return ranked ? ranked : find_in(&judgement->full.others, brief->key);
}

/* A verdict still has a task for some seconds after its end, but a user who goes there would not see it run. */
static bool has_ended(const struct snapshot *snapshot, const struct finding *finding)
{
	struct finding_subject subject = finding_subject(finding);
	const struct row *row = snapshot_find(snapshot, subject.key);

	return subject.pid && (!row || row->task.life != ROW_LIVE);
}

/* Makes this verdict the entry's worst. With `needs_place`, does so only if a function is known now. */
static bool describe(struct judgement *judgement, struct tracked_finding *tracked, const struct finding *brief,
                     bool needs_place)
{
	const struct finding *full = in_full(judgement, brief);
	const struct finding *finding = full ? full : brief;
	struct finding_subject subject = finding_subject(finding);
	struct logged_finding *entry = &tracked->entry;

	tracked->described_time = judgement->snapshot->time;
	if (needs_place && !finding->frame)
		return false;
	char *summary = finding_text_summary(finding, full ? &judgement->full_evidence : judgement->brief->evidence);

	tracked->lacks_place = finding->kind == FINDING_CPU_BOUND && !finding->frame;
	if (entry->worst_time == 0 || !has_ended(judgement->snapshot, finding))
		entry->worst_time = judgement->snapshot->time;
	entry->score = fmax(entry->score, brief->score);
	entry->pid = subject.pid;
	entry->tid = subject.tid;
	text_copy_clean(entry->kind, sizeof entry->kind, finding_kind_names[finding->kind]);
	text_copy_clean(entry->name, sizeof entry->name, subject.process_name);
	text_copy_clean(entry->summary, sizeof entry->summary, summary);
	free(summary);
	return true;
}

static double begin_time_of(const struct judgement *judgement)
{
	return judgement->brief->evidence->begin_time;
}

static void begin_entry(struct judgement *judgement, struct tracked_finding *tracked, const struct finding *finding)
{
	double begin_time = tracked->return_time > 0 ? tracked->return_time : begin_time_of(judgement);

	if (tracked->told_time < tracked->entry.end_time)
		tell(judgement->log, tracked);
	*tracked = (struct tracked_finding){
		tracked->key,
		{ ++judgement->log->last_id, .begin_time = begin_time, .end_time = judgement->snapshot->time },
		finding->is_marginal,
		.patience = fmin(fmax(2 * tracked->patience, first_patience), longest_marginal_patience),
	};
	describe(judgement, tracked, finding, false);
	tell(judgement->log, tracked);
}

static void extend_entry(struct judgement *judgement, struct tracked_finding *tracked, const struct finding *finding)
{
	double now = judgement->snapshot->time;
	bool is_due = now - tracked->told_time >= reminder_period;
	bool ripens = !tracked->is_ripe && now - tracked->entry.begin_time >= 2 * span_seconds;
	bool is_worse = finding->score >= (ripens ? 1 : clearly_worse) * tracked->entry.score;
	bool may_retry = tracked->retries < EARLY_RETRIES && now - tracked->described_time >= retry_period;

	tracked->entry.end_time = now;
	tracked->return_time = 0;
	tracked->is_marginal &= finding->is_marginal;
	tracked->is_ripe |= ripens;
	if (is_worse && !has_ended(judgement->snapshot, finding)) {
		is_due |= describe(judgement, tracked, finding, false);
	} else if (tracked->lacks_place && (is_due || may_retry) && judgement->log->history->profiles.steps.count) {
		tracked->retries++;
		is_due |= describe(judgement, tracked, finding, true);
	}
	if (is_due)
		tell(judgement->log, tracked);
}

static struct tracked_finding *find_tracked(const struct finding_log *log, uint64_t key)
{
	for (size_t i = 0; i < log->tracked.count; i++)
		if (log->tracked.items[i].key == key)
			return &log->tracked.items[i];
	return NULL;
}

static void end_entry(const struct finding_log *log, struct tracked_finding *tracked)
{
	if (tracked->return_time > 0)
		tracked->entry.end_time = tracked->seen_time;
	tracked->return_time = 0;
	if (tracked->told_time < tracked->entry.end_time)
		tell(log, tracked);
}

static struct tracked_finding *start_tracking(struct finding_log *log, uint64_t key)
{
	if (log->tracked.count < MAX_TRACKED) {
		ARRAY_PUSH(&log->tracked, (struct tracked_finding){ .key = key });
		return &log->tracked.items[log->tracked.count - 1];
	}
	struct tracked_finding *oldest = log->tracked.items;

	for (size_t i = 1; i < log->tracked.count; i++)
		if (log->tracked.items[i].seen_time < oldest->seen_time)
			oldest = &log->tracked.items[i];
	end_entry(log, oldest);
	*oldest = (struct tracked_finding){ .key = key };
	return oldest;
}

static void take_finding(struct judgement *judgement, const struct finding *finding)
{
	struct tracked_finding *tracked = find_tracked(judgement->log, key_of(finding));
	double now = judgement->snapshot->time;

	/* A finding that is not among the worst few can keep its entry going, but gets no new one. */
	if (finding->is_weak || (!tracked && !finding->rank) || (tracked && tracked->seen_time == now))
		return;
	tracked = tracked ? tracked : start_tracking(judgement->log, key_of(finding));
	double pause =
		(tracked->return_time > 0 ? tracked->return_time : begin_time_of(judgement)) - tracked->entry.end_time;
	bool hovers = tracked->is_marginal && finding->is_marginal && pause <= tracked->patience;
	/* Any trouble is marginal while it is still entering the span of the verdict. */
	bool is_settled = tracked->return_time > 0 && begin_time_of(judgement) - tracked->return_time >= span_seconds;

	if (tracked->entry.id && (pause <= fmin(tracked->patience, longest_patience) || (hovers && is_settled)))
		extend_entry(judgement, tracked, finding);
	else if (hovers)
		tracked->return_time = tracked->return_time > 0 ? tracked->return_time : begin_time_of(judgement);
	else if (finding->rank)
		begin_entry(judgement, tracked, finding);
	else
		return;
	tracked->seen_time = now;
}

static void take_verdict(struct finding_log *log, struct snapshot *snapshot, const struct verdict *brief)
{
	struct judgement judgement = { log, snapshot, .brief = brief };

	log->judged_ns = snapshot->end_ns;
	VECTOR_EACH (const struct finding, finding, &brief->findings)
		take_finding(&judgement, finding);
	VECTOR_EACH (const struct finding, finding, &brief->others)
		take_finding(&judgement, finding);
	for (size_t i = 0; i < log->tracked.count; i++)
		if (snapshot->time - log->tracked.items[i].seen_time >=
		    fmin(log->tracked.items[i].patience, reminder_period))
			end_entry(log, &log->tracked.items[i]);
	finding_free_verdict(&judgement.full);
	evidence_free(&judgement.full_evidence);
}

static void judge(struct finding_log *log, struct snapshot *snapshot, double least_span_ns)
{
	struct evidence evidence = { .is_for_header = true };
	struct verdict verdict = { 0 };

	evidence_add_span(&evidence, log->history, snapshot, FINDING_SPAN_NS);
	if (evidence_ns(&evidence) >= least_span_ns) {
		finding_rules_judge(&verdict, &evidence);
		take_verdict(log, snapshot, &verdict);
	}
	finding_free_verdict(&verdict);
	evidence_free(&evidence);
}

/* `last` is the last snapshot before a gap, or of the run; or NULL. A short run is judged by what little it has. */
static void end_all(struct finding_log *log, struct snapshot *last)
{
	if (last && last->end_ns > log->judged_ns)
		judge(log, last, log->judged_ns ? LEAST_FINDING_SPAN_NS : 0);
	for (size_t i = 0; i < log->tracked.count; i++)
		end_entry(log, &log->tracked.items[i]);
	log->tracked.count = 0;
	log->judged_ns = 0;
}

void finding_log_follow(struct finding_log *log, const struct history *history, const struct verdict *ready)
{
	struct snapshot *settled = history_at(history, 1);
	const struct evidence *evidence = ready ? ready->evidence : NULL;

	log->history = history;
	if (!settled)
		return;
	if (history_gap_seconds(settled, history_at(history, 0)) > 0)
		end_all(log, settled);
	else if (evidence && evidence->is_for_header && evidence->end_ns == settled->end_ns &&
	         evidence_ns(evidence) >= LEAST_FINDING_SPAN_NS)
		take_verdict(log, settled, ready);
	else if (settled->end_ns - log->judged_ns >= 2 * FINDING_PERIOD_NS)
		judge(log, settled, LEAST_FINDING_SPAN_NS);
}

static void take_snapshot(struct finding_log *log, struct snapshot *snapshot)
{
	struct history *history = &log->own_history;
	struct snapshot *newest = history_at(history, 0);

	if (newest && snapshot->end_ns <= newest->end_ns) { /* A replay has gone back. */
		end_all(log, newest);
		history_clear(history);
	}
	history_push(history, snapshot);
	finding_log_follow(log, history, NULL);
	const struct snapshot *needed = history_at(history, GROWTH_INTERVALS);

	if (needed)
		history_forget_before(history,
		                      min_u64(needed->end_ns, delta_u64(FINDING_SPAN_NS * 11 / 10, snapshot->end_ns)));
}

void finding_log_take_update(struct finding_log *log, const struct update *update)
{
	if (update->kind == UPDATE_SNAPSHOT)
		take_snapshot(log, update->snapshot);
	else if (update->kind == UPDATE_PROFILE)
		history_push_profile(&log->own_history, update->profile);
}

void finding_log_flush(struct finding_log *log)
{
	for (size_t i = 0; log && i < log->tracked.count; i++)
		if (log->tracked.items[i].told_time < log->tracked.items[i].entry.end_time)
			tell(log, &log->tracked.items[i]);
}

void finding_log_close(struct finding_log *log)
{
	if (!log)
		return;
	end_all(log, history_at(log->history, 0));
	history_clear(&log->own_history);
	free(log->tracked.items);
	free(log);
}
