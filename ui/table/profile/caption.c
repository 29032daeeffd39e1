#include "ui/table/profile/caption.h"

#include <stdio.h>
#include <string.h>

#include "src/base/text.h"

void caption_titles(const struct profile *profile, enum profile_grouping by, struct caption *caption)
{
	static const char *const titles[BY_COUNT][2] = {
		{ "FUNCTION", "MODULE" }, { "MODULE", "" },         { "LINE", "FUNCTION" },
		{ "THREAD", "PROCESS" },  { "DATA", "TOUCHED BY" },
	};

	*caption = (struct caption){ "SELF%", .total = "TOTAL%" };
	strcpy(caption->amount, profile->sampling.off_cpu ? "BLOCKED" : "SAMPLES");
	strcpy(caption->name, titles[by][0]);
	strcpy(caption->place, titles[by][1]);
}

void caption_share(const struct profile_query *query, const struct weights *part, const struct weights *whole,
                   char text[NUMBER_SIZE])
{
	double percent = profile_query_percent(query, part, whole);

	number_format(text, percent, UNIT_PERCENT);
	if (percent < 0.05)
		strcpy(text, part->samples > 0 ? "<0.1" : "");
}

static void describe_place(const struct profile *profile, const struct hotspots *touches, const struct hotspot *row,
                           struct caption *caption)
{
	const char *module = profile->modules.items[row->module].name;
	const struct hotspot *first = NULL;
	size_t size = sizeof caption->place;

	*caption->place = '\0';
	if (!row->symbol)
		return;
	if (row->symbol->kind == SYMBOL_THREAD) {
		/* Short-lived threads of one name can share a row. */
		bool is_pool = !row->symbol->tid && *row->symbol->name != '(';

		text_append(caption->name, sizeof caption->name, is_pool ? " (several)" : " (%d)", row->symbol->tid);
		text_append(caption->place, size, is_pool && !row->symbol->pid ? "%s" : "%s (%d)", module,
		            row->symbol->pid);
	} else if (row->symbol->kind == SYMBOL_DATA) {
		for (size_t i = 0, count = hotspots_find_accessors(touches, row, &first); i < count && i < 3; i++)
			text_append(caption->place, size, "%s%s", i ? ", " : "", first[i].symbol->name);
	} else {
		text_append(caption->place, size, "%s", row->file ? row->symbol->name : module);
		if (row->symbol->kind == SYMBOL_INLINED)
			text_append(row->file ? caption->place : caption->name, size, " (inlined)");
	}
}

/* A number takes one mark at most. */
static void mark(char number[NUMBER_SIZE], char sign)
{
	if (!*number || strchr("<>", *number))
		return;
	memmove(number + 1, number, strlen(number) + 1);
	*number = sign;
}

void caption_row(const struct profile *profile, const struct profile_query *query, const struct hotspots *list,
                 const struct hotspots *touches, const struct hotspot *row, struct caption *caption)
{
	const struct weights *sorted = query->by_total || profile->sampling.off_cpu ? &row->total : &row->self;

	caption_share(query, &row->self, &list->sum, caption->self);
	caption_share(query, &row->total, &list->sum, caption->total);
	if (!profile_query_knows_totals(query, profile) &&
	    profile_query_weight(query, &row->total) < profile_query_weight(query, &list->sum))
		mark(caption->total, '>');
	if (sampling_is_scaled(&profile->sampling, &profile->status)) {
		mark(caption->self, '~');
		mark(caption->total, '~');
	}
	*caption->amount = '\0';
	if (!query->recent && sorted->samples > 0)
		number_format(caption->amount, profile->sampling.off_cpu ? sorted->total : sorted->samples,
		              profile->sampling.off_cpu ? UNIT_TIME : UNIT_COUNT);
	if (profile->sampling.off_cpu && sampling_is_scaled(&profile->sampling, &profile->status))
		mark(caption->amount, '~');
	hotspots_name(profile, row, caption->name);
	describe_place(profile, touches, row, caption);
}
