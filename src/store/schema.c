#include "src/store/schema.h"

/* The stored names of enums' values, in the enums' order. */
static const char *const target_kinds[] = { "all", "processes", "threads", "user", "cgroup", "command", "cpus" };
static const char *const endings[] = { "target", "limit", "request" };
static const char *const roles[] = { "asked for", "of a set", "for a metric" };
static const char *const scopes[] = { NULL, "user", "kernel", "user+kernel" };
static const char *const row_kinds[] = {
	"process",  "thread", "unattributed threads", "unattributed processes", "exited earlier", "cpu",
	"all cpus", "group"
};
static const char *const entry_kinds[ENTRY_KIND_COUNT] = { "notice", "refusal",     "profile",
	                                                   "code",   "call totals", "calls" };
static const char *const symbol_kinds[] = { "function", "inlined", "unnamed", "gap", "thread", "datum" };
static const char *const wait_bases[BASIS_COUNT] = { "sampled", "unmoved", "timed" };
static const char *const kept_lists[KEPT_LIST_COUNT] = { "slowest", "latest", "floors" };
static const char *const value_kinds[CALL_VALUE_KINDS] = { "unknown", "integer", "real",   "register",
	                                                   "bool",    "word",    "string", "struct" };

_Static_assert(ROW_LINGERING + 1 == LIFE_GONE, "the numbers of enum row_life are part of the format");
_Static_assert(offsetof(struct figure_type, key) == 0, "ENUM_COLUMN takes the first member for the name");

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are members. */
#define FOCUS_COLUMNS(task) \
	COLUMN("focus", task.serial), ENUM_COLUMN("focus_kind", task.kind, row_kinds), COLUMN("focus_pid", task.pid), \
	COLUMN("focus_tid", task.tid), COLUMN("focus_name", task.name)
#define COUNT_COLUMNS(name, prefix, value) \
	COLUMN(name, value.number), COLUMN(prefix "quality", value.quality), COLUMN(prefix "coverage", value.coverage)
#define AMOUNT_COLUMNS(amounts) \
	COLUMN("wall_ns", amounts[AMOUNT_WALL]), COLUMN("cpu_ns", amounts[AMOUNT_CPU]), \
	{ "counts", SQL_LIST, offsetof(ROW, amounts[AMOUNT_FIRST_EVENT]), EVENT_LIMIT * sizeof(uint64_t), \
	  .choices = NULL }
#define CALL_COLUMNS \
	COLUMN("time", call.time), COLUMN("pid", call.pid), COLUMN("tid", call.tid), COLUMN("n", call.ordinal), \
	COLUMN("depth", call.depth), COLUMN("tail_call", call.is_partial), \
	COLUMN("changed_thread", call.changed_thread), AMOUNT_COLUMNS(call.amounts), \
	COLUMN("has_off_cpu", call.has_off_cpu, .since = 2), COLUMN("wait_ns", call.wait_ns, .since = 2), \
	COLUMN("blocked_ns", call.blocked_ns, .since = 2), COLUMN("split_in_doubt", call.is_split_in_doubt, .since = 2), \
	COLUMN("detail", detail, .since = 2), \
	COLUMN("stack", stack, .since = 2), COLUMN("lacks", lacks, .since = 2)
/* NOLINTEND(bugprone-macro-parentheses) */

#define ROW struct run_row
const struct sql_table schema_run = { "run", "id", true, COLUMNS(
	COLUMN("id", id), COLUMN("version", run.origin.version), COLUMN("host", run.origin.host),
	COLUMN("kernel", run.origin.kernel), COLUMN("time", run.origin.time), COLUMN("target", run.origin.target),
	ENUM_COLUMN("target_kind", run.target_kind, target_kinds), ENUM_COLUMN("first_view", run.view, run_view_names),
	COLUMN("on_screen", run.on_screen), COLUMN("interval_ns", run.interval_ns), COLUMN("limits", run.limits),
	COLUMN("sort", run.sort), COLUMN("threads", run.threads), COLUMN("hide_idle", run.hide_idle),
	COLUMN("reversed", run.reversed), COLUMN("profile_by", run.by), COLUMN("profile_function", run.function),
	COLUMN("recent", run.recent), COLUMN("by_total", run.by_total), COLUMN("inlined", run.credits_inlined),
	COLUMN("tasks_by", run.tasks_by, .since = 2), COLUMN("own", run.by_own, .since = 2)) };

#undef ROW
#define ROW struct ending_row
const struct sql_table schema_ending = { "ending", "id", true, COLUMNS(
	COLUMN("id", id), COLUMN("intervals", intervals), COLUMN("entries", entries),
	ENUM_COLUMN("ended_by", outcome.ending, endings), COLUMN("exit_status", outcome.exit_status),
	COLUMN("threads", outcome.threads), COLUMN("threads_counted", outcome.threads_counted),
	COLUMN("threads_spared", outcome.cost.spared), COLUMN("own_cpu_ns", outcome.own_cpu_ns),
	COLUMN("target_cpu_ns", outcome.cost.cpu_ns), COLUMN("worst_slowdown", outcome.cost.worst_share)) };

#undef ROW
#define ROW struct metric_row
const struct sql_table schema_metrics = { "metrics", "id", true, COLUMNS(
	COLUMN("id", id), COLUMN("name", definition.name), COLUMN("title", definition.title),
	COLUMN("help", definition.help), COLUMN("formula", definition.formula),
	COLUMN("event_ids", definition.event_ids)) };

#undef ROW
#define ROW struct event_row
const struct sql_table schema_events = { "events", "list, slot", true, COLUMNS(
	COLUMN("list", list), COLUMN("slot", slot), COLUMN("id", event.id), COLUMN("name", event.name),
	COLUMN("title", event.title), COLUMN("description", event.description), COLUMN("unit", event.unit),
	COLUMN("scale", event.scale), ENUM_COLUMN("scope", event.scope, scopes),
	ENUM_COLUMN("asked_scope", event.asked_scope, scopes), COLUMN("via_perf", event.via_perf),
	COLUMN("is_clock", event.is_clock), ENUM_COLUMN("role", event.role, roles),
	ENUM_COLUMN("accounted_as", event.figure, figure_types), COLUMN("type", event.code.type),
	COLUMN("config", event.code.config), COLUMN("config1", event.code.config1),
	COLUMN("config2", event.code.config2), COLUMN("uses_core_counter", event.uses_core_counter),
	COLUMN("misses_some_cores", event.misses_some_cores), COLUMN("counter_group", event.group),
	COLUMN("copy_of", event.copy_of), COLUMN("counted_since_ns", counted_since_ns)) };

#undef ROW
#define ROW struct interval_row
const struct sql_table schema_intervals = { "intervals", "id", true, COLUMNS(
	COLUMN("id", id), COLUMN("time", snapshot.time), COLUMN("begin_ns", snapshot.begin_ns),
	COLUMN("end_ns", snapshot.end_ns), COLUMN("list", list), COLUMN("whole", keyframe), COLUMN("entries", entries),
	COLUMN("metrics", metrics), COLUMN("threads", snapshot.threads),
	COLUMN("threads_counted", snapshot.threads_counted), COLUMN("threads_spared", snapshot.overhead.spared),
	COLUMN("own_cpu_ns", snapshot.own_cpu_ns), COLUMN("target_cpu_ns", snapshot.overhead.cpu_ns),
	COLUMN("worst_slowdown", snapshot.overhead.worst_share), COLUMN("load", snapshot.machine.load),
	COLUMN("busy_share", snapshot.machine.busy_share),
	COLUMN("memory_used_bytes", snapshot.machine.memory_used_bytes),
	COLUMN("memory_bytes", snapshot.machine.memory_bytes), COLUMN("cpus", snapshot.machine.cpus),
	COLUMN("details", details_checksum), COLUMN("has_quotas", snapshot.cgroups.is_known, .since = 2),
	COLUMN("complete_sums", snapshot.complete_sums, .since = 2)) };

#undef ROW
#define ROW struct machine_row
const struct sql_table schema_machine = { "machine", "interval", true, COLUMNS(
	COLUMN("interval", interval), COLUMN("user", machine.cpu_shares[CPU_USER]),
	COLUMN("system", machine.cpu_shares[CPU_SYSTEM]), COLUMN("irq", machine.cpu_shares[CPU_IRQ]),
	COLUMN("iowait", machine.cpu_shares[CPU_IOWAIT]), COLUMN("steal", machine.cpu_shares[CPU_STEAL]),
	COLUMN("idle", machine.cpu_shares[CPU_IDLE]), COLUMN("cpu_busy", cpu_busy), COLUMN("forks", machine.forks),
	COLUMN("swap_used_bytes", machine.swap_used_bytes), COLUMN("swap_bytes", machine.swap_bytes),
	COLUMN("cpu_pressure", machine.pressure[PRESSURE_CPU]), COLUMN("io_pressure", machine.pressure[PRESSURE_IO]),
	COLUMN("memory_pressure", machine.pressure[PRESSURE_MEMORY]),
	COLUMN("io_full_pressure", machine.pressure[PRESSURE_IO_FULL]),
	COLUMN("memory_full_pressure", machine.pressure[PRESSURE_MEMORY_FULL])), .since = 2 };

#undef ROW
#define ROW struct task_row
const struct sql_table schema_tasks = { "tasks", "task, interval", true, COLUMNS(
	COLUMN("task", task.serial), COLUMN("interval", interval), COLUMN("process", process),
	ENUM_COLUMN("kind", task.kind, row_kinds), COLUMN("pid", task.pid), COLUMN("tid", task.tid),
	COLUMN("name", task.name), COLUMN("start_ticks", task.start_ticks), COLUMN("since_ns", task.since_ns),
	COLUMN("uid", info.uid), COLUMN("user", user), COLUMN("command_line", command_line),
	COLUMN("cgroup", cgroup), COLUMN("ppid", info.ppid, .since = 2)) };

const struct sql_table schema_states = { "states", "interval, task", false, COLUMNS(
	COLUMN("interval", interval), COLUMN("task", task.serial), COLUMN("described", is_described),
	COLUMN("life", life), COLUMN("state", state), COLUMN("processor", task.processor),
	COLUMN("offline", task.offline), COLUMN("spared", task.is_spared), COLUMN("refusal", task.open_errno),
	COLUMN("until_ns", task.until_ns), COLUMN("unsplit_ns", task.unsplit_ns), COLUMN("threads", info.threads),
	COLUMN("threads_counted", info.threads_counted), COLUMN("resident_bytes", info.resident_bytes),
	COLUMN("processes", info.members.gone, .since = 2)) };

#undef ROW
#define ROW struct quota_row
const struct sql_table schema_quotas = { "quotas", "interval, place", false, COLUMNS(
	COLUMN("interval", interval), COLUMN("place", place), COLUMN("cgroup", limit.path), COLUMN("owner", limit.owner),
	COLUMN("quota", limit.quota), COLUMN("throttled", limit.throttled_share),
	COLUMN("estimated", limit.is_estimate)), .since = 2 };

#undef ROW
#define ROW struct wait_request_row
const struct sql_table schema_wait_requests = { "wait_requests", "interval", false, COLUMNS(
	COLUMN("interval", interval), COLUMN("id", request.id), FOCUS_COLUMNS(request.focus),
	COLUMN("refusal", refusal)), .since = 2 };

#undef ROW
#define ROW struct wait_place_row
const struct sql_table schema_wait_frames = { "wait_frames", "interval, stack, depth", false, COLUMNS(
	COLUMN("interval", interval), COLUMN("stack", stack), COLUMN("depth", depth),
	COLUMN("function", frame.function), COLUMN("module", frame.module), COLUMN("file", frame.file),
	COLUMN("line", frame.line), COLUMN("own", is_own)), .since = 2 };

const struct sql_table schema_wait_places = { "wait_places", "interval, id", false, COLUMNS(
	COLUMN("interval", interval), COLUMN("id", id), ENUM_COLUMN("kind", wait.kind, wait_kind_names),
	COLUMN("idle", wait.is_idle), COLUMN("hidden", wait.is_hidden), COLUMN("object", wait.object),
	COLUMN("call", wait.call), COLUMN("stack", stack),
	ENUM_COLUMN("culprit_role", wait.culprit.role, wait_role_names), COLUMN("culprit_pid", wait.culprit.pid),
	COLUMN("culprit_tid", wait.culprit.tid), COLUMN("culprit_name", wait.culprit.name),
	COLUMN("inferred", wait.culprit.is_inferred), COLUMN("deadlock", wait.culprit.is_deadlock),
	COLUMN("culprit_wait", doing)), .since = 2 };

#undef ROW
#define ROW struct wait_share_row
const struct sql_table schema_wait_shares = { "wait_shares", "interval, task, place", false, COLUMNS(
	COLUMN("interval", interval), COLUMN("task", task), COLUMN("place", place), COLUMN("wait", wait),
	COLUMN("share", share), COLUMN("readings", readings), ENUM_COLUMN("basis", basis, wait_bases)), .since = 2 };

#undef ROW
#define ROW struct count_row
const struct sql_table schema_counts = { "counts", "interval, task, slot", false, COLUMNS(
	COLUMN("interval", interval), COLUMN("task", task), COLUMN("slot", slot), COUNT_COLUMNS("count", "", value)) };

const struct sql_table schema_totals = { "totals", "interval, task, slot", false, COLUMNS(
	COLUMN("interval", interval), COLUMN("task", task), COLUMN("slot", slot), COUNT_COLUMNS("total", "", value)) };

const struct sql_table schema_times = { "times", "interval, task, slot", false, COLUMNS(
	COLUMN("interval", interval), COLUMN("task", task), COLUMN("slot", slot), COLUMN("counted_ns", counted_ns),
	COLUMN("missed_ns", missed_ns), COLUMN("turnless_ns", unscheduled_ns)) };

#undef ROW
#define ROW struct entry_row
const struct sql_table schema_entries = { "entries", "id", true, COLUMNS(
	COLUMN("id", id), COLUMN("interval", interval), COLUMN("ns", ns), ENUM_COLUMN("kind", kind, entry_kinds),
	COLUMN("request", request), COLUMN("symbol", symbol), COLUMN("message", message),
	COLUMN("details", details_checksum)) };

#undef ROW
#define ROW struct sampling_row
const struct sql_table schema_profiles = { "profiles", "id", true, COLUMNS(
	COLUMN("id", sampling.id), COLUMN("list", list), COLUMN("frequency", sampling.frequency),
	COLUMN("period", sampling.period), ENUM_COLUMN("stacks", sampling.stacks, sampling_stack_names),
	ENUM_COLUMN("on_full", sampling.on_full, sampling_on_full_names), COLUMN("buffer_bytes", sampling.buffer_bytes),
	COLUMN("entries", sampling.entries), COLUMN("with_data", sampling.with_data),
	COLUMN("off_cpu", sampling.off_cpu), FOCUS_COLUMNS(sampling.focus),
	COLUMN("of_syscalls", sampling.of_syscalls, .since = 2), COLUMN("wall", sampling.wall, .since = 2),
	COLUMN("polls_waits", sampling.polls_waits, .since = 2), COLUMN("no_event", sampling.has_no_event, .since = 2), COLUMN("during", sampling.during, .since = 2),
	COLUMN("slower_than_ns", sampling.slower_than_ns, .since = 2)) };

#undef ROW
#define ROW struct profile_row
const struct sql_table schema_profile_steps = { "profile_steps", "entry", false, COLUMNS(
	COLUMN("entry", entry), COLUMN("time", profile.time), COLUMN("samples", profile.samples),
	COLUMN("judged_stacks", profile.unwound_stacks), COLUMN("whole_stacks", profile.whole_stacks),
	COLUMN("shortened_stacks", profile.shortened_stacks), COLUMN("has_levels", profile.has_levels),
	COLUMN("running", profile.status.is_running), COLUMN("begin_ns", profile.status.begin_ns),
	COLUMN("end_ns", profile.status.end_ns), COLUMN("lost", profile.status.counts.lost),
	COLUMN("dropped", profile.status.dropped), COLUMN("skipped", profile.status.counts.skipped),
	COLUMN("throttled", profile.status.counts.throttled),
	COLUMN("notifications", profile.status.counts.notifications),
	COLUMN("restarts", profile.status.counts.restarts), COLUMN("overshoot", profile.status.counts.overshoot),
	COLUMN("smallest_batch", profile.status.counts.smallest_batch),
	COLUMN("largest_batch", profile.status.counts.largest_batch),
	COLUMN("stopped_ns", profile.status.counts.stopped_ns), COLUMN("running_ns", profile.status.counts.running_ns),
	COLUMN("per_cpu", profile.status.per_cpu), COLUMN("stops_late", profile.status.stops_late),
	COLUMN("missed_processes", profile.status.missed_processes),
	COLUMN("smallest_buffer", profile.status.smallest_buffer),
	COLUMN("largest_buffer", profile.status.largest_buffer), COLUMN("entries", profile.status.entries),
	COLUMN("places", profile.status.places), COLUMN("places_sampled", profile.status.places_sampled),
	COLUMN("places_left", profile.status.places_left), COLUMN("places_stopped", profile.status.places_stopped),
	COUNT_COLUMNS("unsampleable", "unsampleable_", unsampleable), COUNT_COLUMNS("missed", "missed_", missed),
	COLUMN("lowered_frequency", profile.status.counts.lowered_frequency, .since = 2),
	COLUMN("estimated_ns", profile.estimated_ns, .since = 2),
	COLUMN("calls", profile.calls, .since = 2), COLUMN("late_stacks", profile.late_stacks, .since = 2)) };

#undef ROW
#define ROW struct profile_item_row
const struct sql_table schema_modules = { "modules", "entry, id", false, COLUMNS(
	COLUMN("entry", entry), COLUMN("id", id), COLUMN("profile", profile), COLUMN("name", module.name),
	COLUMN("remark", module.remark), COLUMN("path", module.path, .since = 2),
	COLUMN("build_id", module.build_id, .since = 2)) };

const struct sql_table schema_symbols = { "symbols", "entry, id", false, COLUMNS(
	COLUMN("entry", entry), COLUMN("id", id), COLUMN("profile", profile),
	ENUM_COLUMN("kind", symbol.kind, symbol_kinds), COLUMN("name", symbol.name), COLUMN("module", symbol.module),
	COLUMN("pid", symbol.pid), COLUMN("tid", symbol.tid)) };

const struct sql_table schema_frames = { "frames", "entry, id", false, COLUMNS(
	COLUMN("entry", entry), COLUMN("id", id), COLUMN("profile", profile), COLUMN("symbol", frame.symbol),
	COLUMN("host", frame.inlined_into), COLUMN("outermost", outermost), COLUMN("file", frame.file),
	COLUMN("line", frame.line), COLUMN("address", frame.address)) };

const struct sql_table schema_nodes = { "nodes", "entry, id", false, COLUMNS(
	COLUMN("entry", entry), COLUMN("id", id), COLUMN("profile", profile), COLUMN("parent", node.parent),
	COLUMN("frame", node.frame)) };

const struct sql_table schema_stacks = { "stacks", "entry, id", false, COLUMNS(
	COLUMN("entry", entry), COLUMN("id", id), COLUMN("profile", profile), COLUMN("node", stack.node),
	COLUMN("thread", stack.thread), COLUMN("datum", stack.data_symbol),
	ENUM_COLUMN("level", stack.level, profile_level_names)) };

const struct sql_table schema_gains = { "gains", "entry, stack", false, COLUMNS(
	COLUMN("entry", entry), COLUMN("stack", id), COLUMN("samples", stack.weights.samples),
	COLUMN("weight", stack.weights.total), COLUMN("latency", stack.weights.latency),
	COLUMN("latency_samples", stack.weights.latency_samples)) };

#undef ROW
#define ROW struct code_row
const struct sql_table schema_code = { "code", "entry, place", false, COLUMNS(
	COLUMN("entry", entry), COLUMN("place", place), COLUMN("instruction", is_instruction),
	COLUMN("address", address), COLUMN("file", file), COLUMN("line", line), COLUMN("has_text", has_text),
	COLUMN("text", text)) };

#undef ROW
#define ROW struct call_request_row
const struct sql_table schema_call_requests = { "triggers", "id", true, COLUMNS(
	COLUMN("id", request.id), COLUMN("list", list), COLUMN("functions", request.function_count),
	COLUMN("until", request.until), COLUMN("skip", request.skip), COLUMN("call_limit", request.limit),
	ENUM_COLUMN("method", request.method, probe_method_names), COLUMN("period", request.slice_period),
	COLUMN("paced_event", request.slice_event_id), COLUMN("counts_switch_records", request.counts_switch_records),
	COLUMN("lists", request.lists_calls), COLUMN("slower_than_ns", request.slower_than_ns),
	FOCUS_COLUMNS(request.focus), COLUMN("takes_stacks", request.takes_stacks, .since = 2),
	COLUMN("takes_arguments", request.takes_arguments, .since = 2)) };

#undef ROW
#define ROW struct function_row
const struct sql_table schema_functions = { "functions", "trigger_id, function", true, COLUMNS(
	COLUMN("trigger_id", request), COLUMN("function", function), COLUMN("name", name)) };

#undef ROW
#define ROW struct call_stats_row
const struct sql_table schema_call_steps = { "call_steps", "entry", false, COLUMNS(
	COLUMN("entry", entry), COLUMN("end_ns", end_ns), COLUMN("running", is_running), COLUMN("threads", threads),
	COLUMN("threads_probed", threads_probed), COLUMN("unlisted", unlisted),
	COUNT_COLUMNS("probe_share", "probe_share_", probe_share)) };

#undef ROW
#define ROW struct call_function_row
const struct sql_table schema_call_functions = { "call_functions", "entry, function", false, COLUMNS(
	COLUMN("entry", entry), COLUMN("function", function), COLUMN("pid", calls.pid), COLUMN("symbol", calls.symbol),
	COLUMN("module", calls.module), ENUM_COLUMN("method", calls.method, probe_method_names),
	COLUMN("exit_probes", calls.exit_count), COLUMN("nested", calls.has_nested),
	COLUMN("refusal", calls.refusal.message), COLUMN("wall_octaves", calls.wall_histogram),
	COLUMN("spreads", spreads), COLUMN("threads", thread_count), COLUMN("slowest", slowest_count),
	COLUMN("latest", latest_count)) };

#undef ROW
#define ROW struct call_total_row
const struct sql_table schema_call_totals = { "call_totals", "entry, function, place", false, COLUMNS(
	COLUMN("entry", entry), COLUMN("function", function), COLUMN("place", place), COLUMN("pid", total.pid),
	COLUMN("tid", total.tid), COLUMN("name", total.name), COLUMN("entries", total.counts.entries),
	COLUMN("exits", total.counts.exits), COLUMN("skipped", total.counts.skipped),
	COLUMN("measured", total.counts.measured), COLUMN("abandoned", total.counts.abandoned),
	COLUMN("open", total.counts.open), COLUMN("open_ns", total.counts.open_ns),
	COLUMN("past_limit", total.counts.past_limit), COLUMN("lost", total.counts.lost),
	COLUMN("tail_calls", total.counts.partial), COLUMN("changed_thread", total.counts.changed_thread),
	COLUMN("min_ns", total.wall.min), COLUMN("p50_ns", total.wall.p50), COLUMN("p99_ns", total.wall.p99),
	COLUMN("max_ns", total.wall.max), AMOUNT_COLUMNS(total.sums)) };

#undef ROW
#define ROW struct call_row
const struct sql_table schema_kept_calls = { "kept_calls", "entry, function, shelf, place", false, COLUMNS(
	COLUMN("entry", entry), COLUMN("function", call.function), ENUM_COLUMN("shelf", kept_in, kept_lists),
	COLUMN("place", place), CALL_COLUMNS) };

const struct sql_table schema_calls = { "calls", "entry, place", false, COLUMNS(
	COLUMN("entry", entry), COLUMN("place", place), COLUMN("function", call.function), CALL_COLUMNS) };

#undef ROW
#define ROW struct call_frame_row
const struct sql_table schema_call_frames = { "call_frames", "stack, place", true, COLUMNS(
	COLUMN("stack", stack), COLUMN("place", place), COLUMN("depth", depth), COLUMN("function", frame.function),
	COLUMN("module", frame.module), COLUMN("file", frame.file), COLUMN("line", frame.line),
	COLUMN("gap", frame.is_gap)), .since = 2 };

#undef ROW
#define ROW struct call_place_row
const struct sql_table schema_call_places = { "call_places", "detail, place", false, COLUMNS(
	COLUMN("detail", detail), COLUMN("place", place), COLUMN("stack", stack),
	COLUMN("blocked", call_place.is_blocked), COLUMN("estimated", call_place.is_estimate),
	COLUMN("ns", call_place.ns), COLUMN("count", call_place.count)), .since = 2 };

#undef ROW
#define ROW struct call_value_row
const struct sql_table schema_call_values = { "call_values", "detail, place", false, COLUMNS(
	COLUMN("detail", detail), COLUMN("place", place), COLUMN("depth", value.depth),
	COLUMN("result", value.is_result), COLUMN("name", value.name), COLUMN("type", value.type),
	ENUM_COLUMN("kind", value.kind, value_kinds), COLUMN("text", value.text)), .since = 2 };
/* clang-format on */

/* The views are for users' own queries. pfmtop reads none of them. */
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

	/* Each row of `totals` begins a `stretch`, within which the size is that total plus the counts since. */
	"CREATE VIEW levels AS WITH\n"
	" changes AS (SELECT interval, task, slot, total AS number, 1 AS is_total FROM totals UNION ALL\n"
	"  SELECT interval, task, slot, count, 0 FROM counts c WHERE count IS NOT NULL AND NOT EXISTS\n"
	"  (SELECT 1 FROM totals WHERE interval = c.interval AND task = c.task AND slot = c.slot)),\n"
	" steps AS (SELECT c.*, i.time, i.whole, e.name AS event,\n"
	"  sum(is_total) OVER (PARTITION BY c.task, c.slot, i.whole ORDER BY c.interval) AS stretch\n"
	"  FROM changes c JOIN intervals i ON i.id = c.interval JOIN events e ON e.list = i.list AND e.slot = c.slot\n"
	"  WHERE e.accounted_as IN ('rss', 'swap') AND NOT e.copy_of)\n"
	"SELECT s.interval, s.time, t.pid, t.name, t.user, t.cgroup, s.task, s.event,\n"
	" iif(first_value(number) OVER w IS NULL, NULL, sum(number) OVER w) AS size\n"
	"FROM steps s JOIN tasks t ON t.task = s.task AND t.kind = 'process'\n"
	" AND t.interval = (SELECT max(interval) FROM tasks WHERE task = s.task AND interval <= s.interval)\n"
	"WINDOW w AS (PARTITION BY s.task, s.slot, s.whole, s.stretch ORDER BY s.interval);\n"

	"CREATE VIEW system AS SELECT i.id AS interval, i.time, (i.end_ns - i.begin_ns) / 1e9 AS seconds, i.cpus,\n"
	" i.load, 100.0 * m.user AS user_pct, 100.0 * m.system AS system_pct, 100.0 * m.irq AS irq_pct,\n"
	" 100.0 * m.iowait AS iowait_pct, 100.0 * m.steal AS steal_pct, 100.0 * m.idle AS idle_pct, m.forks,\n"
	" i.memory_used_bytes, i.memory_bytes, m.swap_used_bytes, m.swap_bytes,\n"
	" 100.0 * m.cpu_pressure AS cpu_pressure_pct, 100.0 * m.io_pressure AS io_pressure_pct,\n"
	" 100.0 * m.memory_pressure AS memory_pressure_pct, 100.0 * m.io_full_pressure AS io_full_pressure_pct,\n"
	" 100.0 * m.memory_full_pressure AS memory_full_pressure_pct\n"
	"FROM intervals i JOIN machine m ON m.interval = i.id;\n"

	"CREATE VIEW cpu_use AS SELECT i.id AS interval, i.time, c.key AS cpu, c.value AS busy_pct\n"
	"FROM intervals i JOIN machine m ON m.interval = i.id, json_each(m.cpu_busy) c WHERE c.value IS NOT -1;\n"

	"CREATE VIEW waits AS SELECT i.id AS interval, i.time, t.pid, t.tid, t.name, s.task, p.kind, p.object, "
	"p.call,\n"
	" f.function, f.file, nullif(f.line, 0) AS line, p.stack, s.share, s.readings, s.basis,\n"
	" nullif(p.culprit_pid, 0) AS culprit_pid, nullif(p.culprit_tid, 0) AS culprit_tid, p.culprit_name,\n"
	" p.inferred, p.deadlock\n"
	"FROM wait_shares s JOIN intervals i ON i.id = s.interval LEFT JOIN wait_places p ON p.id = s.wait\n"
	"LEFT JOIN wait_frames f ON f.stack = p.stack AND f.own\n"
	"JOIN tasks t ON t.task = s.task\n"
	" AND t.interval = (SELECT max(interval) FROM tasks WHERE task = s.task AND interval <= s.interval);\n"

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

	"CREATE VIEW call_details AS SELECT c.time, f.name AS function, c.pid, c.tid, c.n, c.wall_ns,\n"
	" iif(c.changed_thread, NULL, c.cpu_ns) AS cpu_ns, iif(c.has_off_cpu, c.wait_ns, NULL) AS wait_ns,\n"
	" iif(c.has_off_cpu, c.blocked_ns, NULL) AS blocked_ns, (SELECT group_concat(function, ';') FROM\n"
	"  (SELECT function FROM call_frames WHERE stack = c.stack ORDER BY place)) AS stack, c.detail\n"
	"FROM calls c JOIN entries n ON n.id = c.entry\n"
	"JOIN functions f ON f.trigger_id = n.request AND f.function = c.function;\n"

	"CREATE VIEW call_figures AS SELECT c.time, f.name AS function, c.pid, c.tid, c.n, c.depth, c.tail_call,\n"
	" c.wall_ns, e.name AS event, CASE WHEN c.changed_thread THEN NULL WHEN e.slot = 0 THEN c.cpu_ns\n"
	" WHEN e.via_perf THEN coalesce(json_extract(c.counts, '$[' || (e.slot - 2) || ']'), 0)\n"
	"  * iif(e.scale, e.scale, 1) END AS count\n"
	"FROM calls c JOIN entries n ON n.id = c.entry JOIN triggers t ON t.id = n.request\n"
	"JOIN functions f ON f.trigger_id = t.id AND f.function = c.function\n"
	"JOIN events e ON e.list = t.list AND e.slot <> 1";

const struct sql_table *const schema_tables[SCHEMA_TABLES] = {
	&schema_run,           &schema_ending,        &schema_metrics,     &schema_events,
	&schema_intervals,     &schema_tasks,         &schema_states,      &schema_counts,
	&schema_times,         &schema_totals,        &schema_entries,     &schema_profiles,
	&schema_profile_steps, &schema_modules,       &schema_symbols,     &schema_frames,
	&schema_nodes,         &schema_stacks,        &schema_gains,       &schema_code,
	&schema_call_requests, &schema_functions,     &schema_call_steps,  &schema_call_functions,
	&schema_call_totals,   &schema_kept_calls,    &schema_calls,       &schema_machine,
	&schema_quotas,        &schema_wait_requests, &schema_wait_frames, &schema_wait_places,
	&schema_wait_shares,   &schema_call_frames,   &schema_call_places, &schema_call_values,
};

void schema_create(struct database *database)
{
	for (size_t i = 0; i < SCHEMA_TABLES; i++)
		sql_table_create(database, schema_tables[i]);
	database_run(database, views);
}
