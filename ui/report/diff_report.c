#include "ui/report/diff_report.h"

#include <math.h>
#include <poll.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/model/notice.h"
#include "ui/report/group_totals.h"
#include "ui/table/comparison/diff_columns.h"
#include "ui/table/profile/profile_advice.h"

enum {
	USUAL_ROWS = 15, /* Of functions, for people. Significant ones are printed beyond that. */
};

static const char *const side_names[DIFF_SIDES] = { "old", "new" };

struct diff_report {
	struct comparison_report out;
	const struct diff_basis *basis;
	struct figure_comparison figures[COMPARED_LIMIT];
	size_t figure_count;
	struct function_diff functions;
	bool has_functions;
	struct vector notices; /* Owned. */
};

static void end_stretch(struct recording_sums *sums, struct group_totals *totals)
{
	if (!totals->latest)
		return;
	struct snapshot *finished = group_totals_finish(totals);

	recording_sums_add_totals(sums, finished);
	snapshot_release(finished);
	group_totals_free(totals);
	*totals = (struct group_totals){ .by = GROUP_OF_ALL };
}

bool diff_report_read(struct recording_sums *sums, struct source *replay, struct error *err)
{
	struct group_totals totals = { .by = GROUP_OF_ALL };
	bool is_sound = true;

	for (bool has_ended = false; !has_ended;) {
		struct update *update = replay->take(replay);

		if (!update) {
			poll(&(struct pollfd){ replay->fd, .events = POLLIN }, 1, -1);
			continue;
		}
		if (update->kind == UPDATE_SNAPSHOT) {
			if (totals.latest && totals.latest->totals_begin_ns != update->snapshot->totals_begin_ns)
				end_stretch(sums, &totals);
			recording_sums_add_interval(sums, group_totals_add(&totals, update->snapshot));
		} else if (update->kind == UPDATE_PROFILE) {
			function_sums_take(&sums->functions, update->profile, recording_sums_part(sums));
		} else if (update->kind == UPDATE_FAILURE) {
			is_sound = error_set(err, "%s", update->message);
		} else if (update->kind == UPDATE_END) {
			sums->outcome = update->outcome;
			has_ended = true;
		}
		source_free_update(update);
	}
	end_stretch(sums, &totals);
	function_sums_finish(&sums->functions, recording_sums_part(sums));
	return is_sound &&
	       (sums->totals.wall_ns > 0 || error_set(err, "%s has no interval; record for longer", sums->path));
}

static int exit_status_of(const struct recording_sums *sums)
{
	return sums->run->target_kind == TARGET_COMMAND && !sums->outcome.is_unknown ? sums->outcome.exit_status : -1;
}

static void print_heading(struct diff_report *report)
{
	const struct diff_basis *basis = report->basis;
	struct printer *printer = &report->out.printer;
	char length[NUMBER_SIZE];
	char moment[NUMBER_SIZE];

	for (size_t side = 0; side < DIFF_SIDES; side++) {
		const struct recording_sums *sums = basis->sides[side];
		const struct run_header *origin = &sums->run->origin;

		number_format(length, sums->totals.wall_ns, UNIT_TIME);
		number_format_moment(moment, sums->time);
		printer_text(printer, "%s is %s: %s of %s, from %s", side == DIFF_OLD ? "OLD" : "NEW", sums->path,
		             length, origin->target, moment);
		printer_record(printer, &diff_columns_recording,
		               &(struct diff_side){ side_names[side], sums->path, origin->target, sums->time,
		                                    sums->totals.wall_ns, figure_diff_scale(basis, side),
		                                    exit_status_of(sums) });
	}
	number_format(length, basis->sides[DIFF_OLD]->totals.wall_ns * figure_diff_scale(basis, DIFF_OLD), UNIT_TIME);
	printer_text(printer,
	             basis->is_of_rates ? "Both are shown for %s, the length of the shorter."
	                                : "Both are shown in total.",
	             length);
}

static void make_columns(const struct diff_report *report, struct table_columns tables[2])
{
	const struct recording_sums *new = report->basis->sides[DIFF_NEW];
	enum audience audience = report->out.printer.format->audience;

	table_columns_make(&tables[0], &comparison_columns,
	                   (struct table_options){ audience, COMPARISON_OF_RECORDINGS, .context = &new->figures });
	table_columns_make(&tables[1], &diff_columns_function,
	                   (struct table_options){ audience, new->functions.query.by == BY_MODULE ? DIFF_OF_MODULES : 0,
	                                           .context = &report->functions });
}

static const char *name_subject(const struct sampling *sampling)
{
	if (!sampling->event.is_clock || sampling_has_waits(sampling))
		return sampling_subject(sampling);
	return sampling->event.scope == SCOPE_USER     ? "CPU time in user mode"
	       : sampling->event.scope == SCOPE_KERNEL ? "CPU time in kernel mode"
	                                               : "CPU time";
}

static void describe_profiles(struct diff_report *report)
{
	const struct function_diff *diff = &report->functions;
	const struct function_sums *old = &report->basis->sides[DIFF_OLD]->functions;
	char numbers[3][NUMBER_SIZE];

	number_format(numbers[0], diff->sums[DIFF_OLD], diff->unit);
	number_format(numbers[1], diff->sums[DIFF_NEW], diff->unit);
	number_format(numbers[2], old->length_ns * diff->scales[DIFF_OLD], UNIT_TIME);
	printer_blank_line(&report->out.printer);
	printer_text(&report->out.printer, "Profile of %s%s%s: %s in OLD, %s in NEW",
	             name_subject(&diff->match.profile->sampling), diff->is_of_rates ? ", for " : "",
	             diff->is_of_rates ? numbers[2] : "", numbers[0], numbers[1]);
}

static void print_functions(struct diff_report *report, struct table_columns *columns)
{
	struct printer *printer = &report->out.printer;
	const struct function_diff *diff = &report->functions;
	size_t printed = 0;

	describe_profiles(report);
	for (size_t i = 0; printer_is_for_people(printer) && i < diff->rows.count; i++)
		if (i < USUAL_ROWS || diff->rows.items[i].is_significant)
			table_columns_widen(columns, &diff->rows.items[i]);
	printer_titles(printer, columns);
	for (size_t i = 0; i < diff->rows.count; i++) {
		if (!printer_is_for_people(printer) || i < USUAL_ROWS || diff->rows.items[i].is_significant) {
			printer_row(printer, columns, &diff->rows.items[i]);
			printed++;
		}
	}
	if (printed < diff->rows.count && printer->format->row)
		printer_text(printer, "and %zu smaller changes, which --format csv lists", diff->rows.count - printed);
}

static void print_stacks(struct diff_report *report)
{
	struct printer *printer = &report->out.printer;

	describe_profiles(report);
	function_diff_add_stacks(&report->functions, report->basis);
	printer->format->profile(printer, report->functions.match.profile,
	                         &(struct profile_query){ .is_diff = true, .is_of_amounts = true });
}

static void advise_on_side(const struct diff_report *report, const struct recording_sums *sums, struct vector *advice)
{
	struct vector on_profile = { 0 };
	double nothing[RECORDING_PARTS] = { 0 };

	if (*sums->left_out->message)
		vector_push(advice, alloc_format("a file is left out: %s", sums->left_out->message));
	if (sums->outcome.is_unknown && !sums->is_part)
		vector_push(advice,
		            alloc_string("it was cut short, or is still being written; only what it has is compared"));
	if (report->basis->is_of_rates && isnan(recording_sums_margin(sums, nothing, COMPARISON_RISK)))
		vector_push(advice, alloc_string("one interval does not show how steady the rates are, so no change is "
		                                 "judged; record for longer, or with a shorter -d"));
	if (report->has_functions && sums->functions.has_other_profiles)
		vector_push(advice, alloc_string("only the profiles that are like its first are compared; to compare "
		                                 "another, record it by itself"));
	if (report->has_functions)
		profile_advice_give(sums->functions.profiles.items[0], BY_FUNCTION, &on_profile);
	VECTOR_EACH (const char, sentence, &on_profile) {
		struct error for_next = notice_for_next_recording(sentence);

		vector_push(advice, alloc_string(for_next.message));
	}
	vector_free_items(&on_profile);
}

/* What holds for both recordings is said once. */
static void advise_on_sides(struct diff_report *report)
{
	const struct recording_sums *const *sides = report->basis->sides;
	struct vector advice[DIFF_SIDES] = { 0 };

	for (size_t side = 0; side < DIFF_SIDES; side++)
		advise_on_side(report, sides[side], &advice[side]);
	VECTOR_EACH (const char, sentence, &advice[DIFF_OLD])
		vector_push(&report->notices,
		            alloc_format("%s: %s",
		                         text_is_listed(&advice[DIFF_NEW], sentence) ? "each recording"
		                                                                     : sides[DIFF_OLD]->path,
		                         sentence));
	VECTOR_EACH (const char, sentence, &advice[DIFF_NEW])
		if (!text_is_listed(&advice[DIFF_OLD], sentence))
			vector_push(&report->notices, alloc_format("%s: %s", sides[DIFF_NEW]->path, sentence));
	for (size_t side = 0; side < DIFF_SIDES; side++)
		vector_free_items(&advice[side]);
}

static void advise(struct diff_report *report)
{
	const struct recording_sums *old = report->basis->sides[DIFF_OLD];
	const struct recording_sums *new = report->basis->sides[DIFF_NEW];

	advise_on_sides(report);
	if (report->has_functions && report->functions.leaves_out_kernel)
		vector_push(&report->notices,
		            alloc_string("the kernel's functions are left out, as only one recording has "
		                         "samples of them; record both as one user"));
	if (report->basis->is_of_rates && recording_sums_is_whole_run(old) != recording_sums_is_whole_run(new))
		vector_push(
			&report->notices,
			alloc_format("only %s is of a command's whole run, so rates are compared; for totals, record "
		                     "both to the end",
		                     (recording_sums_is_whole_run(old) ? old : new)->path));
	if (strcmp(old->run->origin.host, new->run->origin.host) != 0)
		vector_push(
			&report->notices,
			alloc_format("the recordings are from different hosts, %s and %s; if their speeds differ, go "
		                     "by counts and not by times",
		                     old->run->origin.host, new->run->origin.host));
}

/* A run that has failed early uses less of everything, and must not pass for that. */
static void check_endings(struct diff_report *report, const struct gates *gates)
{
	const struct recording_sums *const *sides = report->basis->sides;
	struct error difference;

	if (!recording_sums_is_whole_run(sides[DIFF_OLD]) || !recording_sums_is_whole_run(sides[DIFF_NEW]) ||
	    exit_status_of(sides[DIFF_OLD]) == exit_status_of(sides[DIFF_NEW]))
		return;
	error_set(&difference,
	          "the command ended with status %d in %s and with %d in %s, so it may not have done the same work; "
	          "record two runs that end alike",
	          exit_status_of(sides[DIFF_OLD]), sides[DIFF_OLD]->path, exit_status_of(sides[DIFF_NEW]),
	          sides[DIFF_NEW]->path);
	if (gates->count)
		report->out.unjudged = difference;
	else
		vector_push(&report->notices, alloc_string(difference.message));
}

/* NULL, with the reason, if the recordings do not both have the gate's figure. */
static const struct figure_comparison *find_gated(const struct diff_report *report, const struct gate *gate,
                                                  struct error *err)
{
	const struct compared_figures *figures = &report->basis->sides[DIFF_NEW]->figures;
	int position = compared_figures_find(figures, gate->figure);
	struct compared_figures common = { .count = report->figure_count };

	for (size_t i = 0; i < report->figure_count; i++) {
		if (position >= 0 && report->figures[i].figure == &figures->items[position])
			return &report->figures[i];
		common.items[i] = *report->figures[i].figure;
	}
	if (position == COMPARED_WALL)
		error_usage(err,
		            "--fail-over: rates are compared, which have no wall time; name another figure, or give "
		            "--totals");
	else
		gate_refuse(gate, &common, err);
	return NULL;
}

static bool print_all(struct diff_report *report, const struct gates *gates, int *exit_status, struct error *err)
{
	struct run_header header = report->basis->sides[DIFF_NEW]->run->origin;
	struct table_columns tables[2];

	make_columns(report, tables);
	comparison_report_start(&report->out, tables, COUNT_OF(tables), &header);
	print_heading(report);
	if (format_is_only_for_profiles(report->out.printer.format)) {
		print_stacks(report);
	} else {
		printer_blank_line(&report->out.printer);
		comparison_report_figures(&report->out, &tables[0], report->figures, report->figure_count);
		if (report->has_functions)
			print_functions(report, &tables[1]);
		printer_blank_line(&report->out.printer);
		printer_text(&report->out.printer,
		             "\"more\" and \"less\" assume that times vary by %g%% from run to run (--noise).",
		             100 * report->basis->time_noise);
	}
	advise(report);
	check_endings(report, gates);
	comparison_report_notices(&report->out, &report->notices);
	for (const struct gate *gate = gates->items; gate < gates->items + gates->count; gate++)
		comparison_report_check(&report->out, gate, find_gated(report, gate, err));
	return comparison_report_close(&report->out, true, exit_status, err);
}

bool diff_report_print(struct diff_basis *basis, const struct format *format, const char *path,
                       const struct gates *gates, int *exit_status, struct error *err)
{
	struct diff_report report = { .basis = basis };
	struct error no_functions;
	bool has_any_profile =
		basis->sides[DIFF_OLD]->functions.profiles.count || basis->sides[DIFF_NEW]->functions.profiles.count;

	basis->risk = COMPARISON_RISK / 2;
	report.has_functions = function_diff_make(&report.functions, basis, &no_functions);
	if (!report.has_functions)
		basis->risk = COMPARISON_RISK;
	if (!report.has_functions && has_any_profile)
		vector_push(&report.notices, alloc_string(no_functions.message));
	report.figure_count = figure_diff_compare(basis, report.figures, &report.notices);
	bool is_valid = report.has_functions || !format_is_only_for_profiles(format) ||
	                error_set(err, "%s", no_functions.message);

	for (size_t i = 0; is_valid && i < gates->count; i++)
		is_valid = find_gated(&report, &gates->items[i], err);
	bool succeeded = is_valid && comparison_report_open(&report.out, format, path, NULL, err) &&
	                 print_all(&report, gates, exit_status, err);

	if (report.has_functions)
		function_diff_free(&report.functions);
	vector_free_items(&report.notices);
	return succeeded;
}
