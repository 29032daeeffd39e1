#include "ui/table/profile/code_columns.h"

#include <inttypes.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/table/profile/profile_cells.h"

/* The variants. */
enum {
	SOURCE = 1 << PROFILE_SOURCE,
	INSTRUCTIONS = 1 << PROFILE_INSTRUCTIONS,
};

COLUMN_READER(read_address, cell_format("0x%" PRIx64, ((const struct code_listing_row *)row)->address));

static struct cell read_code_line(const struct table_column *column, const void *row)
{
	const struct code_listing_row *code = row;

	return cell_or_null(code->file, cell_number(code->line));
}

static struct cell read_code(const struct table_column *column, const void *row)
{
	const struct code_listing_row *code = row;
	bool is_on_screen = column->options.audience == AUDIENCE_SCREEN;
	/* A line that cannot be read gets its file's name, unless the screen shows that above it. */
	bool names_file = code->file && (!is_on_screen || (column->options.variant & INSTRUCTIONS));
	const char *text = code->text ? code->text : names_file ? basename(code->file) : "";

	text += text_fit(text, context_of(column)->code_offset);
	if (code->kind == CODE_LISTING_INSTRUCTION)
		return cell_format("%12" PRIx64 "  %s", code->address, text);
	if (code->kind == CODE_LISTING_LINE)
		return cell_format("%5u  %s", code->line, text);
	if (code->file && is_on_screen) /* The end of a path tells the most. */
		return cell_text(code->file + text_fit(code->file, text_width(code->file) - column->width));
	return cell_text(code->file ? code->file : "  ...");
}

static const struct column_spec code_specs[] = {
	{ "type", .constant = "profile_line", .variants = SOURCE },
	{ "type", .constant = "profile_instruction", .variants = INSTRUCTIONS },
	{ "text", COLUMN_MEMBER(struct code_listing_row, text), .csv_before = "latency" },
	{ "address", .read = read_address, .variants = INSTRUCTIONS, .csv_before = "text" },
	{ "function", .read = profile_cells_read_function },
	{ "file", COLUMN_MEMBER(struct code_listing_row, file), .zero_is_null = true },
	{ "line", .read = read_code_line },
	{ "self", .read = profile_cells_read_weight, .offset = offsetof(struct code_listing_row, self) },
	{ "self_pct", "SELF%", profile_cells_read_percent, PERCENT_OF(struct code_listing_row, self), .blank = "" },
	{ "total", .read = profile_cells_read_weight, .offset = offsetof(struct code_listing_row, total) },
	{ "total_pct", "TOTAL%", profile_cells_read_percent, PERCENT_OF(struct code_listing_row, total), .blank = "" },
	{ NULL, "SOURCE", read_code, .unit = UNIT_TEXT, .variants = SOURCE, .indent = 1, .stretch = 1 },
	{ NULL, "INSTRUCTIONS", read_code, .unit = UNIT_TEXT, .variants = INSTRUCTIONS, .indent = 1, .stretch = 1 },
};

void code_columns_make(struct table_columns *columns, enum profile_table table, enum audience audience,
                       const struct profile_context *context)
{
	static const struct table code_table = { code_specs, .count = COUNT_OF(code_specs) };
	unsigned variant = context ? 1U << table : 0;

	table_columns_make(columns, &code_table, (struct table_options){ audience, variant, .context = context });
}
