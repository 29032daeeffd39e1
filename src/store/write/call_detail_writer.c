#include "src/store/write/call_detail_writer.h"

enum {
	MAX_REMEMBERED_STACKS = 100000
};

/* Returns the stack's id; 0 for NULL. */
static uint64_t add_stack(struct call_detail_writer *writer, struct database *database, const struct call_stack *stack)
{
	uint32_t id = stack ? key_map_find(&writer->stacks, stack->hash) : 0;

	if (id || !stack)
		return id;
	if (writer->stacks.count == MAX_REMEMBERED_STACKS)
		key_map_free(&writer->stacks);
	id = key_map_add(&writer->stacks, stack->hash, ++writer->stack_count);
	for (size_t i = 0; i < stack->depth; i++)
		sql_table_write(database, &schema_call_frames,
		                &(struct call_frame_row){ id, i, stack->depth, stack->frames[i] });
	return id;
}

void call_detail_writer_add(struct call_detail_writer *writer, struct database *database, struct call_row *row)
{
	const struct call_detail *detail = row->call.detail;

	row->detail = detail ? ++writer->detail_count : 0;
	row->stack = detail ? add_stack(writer, database, detail->stack) : 0;
	row->lacks = detail ? detail->lacks : 0;
	for (size_t i = 0; detail && i < detail->places.count; i++)
		sql_table_write(database, &schema_call_places,
		                &(struct call_place_row){ row->detail, i,
		                                          add_stack(writer, database, detail->places.items[i].stack),
		                                          detail->places.items[i] });
	for (size_t i = 0; detail && !writer->omits_arguments && i < detail->values.count; i++)
		sql_table_write(database, &schema_call_values,
		                &(struct call_value_row){ row->detail, i, detail->values.items[i] });
}
