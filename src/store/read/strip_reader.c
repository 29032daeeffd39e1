#include "src/store/read/strip_reader.h"

#include "src/base/u64.h"

enum {
	INTERVALS_AT_ONCE = 4096,
	SNAPSHOTS_AT_ONCE = 16,
};

static void add_intervals(struct database *database, uint64_t first, uint64_t last, struct strip *strip)
{
	struct sql_query query =
		sql_table_select(database, &schema_interval_loads, "id >= ?1 AND id <= ?2 ORDER BY id", first, last);

	for (struct interval_row row = { 0 }; sql_table_next(&query, &row);) {
		double time = row.snapshot.time;

		if (sql_table_is_time(time) && row.snapshot.begin_ns < row.snapshot.end_ns)
			strip_add_piece(strip, &(struct strip_piece){ time - snapshot_seconds(&row.snapshot), time,
			                                              time, row.cpu_percent });
	}
	sql_table_take_checksum(database);
}

static void add_snapshots(struct strip_reader *reader, struct recording *recording, uint64_t first, uint64_t last,
                          struct strip *strip)
{
	const struct reader_ops *ops = recording->reader;
	struct reader_item item;

	reader->cursor = reader->cursor ? reader->cursor : ops->open_cursor(recording, 0);
	if (reader->cursor->intervals_read + 1 != first)
		ops->seek(reader->cursor, first, &(struct vector){ 0 });
	while (reader->cursor->intervals_read < last && ops->peek(reader->cursor, &item)) {
		struct update *update = ops->read(reader->cursor);

		if (!update)
			return;
		struct strip_piece piece = strip_piece_of(update->snapshot);

		strip_add_piece(strip, &piece);
		source_free_update(update);
	}
}

/* A finding is written some seconds after its time, and again as it goes on. */
static void add_findings(struct database *database, struct narrowing *narrowing, double since_time, struct strip *strip)
{
	const double longest_delay_seconds = 120;
	struct sql_query query = sql_table_select(database, &schema_findings, "end_time >= ?1 ORDER BY id",
	                                          delta_u64((uint64_t)longest_delay_seconds, (uint64_t)since_time), 0);

	for (struct logged_finding finding; sql_table_next(&query, &finding);)
		if (database_expect(database,
		                    sql_table_is_time(finding.begin_time) && sql_table_is_time(finding.end_time) &&
		                            sql_table_is_time(finding.worst_time),
		                    "a finding is out of order") &&
		    (!narrowing || narrowing_ever_has(narrowing, finding.pid)))
			strip_add_finding(strip, &finding);
}

uint64_t strip_reader_add(struct strip_reader *reader, struct recording *recording, struct narrowing *narrowing,
                          uint64_t first, struct strip *strip)
{
	struct database *database = &recording->database;
	bool has_loads = !narrowing && database->format >= schema_interval_loads.since;
	uint64_t intervals = recording->extent.intervals;
	uint64_t last = min_u64(intervals, first - 1 + (has_loads ? INTERVALS_AT_ONCE : SNAPSHOTS_AT_ONCE));

	if (first == 1 || last == intervals)
		add_findings(database, narrowing, first == 1 ? 0 : strip->last_time, strip);
	if (has_loads)
		add_intervals(database, first, last, strip);
	else if (first <= last)
		add_snapshots(reader, recording, first, last, strip);
	return last;
}

void strip_reader_free(struct strip_reader *reader, struct recording *recording)
{
	if (reader->cursor)
		recording->reader->close_cursor(reader->cursor);
}
