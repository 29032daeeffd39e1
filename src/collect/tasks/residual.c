#include "src/collect/tasks/residual.h"

#include <math.h>

#include "src/base/clock.h"

/* CPU time below either of these stays in the balance: a thread uses about that much after its last reading. */
static const double smallest_shown_ns = 50.0 * NS_PER_US;
static const double smallest_shown_share = 0.002;

void residual_add_total(struct residual *residual, size_t slot, struct count count)
{
	residual->totals[slot] = count_add(residual->totals[slot], count);
}

void residual_drop_total(struct residual *residual, size_t slot)
{
	residual->totals[slot] = (struct count){ 0 };
	residual->balance[slot] = 0;
}

static bool is_rounded(const struct event_list *events, size_t slot)
{
	return figure_types[row_slot_figure(events, slot)].kind == FIGURE_KIND_ROUNDED;
}

static bool is_worth_showing(const struct residual *residual, const struct event_list *events, double parts_cpu_ns)
{
	for (size_t i = 0; i < events->count; i++)
		if (!events->events[i].is_clock && residual->balance[SLOT_FIRST_EVENT + i] >= 1)
			return true;
	/* Only an interval in which the total was read can empty the balance; any other would show it for ever. */
	return count_is_known(residual->totals[SLOT_CPU]) &&
	       residual->balance[SLOT_CPU] > fmax(smallest_shown_ns, smallest_shown_share * parts_cpu_ns);
}

void residual_reconcile(struct residual *residual, const struct event_list *events, const struct count *parts,
                        struct reconciled *result)
{
	const struct count cpu = residual->totals[SLOT_CPU];
	const bool has_gap = cpu.missed_ns > 0;
	const size_t slots = row_slots(events);

	for (size_t slot = 0; slot < slots; slot++)
		if (count_is_known(residual->totals[slot]) && !is_rounded(events, slot))
			residual->balance[slot] += residual->totals[slot].number - parts[slot].number;
	result->has_unattributed = has_gap || is_worth_showing(residual, events, parts[SLOT_CPU].number);
	uint64_t unseen_ns = (uint64_t)fmax(has_gap ? cpu.missed_ns : residual->balance[SLOT_CPU], 1);

	for (size_t slot = 0; slot < slots; slot++) {
		struct count total = residual->totals[slot];
		struct count *unattributed = &result->unattributed[slot];

		*unattributed = (struct count){ 0 };
		if (count_is_known(total) && is_rounded(events, slot)) {
			/* What the parts lack is mostly their rounding, so it is no measure of anything unseen. */
			if (result->has_unattributed)
				*unattributed = count_unknown(VALUE_NOT_COUNTED, unseen_ns);
			result->sums[slot] = has_gap ? count_add(total, *unattributed) : total;
		} else if (count_is_known(total)) {
			if (result->has_unattributed)
				*unattributed = count_exact(fmax(residual->balance[slot], 0), unseen_ns);
			residual->balance[slot] -= unattributed->number;
			total.number = parts[slot].number + unattributed->number;
			if (total.counted_ns == 0 && total.number > 0) /* Only the parts saw the task run. */
				total.counted_ns = parts[slot].counted_ns + unattributed->counted_ns;
			if (has_gap && slot != SLOT_CPU)
				total = count_add(count_add(total, count_scale(parts[slot], 0)),
				                  count_unknown(VALUE_NOT_COUNTED, unseen_ns));
			result->sums[slot] = total;
		} else {
			if (result->has_unattributed)
				*unattributed = count_unknown(VALUE_NOT_COUNTED, unseen_ns);
			result->sums[slot] = count_add(parts[slot], *unattributed);
		}
		residual->totals[slot] = (struct count){ 0 };
	}
}

void residual_switch(struct residual *residual, const struct event_list *from, const struct event_list *to)
{
	struct residual old = *residual;

	*residual = (struct residual){ 0 };
	for (size_t slot = 0; slot < row_slots(to); slot++) {
		int old_slot = row_slot_in(from, to, slot);

		if (old_slot >= 0) {
			residual->totals[slot] = old.totals[old_slot];
			residual->balance[slot] = old.balance[old_slot];
		}
	}
}
