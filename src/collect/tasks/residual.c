#include "src/collect/tasks/residual.h"

#include <math.h>

#include "src/base/clock.h"

/* Less CPU time than both of these waits in the balance: it is what a thread uses after our last look at it. */
static const double smallest_rest_ns = 50.0 * NS_PER_US;
static const double smallest_rest_share = 0.002;

void residual_add_whole(struct residual *ledger, size_t slot, struct count count)
{
	ledger->whole[slot] = count_add(ledger->whole[slot], count);
}

void residual_drop_whole(struct residual *ledger, size_t slot)
{
	ledger->whole[slot] = (struct count){ 0 };
	ledger->balance[slot] = 0;
}

void residual_discount(struct residual *ledger, size_t slot, double amount)
{
	ledger->balance[slot] -= amount;
}

static bool has_rest(const struct residual *ledger, const struct event_list *events, double cpu_ns)
{
	for (size_t i = 0; i < events->count; i++)
		if (!events->events[i].is_clock && ledger->balance[SLOT_FIRST_EVENT + i] >= 1)
			return true;
	/* Only an interval in which the whole was read can take the balance; any other would report it for ever. */
	return count_is_known(ledger->whole[SLOT_CPU]) &&
	       ledger->balance[SLOT_CPU] > fmax(smallest_rest_ns, smallest_rest_share * cpu_ns);
}

void residual_settle(struct residual *ledger, const struct event_list *events, const struct count *parts,
                     struct settlement *settlement)
{
	const struct count cpu = ledger->whole[SLOT_CPU];
	const bool lost = cpu.missed_ns > 0;
	const size_t slots = row_slots(events);

	for (size_t slot = 0; slot < slots; slot++)
		if (count_is_known(ledger->whole[slot]))
			ledger->balance[slot] += ledger->whole[slot].number - parts[slot].number;
	settlement->has_rest = lost || has_rest(ledger, events, parts[SLOT_CPU].number);
	uint64_t unseen_ns = (uint64_t)fmax(lost ? cpu.missed_ns : ledger->balance[SLOT_CPU], 1);

	for (size_t slot = 0; slot < slots; slot++) {
		struct count whole = ledger->whole[slot];
		struct count *rest = &settlement->rests[slot];

		*rest = (struct count){ 0 };
		if (count_is_known(whole)) {
			if (settlement->has_rest)
				*rest = count_exact(fmax(ledger->balance[slot], 0), unseen_ns);
			ledger->balance[slot] -= rest->number;
			whole.number = parts[slot].number + rest->number;
			if (whole.counted_ns == 0 && whole.number > 0) /* Only the parts saw it run. */
				whole.counted_ns = parts[slot].counted_ns + rest->counted_ns;
			if (lost && slot != SLOT_CPU)
				whole = count_add(count_add(whole, count_scale(parts[slot], 0)),
				                  count_unknown(VALUE_NOT_COUNTED, unseen_ns));
			settlement->sums[slot] = whole;
		} else {
			if (settlement->has_rest)
				*rest = count_unknown(VALUE_NOT_COUNTED, unseen_ns);
			settlement->sums[slot] = count_add(parts[slot], *rest);
		}
		ledger->whole[slot] = (struct count){ 0 };
	}
}

void residual_switch(struct residual *ledger, const struct event_list *from, const struct event_list *to)
{
	struct residual old = *ledger;

	*ledger = (struct residual){ 0 };
	for (size_t slot = 0; slot < row_slots(to); slot++) {
		int origin = row_slot_in(from, to, slot);

		if (origin >= 0) {
			ledger->whole[slot] = old.whole[origin];
			ledger->balance[slot] = old.balance[origin];
		}
	}
}
