#include "ui/table/caption.h"

#include <stdio.h>
#include <string.h>

#include "src/base/text.h"

void caption_titles(const struct profile *profile, enum row_by by, struct caption *caption)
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

void caption_share(const struct lens *lens, const struct weights *part, const struct weights *whole,
                   char text[NUMBER_SIZE])
{
	double percent = lens_percent(lens, part, whole);

	number_format(text, percent, UNIT_PERCENT);
	if (percent < 0.05)
		strcpy(text, part->samples > 0 ? "<0.1" : "");
}

static void describe_place(const struct profile *profile, const struct hotlist *touches, const struct hot_row *row,
                           struct caption *caption)
{
	const char *module = profile->modules.items[row->module].name;
	const struct hot_row *first = NULL;
	size_t size = sizeof caption->place;

	*caption->place = '\0';
	if (!row->symbol)
		return;
	if (row->symbol->kind == SYMBOL_THREAD) {
		text_append(caption->name, sizeof caption->name, " (%d)", row->symbol->tid);
		text_append(caption->place, size, "%s (%d)", module, row->symbol->pid);
	} else if (row->symbol->kind == SYMBOL_DATUM) {
		for (size_t i = 0, count = hotlist_find_touches(touches, row, &first); i < count && i < 3; i++)
			text_append(caption->place, size, "%s%s", i ? ", " : "", first[i].symbol->name);
	} else {
		text_append(caption->place, size, "%s", row->file ? row->symbol->name : module);
		if (row->symbol->kind == SYMBOL_INLINED)
			text_append(row->file ? caption->place : caption->name, size, " (inlined)");
	}
}

void caption_row(const struct profile *profile, const struct lens *lens, const struct hotlist *list,
                 const struct hotlist *touches, const struct hot_row *row, struct caption *caption)
{
	const struct weights *sorted = lens->by_total || profile->sampling.off_cpu ? &row->total : &row->self;

	caption_share(lens, &row->self, &list->whole, caption->self);
	caption_share(lens, &row->total, &list->whole, caption->total);
	if (*caption->total && !strchr(caption->total, '<') && !lens_knows_totals(lens, profile) &&
	    lens_weight(lens, &row->total) < lens_weight(lens, &list->whole)) {
		memmove(caption->total + 1, caption->total, strlen(caption->total) + 1);
		*caption->total = '>';
	}
	*caption->amount = '\0';
	if (!lens->recent && sorted->samples > 0)
		number_format(caption->amount, profile->sampling.off_cpu ? sorted->total : sorted->samples,
		              profile->sampling.off_cpu ? UNIT_TIME : UNIT_COUNT);
	hotlist_name(profile, row, caption->name);
	describe_place(profile, touches, row, caption);
}
