#include "ui/table/findings/memory_growth.h"

#include <math.h>

#include "src/base/clock.h"
#include "src/base/u64.h"

enum {
	MARK_SPACING = 32 /* Marks are at least this fraction of the time so far apart. */
};

void memory_growth_add(struct memory_growth *growth, const struct snapshot *snapshot, uint64_t since_ns, double bytes)
{
	uint64_t begin_ns = snapshot->begin_ns;
	size_t marks = growth->marks.count;

	growth->lost_bytes += fmax(-bytes, 0);
	if (bytes <= 0)
		return;
	if (!marks || begin_ns - growth->marks.items[marks - 1].ns >= delta_u64(since_ns, begin_ns) / MARK_SPACING)
		ARRAY_PUSH(&growth->marks, (struct growth_mark){ begin_ns, growth->gained_bytes - growth->lost_bytes });
	growth->gained_bytes += bytes;
	growth->largest_step_bytes = fmax(growth->largest_step_bytes, bytes);
	growth->longest_pause_ns =
		max_u64(growth->longest_pause_ns, delta_u64(max_u64(growth->last_gain_ns, since_ns), begin_ns));
	growth->last_gain_ns = snapshot->end_ns;
}

double memory_growth_late_rate(const struct memory_growth *growth, uint64_t from_ns, uint64_t end_ns)
{
	size_t count =
		array_upper_bound(growth->marks.items, growth->marks.count, sizeof *growth->marks.items, from_ns);

	if (!count)
		return 0;
	const struct growth_mark *mark = &growth->marks.items[count - 1];

	return (growth->gained_bytes - growth->lost_bytes - mark->bytes) * NS_PER_SECOND / (double)(end_ns - mark->ns);
}
