#include "src/store/write/writer.h"

#include "src/base/text.h"
#include "src/store/write/profile_writer.h"

bool writer_open(struct writer *writer, const char *path, const struct recorded_settings *run,
                 const struct writer_options *options)
{
	struct database *database = &writer->file.database;

	*writer = (struct writer){ .intervals = { database, .omits_arguments = options->omits_arguments },
		                   .calls = { database, options->call_request_shift,
		                              .details.omits_arguments = options->omits_arguments } };
	if (!db_file_create(&writer->file, path, SCHEMA_FORMAT, options->is_segment))
		return false;
	database->renumbering = options->renumbering;
	db_file_begin(&writer->file);
	if (options->is_segment)
		pack_enable(database);
	schema_create(database);
	sql_table_write(database, &schema_run, &(struct run_row){ 1, *run, options->serials_before });
	db_file_commit(&writer->file);
	db_file_checkpoint(&writer->file);
	return database_ok(database);
}

void writer_close(struct writer *writer)
{
	interval_writer_free(&writer->intervals);
	profile_release(writer->profile);
	call_writer_free(&writer->calls);
	pack_disable(&writer->file.database);
	db_file_close(&writer->file);
}

/* Writes an entry's detail rows, and fills in the entry. False for a kind of update that is not recorded. */
static bool add_details(struct writer *writer, const struct update *update, struct entry_row *entry)
{
	struct database *database = &writer->file.database;

	if (update->profile) {
		entry->kind = ENTRY_PROFILE;
		entry->ns = update->profile->status.end_ns; /* Not when it came, which depends on the analysis. */
		entry->request = update->profile->sampling.id;
		profile_writer_add(database, entry->id, update->profile, writer->profile);
		profile_release(writer->profile);
		writer->profile = profile_retain(update->profile);
	} else if (update->call_stats) {
		entry->kind = ENTRY_CALL_STATS;
		entry->ns = update->call_stats->end_ns;
		entry->request = update->call_stats->request.id + writer->calls.request_shift;
		entry->keyframe = call_writer_add_stats(&writer->calls, entry->id, update->call_stats);
	} else if (update->calls && writer->calls.last) {
		entry->kind = ENTRY_CALLS;
		entry->ns = update->calls->end_ns;
		entry->request = writer->calls.last->request.id + writer->calls.request_shift;
		call_writer_add_calls(&writer->calls, entry->id, update->calls);
	} else if (update->code) {
		entry->kind = ENTRY_CODE;
		entry->request = update->code->sampling_id;
		entry->symbol = update->code->symbol;
		text_copy_clean(entry->message, sizeof entry->message, update->code->remark.message);
		profile_writer_add_annotation(database, entry->id, update->code);
	} else if (update->message) {
		entry->kind = update->kind == UPDATE_NOTICE ? ENTRY_NOTICE : ENTRY_REFUSAL;
		text_copy_clean(entry->message, sizeof entry->message, update->message);
	} else {
		return false;
	}
	return true;
}

static void add_update(struct writer *writer, const struct update *update, uint64_t received_ns)
{
	if (update->kind == UPDATE_END)
		sql_table_write(
			&writer->file.database, &schema_ending,
			&(struct ending_row){ 1, writer->intervals.current.id, writer->entries, update->outcome });
	if (update->snapshot) {
		interval_writer_add(&writer->intervals, update->snapshot, writer->entries, writer->metrics);
		return;
	}
	struct entry_row entry = { writer->entries + 1, writer->intervals.current.id, .ns = received_ns };

	if (!add_details(writer, update, &entry))
		return;
	pack_write(&writer->file.database, PACK_OF_ENTRY, entry.id);
	entry.details_checksum = sql_table_take_checksum(&writer->file.database);
	sql_table_write(&writer->file.database, &schema_entries, &entry);
	writer->entries++;
}

static void replace_finding(struct database *database, const struct logged_finding *finding)
{
	sql_table_delete(database, &schema_findings, finding->id);
	sql_table_write(database, &schema_findings, finding);
}

void writer_add(struct writer *writer, const struct write_item *item)
{
	struct database *database = &writer->file.database;

	db_file_begin(&writer->file);
	if (item->update)
		add_update(writer, item->update, item->received_ns);
	else if (item->finding)
		replace_finding(database, item->finding);
	else
		sql_table_write(database, &schema_metrics,
		                &(struct metric_row){ ++writer->metrics, *item->definition });
}
