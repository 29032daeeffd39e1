#include "ui/screen/widgets/profile_rows.h"

#include "src/base/text.h"
#include "ui/table/profile/profile_summary.h"

void profile_rows_lay_out(struct table_widget *widget, const struct canvas *canvas,
                          const struct profile_context *context, const char *sorted_by)
{
	struct table_columns columns;

	profile_columns_make(&columns, PROFILE_HOTSPOTS, AUDIENCE_SCREEN, context);
	table_widget_init(widget, canvas, &columns, sorted_by);
	table_widget_arrange(widget, COLS);
}

void profile_rows_explain(const struct canvas *canvas, const struct profile_context *context, const struct hotspot *row)
{
	const struct profile_module *module = &context->profile->modules.items[row->module];
	enum symbol_kind kind = row->symbol ? row->symbol->kind : SYMBOL_UNNAMED;
	char text[3 * NAME_SIZE] = "";
	const char *meaning = row->symbol ? profile_summary_explain_frame(context->profile, row->symbol) : NULL;
	const char *lack = row->symbol ? profile_summary_lack(module, kind != SYMBOL_UNNAMED) : module->remark;
	char more[256];

	if (meaning) {
		text_append(text, sizeof text, "%s", meaning);
	} else if (kind == SYMBOL_GAP) {
		text_append(text, sizeof text, "these stacks " PROFILE_SUMMARY_CUT_STACKS);
	} else if (kind == SYMBOL_DATA) {
		profile_summary_datum(context->profile, &context->query, row, more, sizeof more);
		text_append(text, sizeof text, "%s%s%s%s%s", row->symbol->name, *module->name ? " in " : "",
		            module->name, *more ? ": " : "", more);
	} else if (row->file) {
		text_append(text, sizeof text, "%s:%u in %s", row->file, row->line, module->name);
		if (profile_lacks_inlined(module))
			text_append(text, sizeof text, ": %s", module->remark);
	} else if (*lack && (kind == SYMBOL_UNNAMED || context->query.by == BY_LINE)) {
		text_append(text, sizeof text, "%s: %s", module->name, lack);
	} else if (kind == SYMBOL_INLINED && !context->query.credits_inlined) {
		text_append(text, sizeof text,
		            "inlined, so its samples count for the function around it; I counts them here");
	} else if (row->symbol && text_width(row->symbol->name) > COLS / 3) {
		text_append(text, sizeof text, "%s", row->symbol->name);
	}
	canvas_explain(canvas, text);
}
