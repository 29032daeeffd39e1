#include "ui/table/call_story.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/function_name.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/table/call_arguments.h"

enum {
	FIGURES_WIDTH = 27, /* What comes before the path in the line of a place. */
	FUNCTION_WIDTH = 40,
	LINE_SIZE = 2048,
};

/* Samples stand for a millisecond each, so less running time than this is not missed. */
static const uint64_t least_unseen_ns = 2 * NS_PER_MS;
static const double least_unseen_share = 0.05;

struct story_teller {
	struct call_story *story;
	const struct call_request *request;
	const struct call *call;
	const struct call_detail *detail; /* Never NULL. */
	int width;
	enum story_section section;
};

/* Takes over both texts. */
static struct story_line *add_line(struct story_teller *teller, char *text, char *more)
{
	ARRAY_PUSH(&teller->story->lines, (struct story_line){ teller->section, false, text, .more = more });
	return &teller->story->lines.items[teller->story->lines.count - 1];
}

static void begin_section(struct story_teller *teller, enum story_section section, const char *title)
{
	teller->section = section;
	add_line(teller, alloc_string(title), NULL)->is_title = true;
}

/* A line with a time, its share of the call's wall time, and a text. Takes over `more`. */
static struct story_line *add_time(struct story_teller *teller, struct count ns, const char *text, char *more)
{
	double wall_ns = (double)max_u64(teller->call->amounts[AMOUNT_WALL], 1);
	double share = !count_is_known(ns) ? 0 : ns.number < wall_ns ? ns.number / wall_ns : 1;
	char time[NUMBER_SIZE];
	char percent[NUMBER_SIZE] = "";

	number_format_count(time, ns, UNIT_TIME);
	if (count_is_known(ns)) {
		number_format(percent, 100 * share, UNIT_PERCENT);
		text_append(percent, sizeof percent, "%%");
	}
	struct story_line *line = add_line(teller, alloc_format("%8s %6s  %s", time, percent, text), more);

	line->share = share;
	return line;
}

static void tell_split(struct story_teller *teller)
{
	const struct call *call = teller->call;
	const char *unknown = call->has_off_cpu ? NULL
	                      : teller->request->slice_period
	                              ? "slices do not have this figure"
	                              : "it is not known for a goroutine, or in a recording of pfmtop 1.0";

	add_time(teller, calls_amount(teller->request, call, AMOUNT_CPU), "running",
	         alloc_string("on a CPU, in the program or in the kernel"));
	add_time(teller, calls_off_cpu(call, false), "waiting for a CPU",
	         alloc_string(unknown ? unknown
	                              : "preempted or just woken, while other tasks had the CPUs or a cgroup's quota "
	                                "was used up"));
	add_time(teller, calls_off_cpu(call, true), "blocked",
	         alloc_string(unknown                   ? unknown
	                      : call->is_split_in_doubt ? "some of this may have been a wait for a CPU after a wake-up"
	                                                : "asleep, or waiting for a lock, a disk or a peer"));
}

/* The first reason for which a value, or one of its members, is unknown; or NULL. */
static const char *why_unknown(const struct call_detail *detail, size_t position)
{
	for (size_t i = position; i < call_arguments_next(detail, position); i++)
		if (detail->values.items[i].kind == CALL_VALUE_UNKNOWN)
			return detail->values.items[i].text;
	return NULL;
}

static void tell_values(struct story_teller *teller)
{
	const struct call_detail *detail = teller->detail;

	if (detail->values.count)
		begin_section(teller, STORY_VALUES, "ARGUMENTS");
	for (size_t i = 0; i < detail->values.count; i = call_arguments_next(detail, i)) {
		const struct call_value *value = &detail->values.items[i];
		const char *reason = why_unknown(detail, i);
		size_t length = strlen(value->type);
		char text[LINE_SIZE] = "";

		if (value->is_result)
			text_append(text, sizeof text, "  returned %s%s", value->type, length ? " " : "");
		else
			text_append(text, sizeof text, "  %s%s%s = ", value->type,
			            length && !strchr("*&", value->type[length - 1]) ? " " : "", value->name);
		call_arguments_append(detail, i, text, sizeof text);
		add_line(teller, alloc_string(text),
		         reason ? alloc_format("? is unknown: %s", reason)
		         : value->kind == CALL_VALUE_WORD && strstr(value->type, "char *") &&
		                         strcmp(value->text, "0x0") != 0
		                 ? alloc_string(
					   "a string is shown only from the stack or from constant memory, since any "
					   "other may have changed since the call")
		         : value->kind == CALL_VALUE_REGISTER
		                 ? alloc_string("a raw register; build with -g, or install the debug package, for "
		                                "names and types")
		         : text_width(text) > teller->width ? alloc_string(text + 2)
		                                            : NULL);
	}
}

static void append_function(const struct call_frame *frame, char *text, size_t size)
{
	char name[NAME_SIZE];

	function_name_shorten(frame->function, FUNCTION_WIDTH, name, sizeof name);
	text_append(text, size, "%s", frame->is_gap ? "..." : name);
}

/* The frames of a path that are shown: from `first` to `call`, and from `tail` to the innermost. */
struct path_cut {
	size_t first, call, tail;
	bool lacks_start;
};

static void write_path(const struct call_stack *stack, struct path_cut cut, char text[LINE_SIZE])
{
	strcpy(text, cut.lacks_start ? "... > " : "");
	for (size_t i = cut.first; i < stack->depth; i = i == cut.call ? cut.tail : i + 1) {
		text_append(text, LINE_SIZE, "%s",
		            i == cut.first                      ? ""
		            : i == cut.tail && i > cut.call + 1 ? " > ... > "
		                                                : " > ");
		append_function(&stack->frames[i], text, LINE_SIZE);
	}
}

/*
 * The measured function is left out unless the time was its own. A long path first loses the inside of the library that
 * it ends in, and then its start. The program's own innermost function stays, with what that has called.
 */
static void fit_path(const struct story_teller *teller, const struct call_stack *stack, char text[LINE_SIZE])
{
	size_t last = stack->depth - 1;
	size_t own = last;

	while (own > 0 && strcmp(stack->frames[own].module, stack->frames->module) != 0)
		own--;
	struct path_cut cut = { last > 0 && !stack->frames->is_gap && !*teller->request->until, min_u64(own + 1, last),
		                .lacks_start = false };

	cut.tail = cut.call + 1;
	for (write_path(stack, cut, text); text_width(text) > teller->width - FIGURES_WIDTH;
	     write_path(stack, cut, text)) {
		if (cut.tail < last) {
			cut.tail = last;
		} else if (cut.first < own) {
			cut.first++;
			cut.lacks_start = true;
		} else {
			break;
		}
	}
}

static void tell_place(struct story_teller *teller, const struct call_place *place)
{
	const struct call_stack *stack = place->stack;
	char path[LINE_SIZE];
	char more[LINE_SIZE] = "";

	text_append(more, sizeof more, "%" PRIu64 " %s%s: ", place->count,
	            place->is_blocked && !place->is_estimate ? "time" : "sample", place->count == 1 ? "" : "s");
	for (const struct call_frame *frame = stack->frames; frame < stack->frames + stack->depth; frame++) {
		text_append(more, sizeof more, "%s", frame > stack->frames ? " > " : "");
		append_function(frame, more, sizeof more);
		if (*frame->file && strcmp(frame->module, stack->frames->module) == 0)
			text_append(more, sizeof more, " (%s:%u)", basename(frame->file), frame->line);
	}
	fit_path(teller, stack, path);
	char *text = alloc_format("%s  %s", place->is_blocked ? "blocked" : "running", path);

	add_time(teller,
	         (struct count){ (double)place->ns, .state = place->is_estimate ? VALUE_ESTIMATED : VALUE_EXACT,
	                         .may_be_high = place->is_estimate },
	         text, alloc_string(more));
	free(text);
}

static const char *why_unseen(unsigned lacks, bool is_blocked)
{
	if (is_blocked && (lacks & CALL_LACKS_PTRACE))
		return "the thread may not be traced, so its stack could not be read; start the program under pfmtop, "
		       "run as root, or set kernel.yama.ptrace_scope to 0";
	if (is_blocked && (lacks & (CALL_LACKS_KERNEL | CALL_LACKS_MEMORY | CALL_LACKS_CONSTANT_SAMPLING)))
		return "blocking for under 10ms can fall between two looks at the thread; as root, profile --off-cpu "
		       "--during sees all of it";
	if (lacks & CALL_LACKS_MEMORY)
		return "no locked memory was left for this thread's stacks; raise ulimit -l, or measure fewer threads "
		       "with -t";
	if (lacks & CALL_LACKS_CONSTANT_SAMPLING)
		return "to save overhead, this thread is sampled only once a call has run for some milliseconds; "
		       "profile --during sees all of a call";
	if (lacks & CALL_LACKS_KERNEL)
		return "time in the kernel is not sampled without privilege; run as root or with CAP_PERFMON";
	return "the copies of the stack came faster than they could be taken, or the kernel skipped samples";
}

/* The time of one kind that no place accounts for. */
static void tell_unseen(struct story_teller *teller, bool is_blocked)
{
	const struct call *call = teller->call;
	uint64_t ns = is_blocked ? call->blocked_ns : call->amounts[AMOUNT_CPU];

	for (size_t i = 0; i < teller->detail->places.count; i++)
		if (teller->detail->places.items[i].is_blocked == is_blocked)
			ns = delta_u64(teller->detail->places.items[i].ns, ns);
	if ((double)ns < least_unseen_share * (double)call->amounts[AMOUNT_WALL] || ns == 0)
		return;
	bool is_brief = !is_blocked && ns < least_unseen_ns;
	bool is_estimate = !is_blocked && ns < call->amounts[AMOUNT_CPU];

	add_time(teller,
	         (struct count){ (double)ns, .state = is_estimate ? VALUE_ESTIMATED : VALUE_EXACT,
	                         .may_be_high = is_estimate },
	         is_blocked ? "blocked  (not seen)" : "running  (not sampled)",
	         alloc_string(is_brief ? "samples come once in each millisecond; profile --during adds up many calls"
	                               : why_unseen(teller->detail->lacks, is_blocked)))
		->is_gap = true;
}

static void tell_places(struct story_teller *teller)
{
	if (!teller->call->has_off_cpu || !teller->request->takes_stacks)
		return;
	begin_section(teller, STORY_PLACES, "WHERE THE TIME WENT");
	size_t title = teller->story->lines.count;

	for (size_t i = 0; i < teller->detail->places.count; i++)
		tell_place(teller, &teller->detail->places.items[i]);
	tell_unseen(teller, true);
	tell_unseen(teller, false);
	if (teller->story->lines.count == title)
		free(teller->story->lines.items[--teller->story->lines.count].text);
}

static const char *why_no_stack(const struct story_teller *teller)
{
	unsigned lacks = teller->detail->lacks;

	if (teller->request->slice_period)
		return "slices have no stacks; profile the thread instead";
	if (!teller->request->takes_stacks)
		return "stacks were not taken, as with --no-stacks, --during or pfmtop 1.0; name the function with t";
	if (lacks & CALL_LACKS_MEMORY)
		return why_unseen(lacks, false);
	if (lacks & CALL_LACKS_BREAKPOINT)
		return "no breakpoint was left for the stack, and no sample fell in the call; measure fewer functions, "
		       "or "
		       "use --probe uprobe as root";
	return "calls came faster than their stacks could be copied, and no sample fell in this one";
}

static void tell_callers(struct story_teller *teller)
{
	const struct call_stack *stack = teller->detail->stack;

	begin_section(teller, STORY_CALLERS, "CALLED FROM");
	if (!stack)
		add_line(teller, alloc_string("  (not known)"), alloc_string(why_no_stack(teller)))->is_gap = true;
	for (size_t i = stack ? stack->depth - 1 : 0; i-- > 0;) {
		const struct call_frame *frame = &stack->frames[i];
		char name[NAME_SIZE];

		function_name_shorten(frame->function, FUNCTION_WIDTH, name, sizeof name);
		int padding = FUNCTION_WIDTH + 1 - text_width(name);

		if (frame->is_gap)
			add_line(teller, alloc_format("  %s", name),
			         alloc_string("the stack is deeper than its copy, or this code has no unwind rules"));
		else if (*frame->file)
			add_line(teller,
			         alloc_format("  %s%*s%s:%u", name, padding, "", basename(frame->file), frame->line),
			         alloc_format("%s in %s, %s:%u", frame->function, frame->module, frame->file,
			                      frame->line));
		else
			add_line(teller, alloc_format("  %s%*s%s", name, padding, "", frame->module),
			         alloc_format("%s in %s", frame->function, frame->module));
	}
}

void call_story_tell(struct call_story *story, const struct call_request *request, const struct call *call, int width)
{
	static const struct call_detail no_detail = { 0 };
	struct story_teller teller = { story, request,    call, call->detail ? call->detail : &no_detail,
		                       width, STORY_SPLIT };

	call_story_free(story);
	tell_split(&teller);
	tell_values(&teller);
	tell_places(&teller);
	tell_callers(&teller);
}

void call_story_free(struct call_story *story)
{
	for (size_t i = 0; i < story->lines.count; i++) {
		free(story->lines.items[i].text);
		free(story->lines.items[i].more);
	}
	free(story->lines.items);
	*story = (struct call_story){ 0 };
}

struct cell call_story_read_stack(const struct call_stack *stack, bool as_list)
{
	struct cell list = { .kind = CELL_LIST };
	char text[4 * CELL_TEXT_SIZE] = "";

	for (size_t i = 0; i < stack->depth; i++) {
		if (as_list)
			cell_add(&list, NULL, cell_text(stack->frames[i].function));
		else
			text_append(text, sizeof text, "%s%s", i ? ";" : "", stack->frames[i].function);
	}
	return as_list ? list : cell_format("%s", text);
}

struct cell call_story_read_places(const struct call_detail *detail)
{
	struct cell list = { .kind = CELL_LIST };

	for (size_t i = 0; i < detail->places.count; i++) {
		const struct call_place *place = &detail->places.items[i];
		struct cell object = { .kind = CELL_OBJECT };

		cell_add(&object, "state", cell_text(place->is_blocked ? "blocked" : "running"));
		cell_add(&object, "ns", cell_number((double)place->ns));
		cell_add(&object, "count", cell_number((double)place->count));
		cell_add(&object, "estimated", cell_flag(place->is_estimate));
		cell_add(&object, "stack", call_story_read_stack(place->stack, true));
		cell_add(&list, NULL, object);
	}
	return list;
}
