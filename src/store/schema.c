#include "src/store/schema.h"

#include "src/store/schema_views.h"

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
	SERIAL_COLUMN("focus", task.serial), ENUM_COLUMN("focus_kind", task.kind, row_kinds), COLUMN("focus_pid", task.pid), \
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
	COLUMN("stack", stack, .since = 2), COLUMN("lacks", lacks, .since = 2), \
	COLUMN("unknown_events", call.unknown_events, .since = 2)
/* NOLINTEND(bugprone-macro-parentheses) */
/* The numbers of the sections are part of the format. */
#define IN_INTERVAL_PACK(number) .pack = PACK_OF_INTERVAL, .section = (number)
#define IN_ENTRY_PACK(number) .pack = PACK_OF_ENTRY, .section = (number)

#define ROW struct run_row
const struct sql_table schema_run = { "run", "id", true, COLUMNS(
	COLUMN("id", id), COLUMN("version", run.origin.version), COLUMN("host", run.origin.host),
	COLUMN("kernel", run.origin.kernel), COLUMN("time", run.origin.time), COLUMN("target", run.origin.target),
	ENUM_COLUMN("target_kind", run.target_kind, target_kinds), ENUM_COLUMN("first_view", run.view, run_view_names),
	COLUMN("on_screen", run.on_screen), COLUMN("interval_ns", run.interval_ns), COLUMN("limits", run.limits),
	COLUMN("sort", run.sort), COLUMN("threads", run.threads), COLUMN("hide_idle", run.hide_idle),
	COLUMN("reversed", run.reversed), COLUMN("profile_by", run.by), COLUMN("profile_function", run.function),
	COLUMN("recent", run.recent), COLUMN("by_total", run.by_total), COLUMN("inlined", run.credits_inlined),
	COLUMN("tasks_by", run.tasks_by, .since = 2), COLUMN("own", run.by_own, .since = 2),
	COLUMN("tasks_before", serials_before, .since = 2)) };

#undef ROW
#define ROW struct ending_row
const struct sql_table schema_ending = { "ending", "id", true, COLUMNS(
	COLUMN("id", id), COLUMN("intervals", intervals), COLUMN("entries", entries),
	ENUM_COLUMN("ended_by", outcome.ending, endings), COLUMN("exit_status", outcome.exit_status),
	COLUMN("threads", outcome.threads), COLUMN("threads_counted", outcome.threads_counted),
	COLUMN("threads_spared", outcome.cost.spared), COLUMN("own_cpu_ns", outcome.own_cpu_ns),
	COLUMN("target_cpu_ns", outcome.cost.cpu_ns), COLUMN("worst_slowdown", outcome.cost.worst_share),
	COLUMN("unknown", outcome.is_unknown, .since = 2)) };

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
	COLUMN("copy_of", event.copy_of), CLOCK_COLUMN("counted_since_ns", counted_since_ns)) };

#undef ROW
#define ROW struct interval_row
const struct sql_table schema_intervals = { "intervals", "id", true, COLUMNS(
	COLUMN("id", id), COLUMN("time", snapshot.time), CLOCK_COLUMN("begin_ns", snapshot.begin_ns),
	CLOCK_COLUMN("end_ns", snapshot.end_ns), COLUMN("list", list), COLUMN("whole", keyframe), COLUMN("entries", entries),
	COLUMN("metrics", metrics), COLUMN("threads", snapshot.threads),
	COLUMN("threads_counted", snapshot.threads_counted), COLUMN("threads_spared", snapshot.overhead.spared),
	COLUMN("own_cpu_ns", snapshot.own_cpu_ns), COLUMN("target_cpu_ns", snapshot.overhead.cpu_ns),
	COLUMN("worst_slowdown", snapshot.overhead.worst_share), COLUMN("load", snapshot.machine.load),
	COLUMN("busy_share", snapshot.machine.busy_share),
	COLUMN("memory_used_bytes", snapshot.machine.memory_used_bytes),
	COLUMN("memory_bytes", snapshot.machine.memory_bytes), COLUMN("cpus", snapshot.machine.cpus),
	COLUMN("details", details_checksum), COLUMN("has_quotas", snapshot.cgroups.is_known, .since = 2),
	COLUMN("complete_sums", snapshot.complete_sums, .since = 2), COLUMN("cpu_pct", cpu_percent, .since = 2)) };

/* A quick way to read these columns of many intervals, without checking their rows. */
const struct sql_table schema_interval_loads = { "intervals", "id", false, COLUMNS(
	COLUMN("id", id), COLUMN("time", snapshot.time), COLUMN("begin_ns", snapshot.begin_ns),
	COLUMN("end_ns", snapshot.end_ns), COLUMN("cpu_pct", cpu_percent)), .since = 2 };

#undef ROW
#define ROW struct logged_finding
const struct sql_table schema_findings = { "findings", "id", true, COLUMNS(
	COLUMN("id", id), COLUMN("kind", kind), COLUMN("begin_time", begin_time), COLUMN("end_time", end_time),
	COLUMN("worst_time", worst_time), COLUMN("score", score), COLUMN("pid", pid), COLUMN("tid", tid),
	COLUMN("name", name), COLUMN("summary", summary)), .since = 2 };

#undef ROW
#define ROW struct machine_row
const struct sql_table schema_machine = { "machine", "interval", true, IN_INTERVAL_PACK(0), COLUMNS(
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
	SERIAL_COLUMN("task", task.serial), COLUMN("interval", interval), SERIAL_COLUMN("process", process),
	ENUM_COLUMN("kind", task.kind, row_kinds), COLUMN("pid", task.pid), COLUMN("tid", task.tid),
	COLUMN("name", task.name), COLUMN("start_ticks", task.start_ticks), CLOCK_COLUMN("since_ns", task.since_ns),
	COLUMN("uid", info.uid), COLUMN("user", user), COLUMN("command_line", command_line),
	COLUMN("cgroup", cgroup), COLUMN("ppid", info.ppid, .since = 2)) };

const struct sql_table schema_states = { "states", "interval, task", false, IN_INTERVAL_PACK(1), COLUMNS(
	COLUMN("interval", interval), SERIAL_COLUMN("task", task.serial), COLUMN("described", is_described),
	COLUMN("life", life), COLUMN("state", state), COLUMN("processor", task.processor),
	COLUMN("offline", task.offline), COLUMN("spared", task.is_spared), COLUMN("refusal", task.open_errno),
	CLOCK_COLUMN("until_ns", task.until_ns), COLUMN("unsplit_ns", task.unsplit_ns), COLUMN("threads", info.threads),
	COLUMN("threads_counted", info.threads_counted), COLUMN("resident_bytes", info.resident_bytes),
	COLUMN("processes", info.members.gone, .since = 2)) };

#undef ROW
#define ROW struct ancestor_row
const struct sql_table schema_ancestors = { "ancestors", "task, place", true, COLUMNS(
	SERIAL_COLUMN("task", task), COLUMN("place", place), COLUMN("pid", pid), COLUMN("name", name)), .since = 2 };

#undef ROW
#define ROW struct quota_row
const struct sql_table schema_quotas = { "quotas", "interval, place", false, IN_INTERVAL_PACK(5), COLUMNS(
	COLUMN("interval", interval), COLUMN("place", place), COLUMN("cgroup", limit.path), COLUMN("owner", limit.owner),
	COLUMN("quota", limit.quota), COLUMN("throttled", limit.throttled_share),
	COLUMN("estimated", limit.is_estimate)), .since = 2 };

#undef ROW
#define ROW struct wait_request_row
const struct sql_table schema_wait_requests = { "wait_requests", "interval", false, IN_INTERVAL_PACK(6), COLUMNS(
	COLUMN("interval", interval), COLUMN("id", request.id), FOCUS_COLUMNS(request.focus),
	COLUMN("refusal", refusal)), .since = 2 };

#undef ROW
#define ROW struct wait_place_row
const struct sql_table schema_wait_frames = { "wait_frames", "interval, stack, depth", false, IN_INTERVAL_PACK(7), COLUMNS(
	COLUMN("interval", interval), COLUMN("stack", stack), COLUMN("depth", depth),
	COLUMN("function", frame.function), COLUMN("module", frame.module), COLUMN("file", frame.file),
	COLUMN("line", frame.line), COLUMN("own", is_own)), .since = 2 };

const struct sql_table schema_wait_places = { "wait_places", "interval, id", false, IN_INTERVAL_PACK(8), COLUMNS(
	COLUMN("interval", interval), COLUMN("id", id), ENUM_COLUMN("kind", wait.kind, wait_kind_names),
	COLUMN("idle", wait.is_idle), COLUMN("hidden", wait.is_hidden), COLUMN("object", wait.object),
	COLUMN("call", wait.call), COLUMN("stack", stack),
	ENUM_COLUMN("culprit_role", wait.culprit.role, wait_role_names), COLUMN("culprit_pid", wait.culprit.pid),
	COLUMN("culprit_tid", wait.culprit.tid), COLUMN("culprit_name", wait.culprit.name),
	COLUMN("inferred", wait.culprit.is_inferred), COLUMN("deadlock", wait.culprit.is_deadlock),
	COLUMN("culprit_wait", doing)), .since = 2 };

#undef ROW
#define ROW struct wait_share_row
const struct sql_table schema_wait_shares = { "wait_shares", "interval, task, place", false, IN_INTERVAL_PACK(9), COLUMNS(
	COLUMN("interval", interval), SERIAL_COLUMN("task", task), COLUMN("place", place), COLUMN("wait", wait),
	COLUMN("share", share), COLUMN("readings", readings), ENUM_COLUMN("basis", basis, wait_bases)), .since = 2 };

#undef ROW
#define ROW struct count_row
const struct sql_table schema_counts = { "counts", "interval, task, slot", false, IN_INTERVAL_PACK(2), COLUMNS(
	COLUMN("interval", interval), SERIAL_COLUMN("task", task), COLUMN("slot", slot), COUNT_COLUMNS("count", "", value)) };

const struct sql_table schema_totals = { "totals", "interval, task, slot", false, IN_INTERVAL_PACK(4), COLUMNS(
	COLUMN("interval", interval), SERIAL_COLUMN("task", task), COLUMN("slot", slot), COUNT_COLUMNS("total", "", value)) };

const struct sql_table schema_times = { "times", "interval, task, slot", false, IN_INTERVAL_PACK(3), COLUMNS(
	COLUMN("interval", interval), SERIAL_COLUMN("task", task), COLUMN("slot", slot), COLUMN("counted_ns", counted_ns),
	COLUMN("missed_ns", missed_ns), COLUMN("turnless_ns", unscheduled_ns)) };

#undef ROW
#define ROW struct entry_row
const struct sql_table schema_entries = { "entries", "id", true, COLUMNS(
	COLUMN("id", id), COLUMN("interval", interval), CLOCK_COLUMN("ns", ns), ENUM_COLUMN("kind", kind, entry_kinds),
	COLUMN("request", request), COLUMN("symbol", symbol), COLUMN("message", message),
	COLUMN("details", details_checksum), COLUMN("whole", keyframe, .since = 2)) };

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
const struct sql_table schema_profile_steps = { "profile_steps", "entry", false, IN_ENTRY_PACK(0), COLUMNS(
	COLUMN("entry", entry), COLUMN("time", profile.time), COLUMN("samples", profile.samples),
	COLUMN("judged_stacks", profile.unwound_stacks), COLUMN("whole_stacks", profile.whole_stacks),
	COLUMN("shortened_stacks", profile.shortened_stacks), COLUMN("has_levels", profile.has_levels),
	COLUMN("running", profile.status.is_running), CLOCK_COLUMN("begin_ns", profile.status.begin_ns),
	CLOCK_COLUMN("end_ns", profile.status.end_ns), COLUMN("lost", profile.status.counts.lost),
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
const struct sql_table schema_modules = { "modules", "entry, id", false, IN_ENTRY_PACK(1), COLUMNS(
	COLUMN("entry", entry), COLUMN("id", id), COLUMN("profile", profile), COLUMN("name", module.name),
	COLUMN("remark", module.remark), COLUMN("path", module.path, .since = 2),
	COLUMN("build_id", module.build_id, .since = 2)) };

const struct sql_table schema_symbols = { "symbols", "entry, id", false, IN_ENTRY_PACK(2), COLUMNS(
	COLUMN("entry", entry), COLUMN("id", id), COLUMN("profile", profile),
	ENUM_COLUMN("kind", symbol.kind, symbol_kinds), COLUMN("name", symbol.name), COLUMN("module", symbol.module),
	COLUMN("pid", symbol.pid), COLUMN("tid", symbol.tid)) };

const struct sql_table schema_frames = { "frames", "entry, id", false, IN_ENTRY_PACK(3), COLUMNS(
	COLUMN("entry", entry), COLUMN("id", id), COLUMN("profile", profile), COLUMN("symbol", frame.symbol),
	COLUMN("host", frame.inlined_into), COLUMN("outermost", outermost), COLUMN("file", frame.file),
	COLUMN("line", frame.line), COLUMN("address", frame.address)) };

const struct sql_table schema_nodes = { "nodes", "entry, id", false, IN_ENTRY_PACK(4), COLUMNS(
	COLUMN("entry", entry), COLUMN("id", id), COLUMN("profile", profile), COLUMN("parent", node.parent),
	COLUMN("frame", node.frame)) };

const struct sql_table schema_stacks = { "stacks", "entry, id", false, IN_ENTRY_PACK(5), COLUMNS(
	COLUMN("entry", entry), COLUMN("id", id), COLUMN("profile", profile), COLUMN("node", stack.node),
	COLUMN("thread", stack.thread), COLUMN("datum", stack.data_symbol),
	ENUM_COLUMN("level", stack.level, profile_level_names)) };

const struct sql_table schema_gains = { "gains", "entry, stack", false, IN_ENTRY_PACK(6), COLUMNS(
	COLUMN("entry", entry), COLUMN("stack", id), COLUMN("samples", stack.weights.samples),
	COLUMN("weight", stack.weights.total), COLUMN("latency", stack.weights.latency),
	COLUMN("latency_samples", stack.weights.latency_samples)) };

#undef ROW
#define ROW struct code_row
const struct sql_table schema_code = { "code", "entry, place", false, IN_ENTRY_PACK(7), COLUMNS(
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
const struct sql_table schema_call_steps = { "call_steps", "entry", false, IN_ENTRY_PACK(8), COLUMNS(
	COLUMN("entry", entry), CLOCK_COLUMN("end_ns", end_ns), COLUMN("running", is_running), COLUMN("threads", threads),
	COLUMN("threads_probed", threads_probed), COLUMN("unlisted", unlisted),
	COUNT_COLUMNS("probe_share", "probe_share_", probe_share)) };

#undef ROW
#define ROW struct call_function_row
const struct sql_table schema_call_functions = { "call_functions", "entry, function", false, IN_ENTRY_PACK(9), COLUMNS(
	COLUMN("entry", entry), COLUMN("function", function), COLUMN("pid", calls.pid), COLUMN("symbol", calls.symbol),
	COLUMN("module", calls.module), ENUM_COLUMN("method", calls.method, probe_method_names),
	COLUMN("exit_probes", calls.exit_count), COLUMN("nested", calls.has_nested),
	COLUMN("refusal", calls.refusal.message), COLUMN("wall_octaves", calls.wall_histogram),
	COLUMN("spreads", spreads), COLUMN("threads", thread_count), COLUMN("slowest", slowest_count),
	COLUMN("latest", latest_count)) };

#undef ROW
#define ROW struct call_total_row
const struct sql_table schema_call_totals = { "call_totals", "entry, function, place", false, IN_ENTRY_PACK(10), COLUMNS(
	COLUMN("entry", entry), COLUMN("function", function), COLUMN("place", place), COLUMN("pid", total.pid),
	COLUMN("tid", total.tid), COLUMN("name", total.name), COLUMN("entries", total.counts.entries),
	COLUMN("exits", total.counts.exits), COLUMN("skipped", total.counts.skipped),
	COLUMN("measured", total.counts.measured), COLUMN("abandoned", total.counts.abandoned),
	COLUMN("open", total.counts.open), COLUMN("open_ns", total.counts.open_ns),
	COLUMN("past_limit", total.counts.past_limit), COLUMN("lost", total.counts.lost),
	COLUMN("tail_calls", total.counts.partial), COLUMN("changed_thread", total.counts.changed_thread),
	COLUMN("min_ns", total.wall.min), COLUMN("p50_ns", total.wall.p50), COLUMN("p99_ns", total.wall.p99),
	COLUMN("max_ns", total.wall.max), AMOUNT_COLUMNS(total.sums),
	COLUMN("missed_ns", total.missed_ns, .since = 2)) };

#undef ROW
#define ROW struct call_row
const struct sql_table schema_kept_calls = { "kept_calls", "entry, function, shelf, place", false, IN_ENTRY_PACK(11), COLUMNS(
	COLUMN("entry", entry), COLUMN("function", call.function), ENUM_COLUMN("shelf", kept_in, kept_lists),
	COLUMN("place", place), CALL_COLUMNS) };

const struct sql_table schema_calls = { "calls", "entry, place", false, IN_ENTRY_PACK(12), COLUMNS(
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
	&schema_findings,      &schema_ancestors,
};

void schema_create(struct database *database)
{
	for (size_t i = 0; i < SCHEMA_TABLES; i++)
		sql_table_create(database, schema_tables[i]);
	if (!database->packs)
		database_run(database, schema_views);
}

bool schema_keyframe_is_due(uint64_t rows, uint64_t keyframe_rows)
{
	const uint64_t fewest_rows = 20000;

	return rows > fewest_rows && rows > 20 * keyframe_rows;
}
