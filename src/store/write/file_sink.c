/* The sink for a recording that is one file. */
#include <stdlib.h>
#include <string.h>

#include "src/store/write/sink.h"

struct file_sink {
	struct sink sink; /* First, so that one pointer is both. */
	struct writer writer;
};

static struct writer *writer_of(struct sink *sink)
{
	return &((struct file_sink *)sink)->writer;
}

/* The file may have failed, or have been moved. */
static void take_state(struct sink *sink)
{
	const struct database *database = &writer_of(sink)->file.database;

	if (!database_ok(database))
		sink->failure = database->failure;
	memcpy(sink->name, database->name, sizeof sink->name);
}

static void write_item(struct sink *sink, const struct write_item *item)
{
	writer_add(writer_of(sink), item);
	take_state(sink);
}

static void commit(struct sink *sink)
{
	db_file_commit(&writer_of(sink)->file);
	take_state(sink);
}

static uint64_t maintain(struct sink *sink, struct error *notice)
{
	uint64_t due_ns = db_file_maintain(&writer_of(sink)->file, notice);

	take_state(sink);
	return due_ns;
}

static void close_file(struct sink *sink, bool deletes)
{
	struct writer *writer = writer_of(sink);

	if (deletes)
		db_file_delete(&writer->file);
	writer_close(writer);
	take_state(sink);
	if (writer->file.log_is_ahead)
		error_set(&sink->remark,
		          "a query has kept the end of the recording in %s-wal; copy both files, or once it is done "
		          "run: sqlite3 FILE 'PRAGMA journal_mode = DELETE'",
		          sink->name);
}

struct sink *file_sink_open(const struct sink_setup *setup, struct error *err)
{
	struct file_sink *file = alloc_zeroed(1, sizeof *file);

	file->sink = (struct sink){ write_item, commit, maintain, .close = close_file };
	bool is_open = writer_open(&file->writer, setup->path, &setup->run,
	                           &(struct writer_options){ .omits_arguments = setup->omits_arguments });

	take_state(&file->sink);
	if (is_open)
		return &file->sink;
	*err = file->sink.failure;
	close_file(&file->sink, true);
	free(file);
	return NULL;
}
