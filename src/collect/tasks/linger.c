#include "src/collect/tasks/linger.h"

#include <stdlib.h>

#include "src/base/u64.h"

enum {
	MOST_RECENT = 100,
	MOST_HEAVY = 50
};

static int compare_weight(const void *first, const void *second)
{
	double a = (*(struct row_builder *const *)first)->figures[SLOT_CPU].total.number;
	double b = (*(struct row_builder *const *)second)->figures[SLOT_CPU].total.number;

	return (a < b) - (a > b);
}

void linger_choose(struct vector *ended, bool is_detailed, uint64_t now_ns)
{
	size_t recent = 0;

	for (size_t i = ended->count; i-- > 0;) {
		struct row_builder *sheet = ended->items[i];

		sheet->expired = delta_u64(sheet->task.until_ns, now_ns) >= ROW_LINGER_NS || ++recent > MOST_RECENT;
	}
	if (is_detailed && ended->count > MOST_HEAVY)
		qsort(ended->items, ended->count, sizeof *ended->items, compare_weight);
	for (size_t i = 0; i < ended->count; i++) {
		struct row_builder *sheet = ended->items[i];

		/* One that only left the target has no final figures to show. */
		sheet->expired =
			!is_detailed || sheet->task.state != STATE_EXITED || (sheet->expired && i >= MOST_HEAVY);
		sheet->changed |= sheet->task.life != ROW_LINGERING;
		sheet->task.life = ROW_LINGERING;
	}
}
