#include "src/store/schema.h"

static const char *const target_kinds[] = { "all", "processes", "threads", "user", "cgroup", "command", "cpus" };
static const char *const endings[] = { "target", "limit", "request" };
static const char *const roles[] = { "asked for", "of a set", "for a metric" };
static const char *const scopes[] = { NULL, "user", "kernel", "user+kernel" };
static const char *const usages[FIGURE_COUNT] = { "",          "cpu",          "wait",         "timeslices",
	                                          "faults",    "minor faults", "major faults", "switches",
	                                          "migrations" };
static const char *const row_kinds[] = {
	"process", "thread", "unattributed threads", "unattributed processes", "exited earlier", "cpu", "all cpus"
};
static const char *const entry_kinds[ENTRY_KIND_COUNT] = { "notice", "refusal",     "profile",
	                                                   "code",   "call totals", "calls" };
static const char *const symbol_kinds[] = { "function", "inlined", "unnamed", "gap", "thread", "datum" };
static const char *const shelves[SHELF_COUNT] = { "slowest", "latest", "floors" };

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are members. */
#define FOCUS_FIELDS(task) \
	FIELD("focus", task.serial), CHOICE("focus_kind", task.kind, row_kinds), FIELD("focus_pid", task.pid), \
	FIELD("focus_tid", task.tid), FIELD("focus_name", task.name)
#define AMOUNT_FIELDS(name, prefix, amount) \
	FIELD(name, amount.number), FIELD(prefix "quality", amount.quality), FIELD(prefix "coverage", amount.coverage)
#define AMOUNTS_FIELDS(amounts) \
	FIELD("wall_ns", amounts[AMOUNT_WALL]), FIELD("cpu_ns", amounts[AMOUNT_CPU]), \
	{ "counts", FIELD_LIST, offsetof(ROW, amounts[AMOUNT_FIRST_EVENT]), EVENT_LIMIT * sizeof(uint64_t), NULL, 0 }
#define CALL_FIELDS \
	FIELD("time", call.time), FIELD("pid", call.pid), FIELD("tid", call.tid), FIELD("n", call.ordinal), \
	FIELD("depth", call.depth), FIELD("tail_call", call.is_partial), \
	FIELD("changed_thread", call.changed_thread), AMOUNTS_FIELDS(call.amounts)
/* NOLINTEND(bugprone-macro-parentheses) */
#define FIELDS(...) (const struct sql_column[]){ __VA_ARGS__, { 0 } }

#define ROW struct run_row
const struct sql_table schema_run = { "run", "id", true, FIELDS(
	FIELD("id", id), FIELD("version", run.origin.version), FIELD("host", run.origin.host),
	FIELD("kernel", run.origin.kernel), FIELD("time", run.origin.time), FIELD("target", run.origin.target),
	CHOICE("target_kind", run.target_kind, target_kinds), CHOICE("first_view", run.view, run_view_names),
	FIELD("on_screen", run.on_screen), FIELD("interval_ns", run.interval_ns), FIELD("limits", run.limits),
	FIELD("sort", run.sort), FIELD("threads", run.threads), FIELD("hide_idle", run.hide_idle),
	FIELD("reversed", run.reversed), FIELD("profile_by", run.by), FIELD("profile_function", run.function),
	FIELD("recent", run.recent), FIELD("by_total", run.by_total), FIELD("inlined", run.credits_inlined)) };

#undef ROW
#define ROW struct ending_row
const struct sql_table schema_ending = { "ending", "id", true, FIELDS(
	FIELD("id", id), FIELD("intervals", intervals), FIELD("entries", entries),
	CHOICE("ended_by", outcome.ending, endings), FIELD("exit_status", outcome.exit_status),
	FIELD("threads", outcome.threads), FIELD("threads_counted", outcome.threads_counted),
	FIELD("threads_spared", outcome.cost.spared), FIELD("own_cpu_ns", outcome.own_cpu_ns),
	FIELD("target_cpu_ns", outcome.cost.cpu_ns), FIELD("worst_slowdown", outcome.cost.worst_share)) };

#undef ROW
#define ROW struct metric_row
const struct sql_table schema_metrics = { "metrics", "id", true, FIELDS(
	FIELD("id", id), FIELD("name", definition.name), FIELD("title", definition.title),
	FIELD("help", definition.help), FIELD("formula", definition.formula), FIELD("event_ids", definition.event_ids))
	};

#undef ROW
#define ROW struct event_row
const struct sql_table schema_events = { "events", "list, slot", true, FIELDS(
	FIELD("list", list), FIELD("slot", slot), FIELD("id", event.id), FIELD("name", event.name),
	FIELD("title", event.title), FIELD("description", event.description), FIELD("unit", event.unit),
	FIELD("scale", event.scale), CHOICE("scope", event.scope, scopes),
	CHOICE("asked_scope", event.asked_scope, scopes), FIELD("via_perf", event.via_perf),
	FIELD("is_clock", event.is_clock), CHOICE("role", event.role, roles),
	CHOICE("accounted_as", event.figure, usages), FIELD("type", event.code.type), FIELD("config", event.code.config),
	FIELD("config1", event.code.config1), FIELD("config2", event.code.config2),
	FIELD("uses_core_counter", event.uses_core_counter), FIELD("misses_some_cores", event.misses_some_cores),
	FIELD("counter_group", event.group), FIELD("copy_of", event.copy_of),
	FIELD("counted_since_ns", counted_since_ns)) };

#undef ROW
#define ROW struct interval_row
const struct sql_table schema_intervals = { "intervals", "id", true, FIELDS(
	FIELD("id", id), FIELD("time", snapshot.time), FIELD("begin_ns", snapshot.begin_ns),
	FIELD("end_ns", snapshot.end_ns), FIELD("list", list), FIELD("whole", whole), FIELD("entries", entries),
	FIELD("metrics", metrics),
	FIELD("threads", snapshot.threads), FIELD("threads_counted", snapshot.threads_counted),
	FIELD("threads_spared", snapshot.overhead.spared), FIELD("own_cpu_ns", snapshot.own_cpu_ns),
	FIELD("target_cpu_ns", snapshot.overhead.cpu_ns), FIELD("worst_slowdown", snapshot.overhead.worst_share),
	FIELD("load", snapshot.machine.load), FIELD("busy_share", snapshot.machine.busy_share),
	FIELD("memory_used_bytes", snapshot.machine.memory_used_bytes),
	FIELD("memory_bytes", snapshot.machine.memory_bytes), FIELD("cpus", snapshot.machine.cpus),
	FIELD("details", details)) };

#undef ROW
#define ROW struct task_row
const struct sql_table schema_tasks = { "tasks", "task, interval", true, FIELDS(
	FIELD("task", task.serial), FIELD("interval", interval), FIELD("process", process),
	CHOICE("kind", task.kind, row_kinds), FIELD("pid", task.pid), FIELD("tid", task.tid), FIELD("name", task.name),
	FIELD("start_ticks", task.start_ticks), FIELD("since_ns", task.since_ns), FIELD("uid", uid),
	FIELD("user", user), FIELD("command_line", command_line), FIELD("cgroup", cgroup)) };

#undef ROW
#define ROW struct state_row
const struct sql_table schema_states = { "states", "interval, task", false, FIELDS(
	FIELD("interval", interval), FIELD("task", task), FIELD("described", is_described), FIELD("life", life),
	FIELD("state", state), FIELD("processor", processor), FIELD("offline", offline), FIELD("spared", is_spared),
	FIELD("refusal", refusal), FIELD("until_ns", until_ns), FIELD("unsplit_ns", unsplit_ns),
	FIELD("threads", threads), FIELD("threads_counted", threads_counted), FIELD("resident_bytes", resident_bytes))
	};

#undef ROW
#define ROW struct count_row
const struct sql_table schema_counts = { "counts", "interval, task, slot", false, FIELDS(
	FIELD("interval", interval), FIELD("task", task), FIELD("slot", slot), AMOUNT_FIELDS("count", "", amount)) };

const struct sql_table schema_totals = { "totals", "interval, task, slot", false, FIELDS(
	FIELD("interval", interval), FIELD("task", task), FIELD("slot", slot), AMOUNT_FIELDS("total", "", amount)) };

#undef ROW
#define ROW struct times_row
const struct sql_table schema_times = { "times", "interval, task, slot", false, FIELDS(
	FIELD("interval", interval), FIELD("task", task), FIELD("slot", slot), FIELD("counted_ns", counted_ns),
	FIELD("missed_ns", missed_ns), FIELD("turnless_ns", turnless_ns)) };

#undef ROW
#define ROW struct entry_row
const struct sql_table schema_entries = { "entries", "id", true, FIELDS(
	FIELD("id", id), FIELD("interval", interval), FIELD("ns", ns), CHOICE("kind", kind, entry_kinds),
	FIELD("request", request), FIELD("symbol", symbol), FIELD("message", message), FIELD("details", details)) };

#undef ROW
#define ROW struct sampling_row
const struct sql_table schema_profiles = { "profiles", "id", true, FIELDS(
	FIELD("id", sampling.id), FIELD("list", list), FIELD("frequency", sampling.frequency),
	FIELD("period", sampling.period), CHOICE("stacks", sampling.stacks, sampling_stack_names),
	CHOICE("on_full", sampling.on_full, sampling_on_full_names), FIELD("buffer_bytes", sampling.buffer_bytes),
	FIELD("entries", sampling.entries), FIELD("with_data", sampling.with_data), FIELD("off_cpu", sampling.off_cpu),
	FOCUS_FIELDS(sampling.focus)) };

#undef ROW
#define ROW struct profile_row
const struct sql_table schema_profile_steps = { "profile_steps", "entry", false, FIELDS(
	FIELD("entry", entry), FIELD("time", profile.time), FIELD("samples", profile.samples),
	FIELD("judged_stacks", profile.unwound_stacks), FIELD("whole_stacks", profile.complete_stacks),
	FIELD("shortened_stacks", profile.shortened_stacks), FIELD("has_levels", profile.has_levels),
	FIELD("running", profile.status.is_running), FIELD("begin_ns", profile.status.begin_ns),
	FIELD("end_ns", profile.status.end_ns), FIELD("lost", profile.status.counts.lost),
	FIELD("dropped", profile.status.dropped), FIELD("skipped", profile.status.counts.skipped),
	FIELD("throttled", profile.status.counts.throttled),
	FIELD("notifications", profile.status.counts.notifications), FIELD("restarts", profile.status.counts.restarts),
	FIELD("overshoot", profile.status.counts.overshoot),
	FIELD("smallest_batch", profile.status.counts.smallest_batch),
	FIELD("largest_batch", profile.status.counts.largest_batch),
	FIELD("stopped_ns", profile.status.counts.stopped_ns), FIELD("running_ns", profile.status.counts.running_ns),
	FIELD("per_cpu", profile.status.per_cpu), FIELD("stops_late", profile.status.stops_late),
	FIELD("missed_processes", profile.status.missed_processes),
	FIELD("smallest_buffer", profile.status.smallest_buffer),
	FIELD("largest_buffer", profile.status.largest_buffer), FIELD("entries", profile.status.entries),
	FIELD("places", profile.status.places), FIELD("places_sampled", profile.status.places_sampled),
	FIELD("places_left", profile.status.places_left), FIELD("places_stopped", profile.status.places_stopped),
	AMOUNT_FIELDS("unsampleable", "unsampleable_", unsampleable), AMOUNT_FIELDS("missed", "missed_", missed)) };

#undef ROW
#define ROW struct part_row
const struct sql_table schema_modules = { "modules", "entry, id", false, FIELDS(
	FIELD("entry", entry), FIELD("id", id), FIELD("profile", profile), FIELD("name", module.name),
	FIELD("remark", module.remark)) };

const struct sql_table schema_symbols = { "symbols", "entry, id", false, FIELDS(
	FIELD("entry", entry), FIELD("id", id), FIELD("profile", profile), CHOICE("kind", symbol.kind, symbol_kinds),
	FIELD("name", symbol.name), FIELD("module", symbol.module), FIELD("pid", symbol.pid), FIELD("tid", symbol.tid))
	};

const struct sql_table schema_frames = { "frames", "entry, id", false, FIELDS(
	FIELD("entry", entry), FIELD("id", id), FIELD("profile", profile), FIELD("symbol", frame.symbol),
	FIELD("host", frame.inlined_into), FIELD("outermost", outermost), FIELD("file", frame.file), FIELD("line", frame.line),
	FIELD("address", frame.address)) };

const struct sql_table schema_nodes = { "nodes", "entry, id", false, FIELDS(
	FIELD("entry", entry), FIELD("id", id), FIELD("profile", profile), FIELD("parent", node.parent),
	FIELD("frame", node.frame)) };

const struct sql_table schema_stacks = { "stacks", "entry, id", false, FIELDS(
	FIELD("entry", entry), FIELD("id", id), FIELD("profile", profile), FIELD("node", stack.node),
	FIELD("thread", stack.thread), FIELD("datum", stack.data_symbol), CHOICE("level", stack.level, profile_level_names))
	};

const struct sql_table schema_gains = { "gains", "entry, stack", false, FIELDS(
	FIELD("entry", entry), FIELD("stack", id), FIELD("samples", stack.weights.samples),
	FIELD("weight", stack.weights.total), FIELD("latency", stack.weights.latency),
	FIELD("latency_samples", stack.weights.latency_samples)) };

#undef ROW
#define ROW struct code_row
const struct sql_table schema_code = { "code", "entry, place", false, FIELDS(
	FIELD("entry", entry), FIELD("place", place), FIELD("instruction", is_instruction), FIELD("address", address),
	FIELD("file", file), FIELD("line", line), FIELD("has_text", has_text), FIELD("text", text)) };

#undef ROW
#define ROW struct trigger_row
const struct sql_table schema_triggers = { "triggers", "id", true, FIELDS(
	FIELD("id", request.id), FIELD("list", list), FIELD("functions", request.function_count),
	FIELD("until", request.until), FIELD("skip", request.skip), FIELD("call_limit", request.limit),
	CHOICE("method", request.method, probe_method_names), FIELD("period", request.slice_period),
	FIELD("paced_event", request.slice_event_id), FIELD("counts_switch_records", request.counts_switch_records),
	FIELD("lists", request.lists_calls), FIELD("slower_than_ns", request.slower_than_ns), FOCUS_FIELDS(request.focus)) };

#undef ROW
#define ROW struct function_row
const struct sql_table schema_functions = { "functions", "trigger_id, function", true, FIELDS(
	FIELD("trigger_id", request), FIELD("function", function), FIELD("name", name)) };

#undef ROW
#define ROW struct call_stats_row
const struct sql_table schema_call_steps = { "call_steps", "entry", false, FIELDS(
	FIELD("entry", entry), FIELD("end_ns", end_ns), FIELD("running", is_running), FIELD("threads", threads),
	FIELD("threads_probed", threads_probed), FIELD("unlisted", unlisted),
	AMOUNT_FIELDS("probe_share", "probe_share_", probe_share)) };

#undef ROW
#define ROW struct call_function_row
const struct sql_table schema_call_functions = { "call_functions", "entry, function", false, FIELDS(
	FIELD("entry", entry), FIELD("function", function), FIELD("pid", calls.pid), FIELD("symbol", calls.symbol),
	FIELD("module", calls.module), CHOICE("method", calls.method, probe_method_names),
	FIELD("exit_probes", calls.exit_count), FIELD("nested", calls.has_nested),
	FIELD("refusal", calls.refusal.message), FIELD("wall_octaves", calls.wall_histogram), FIELD("spreads", spreads),
	FIELD("threads", thread_count), FIELD("slowest", slowest_count), FIELD("latest", latest_count)) };

#undef ROW
#define ROW struct call_total_row
const struct sql_table schema_call_totals = { "call_totals", "entry, function, place", false, FIELDS(
	FIELD("entry", entry), FIELD("function", function), FIELD("place", place), FIELD("pid", total.pid),
	FIELD("tid", total.tid), FIELD("name", total.name), FIELD("entries", total.counts.entries),
	FIELD("exits", total.counts.exits), FIELD("skipped", total.counts.skipped),
	FIELD("measured", total.counts.measured), FIELD("abandoned", total.counts.abandoned),
	FIELD("open", total.counts.open), FIELD("open_ns", total.counts.open_ns),
	FIELD("past_limit", total.counts.past_limit), FIELD("lost", total.counts.lost),
	FIELD("tail_calls", total.counts.partial), FIELD("changed_thread", total.counts.changed_thread),
	FIELD("min_ns", total.wall.min), FIELD("p50_ns", total.wall.p50), FIELD("p99_ns", total.wall.p99),
	FIELD("max_ns", total.wall.max), AMOUNTS_FIELDS(total.sums)) };

#undef ROW
#define ROW struct call_row
const struct sql_table schema_kept_calls = { "kept_calls", "entry, function, shelf, place", false, FIELDS(
	FIELD("entry", entry), FIELD("function", call.function), CHOICE("shelf", shelf, shelves), FIELD("place", place),
	CALL_FIELDS) };

const struct sql_table schema_calls = { "calls", "entry, place", false, FIELDS(
	FIELD("entry", entry), FIELD("place", place), FIELD("function", call.function), CALL_FIELDS) };
/* clang-format on */

/* For people's own queries. pfmtop reads none of them. */
static const char views[] =
	"CREATE VIEW figures AS SELECT i.id AS interval, i.time, (i.end_ns - i.begin_ns) / 1e9 AS seconds, t.kind,\n"
	" nullif(t.pid, 0) AS pid, nullif(t.tid, 0) AS tid, t.name, p.name AS process, p.user, p.cgroup, c.task,\n"
	" e.name AS event, e.scope, c.count, CASE c.quality WHEN 0 THEN 'exact' WHEN 1 THEN 'lower bound'\n"
	" WHEN 2 THEN 'estimate' ELSE 'unknown' END AS quality, iif(c.quality, c.coverage / 1e3, 1) AS coverage\n"
	"FROM counts c JOIN intervals i ON i.id = c.interval\n"
	"JOIN events e ON e.list = i.list AND e.slot = c.slot AND NOT e.copy_of\n"
	"JOIN tasks t ON t.task = c.task\n"
	" AND t.interval = (SELECT max(interval) FROM tasks WHERE task = c.task AND interval <= c.interval)\n"
	"JOIN tasks p ON p.task = t.process\n"
	" AND p.interval = (SELECT max(interval) FROM tasks WHERE task = t.process AND interval <= c.interval);\n"

	"CREATE VIEW samples AS WITH\n"
	" m AS (SELECT max(entry), profile, id, name FROM modules GROUP BY profile, id),\n"
	" s AS (SELECT max(entry), profile, id, name, module, pid, tid FROM symbols GROUP BY profile, id),\n"
	" f AS (SELECT max(entry), profile, id, symbol, outermost, file, line FROM frames GROUP BY profile, id),\n"
	" k AS MATERIALIZED (SELECT k.profile, k.id, t.pid, t.tid, t.name AS thread, s.name AS function,\n"
	"  m.name AS module, f.file, nullif(f.line, 0) AS line FROM stacks k\n"
	"  JOIN nodes n ON n.profile = k.profile AND n.id = k.node\n"
	"  JOIN f ON f.profile = k.profile AND f.id = n.frame\n"
	"  JOIN f o ON o.profile = k.profile AND o.id = f.outermost\n"
	"  LEFT JOIN s ON s.profile = k.profile AND s.id = o.symbol\n"
	"  LEFT JOIN m ON m.profile = k.profile AND m.id = s.module\n"
	"  LEFT JOIN s t ON t.profile = k.profile AND t.id = k.thread)\n"
	"SELECT p.time, k.profile, e.name AS event, k.pid, k.tid, k.thread, k.function, k.module, k.file, k.line,\n"
	" g.stack, g.samples, g.weight\n"
	"FROM gains g JOIN entries n ON n.id = g.entry JOIN profile_steps p ON p.entry = g.entry\n"
	"JOIN events e ON e.list = (SELECT list FROM profiles WHERE id = n.request) AND e.slot = 2\n"
	"JOIN k ON k.profile = n.request AND k.id = g.stack;\n"

	"CREATE VIEW call_figures AS SELECT c.time, f.name AS function, c.pid, c.tid, c.n, c.depth, c.tail_call,\n"
	" c.wall_ns, e.name AS event, CASE WHEN c.changed_thread THEN NULL WHEN e.slot = 0 THEN c.cpu_ns\n"
	" WHEN e.via_perf THEN coalesce(json_extract(c.counts, '$[' || (e.slot - 2) || ']'), 0)\n"
	"  * iif(e.scale, e.scale, 1) END AS count\n"
	"FROM calls c JOIN entries n ON n.id = c.entry JOIN triggers t ON t.id = n.request\n"
	"JOIN functions f ON f.trigger_id = t.id AND f.function = c.function\n"
	"JOIN events e ON e.list = t.list AND e.slot <> 1";

const struct sql_table *const schema_tables[SCHEMA_TABLES] = {
	&schema_run,        &schema_ending,    &schema_metrics,       &schema_events,         &schema_intervals,
	&schema_tasks,      &schema_states,    &schema_counts,        &schema_times,          &schema_totals,
	&schema_entries,    &schema_profiles,  &schema_profile_steps, &schema_modules,        &schema_symbols,
	&schema_frames,     &schema_nodes,     &schema_stacks,        &schema_gains,          &schema_code,
	&schema_triggers,   &schema_functions, &schema_call_steps,    &schema_call_functions, &schema_call_totals,
	&schema_kept_calls, &schema_calls,
};

void schema_create(struct database *database)
{
	for (size_t i = 0; i < SCHEMA_TABLES; i++)
		sql_table_create(database, schema_tables[i]);
	database_run(database, views);
}
