#include "src/model/waits.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

struct thread_waits *thread_waits_create(enum wait_basis basis, const struct wait_share *shares, size_t count)
{
	struct thread_waits *waits = alloc_zeroed(1, sizeof *waits + count * sizeof *shares);

	atomic_init(&waits->references, 1);
	waits->basis = basis;
	waits->count = count;
	for (size_t i = 0; i < count; i++) {
		waits->shares[i] = shares[i];
		wait_retain(shares[i].wait);
	}
	return waits;
}

struct thread_waits *thread_waits_retain(struct thread_waits *waits)
{
	if (waits)
		atomic_fetch_add(&waits->references, 1);
	return waits;
}

void thread_waits_release(struct thread_waits *waits)
{
	if (!waits || atomic_fetch_sub(&waits->references, 1) != 1)
		return;
	for (size_t i = 0; i < waits->count; i++)
		wait_release(waits->shares[i].wait);
	free(waits);
}

bool thread_waits_equal(const struct thread_waits *a, const struct thread_waits *b)
{
	if (a == b || !a || !b)
		return a == b;
	bool is_equal = a->basis == b->basis && a->count == b->count;

	for (size_t i = 0; is_equal && i < a->count; i++)
		is_equal = a->shares[i].wait->hash == b->shares[i].wait->hash &&
		           a->shares[i].share == b->shares[i].share && a->shares[i].readings == b->shares[i].readings;
	return is_equal;
}

static void release_page(struct waits_page *page)
{
	if (atomic_fetch_sub(&page->references, 1) != 1)
		return;
	for (size_t i = 0; i < WAITS_PER_PAGE; i++)
		thread_waits_release(page->threads[i]);
	free(page);
}

struct waits *waits_retain(struct waits *waits)
{
	if (waits)
		atomic_fetch_add(&waits->references, 1);
	return waits;
}

void waits_release(struct waits *waits)
{
	if (!waits || atomic_fetch_sub(&waits->references, 1) != 1)
		return;
	for (size_t i = 0; i < waits->pages.count; i++)
		release_page(waits->pages.items[i].page);
	free(waits->pages.items);
	shared_text_release(waits->refusal);
	free(waits);
}

/* How many pages begin at or before this serial. */
static size_t pages_up_to(const struct waits *waits, uint64_t serial)
{
	return waits ? array_upper_bound(waits->pages.items, waits->pages.count, sizeof *waits->pages.items, serial)
	             : 0;
}

static const struct waits_page *find_page(const struct waits *waits, uint64_t serial)
{
	size_t count = pages_up_to(waits, serial);

	return waits && count && serial - waits->pages.items[count - 1].first_serial < WAITS_PER_PAGE
	               ? waits->pages.items[count - 1].page
	               : NULL;
}

const struct thread_waits *waits_find(const struct waits *waits, uint64_t serial)
{
	const struct waits_page *page = find_page(waits, serial);

	return page ? page->threads[serial % WAITS_PER_PAGE] : NULL;
}

uint64_t waits_next_busy(const struct waits *waits, uint64_t after)
{
	for (size_t i = delta_u64(1, pages_up_to(waits, after)); waits && i < waits->pages.count; i++) {
		const struct waits_page_entry *entry = &waits->pages.items[i];

		for (uint32_t busy = entry->page->busy; busy; busy &= busy - 1)
			if (entry->first_serial + (unsigned)__builtin_ctz(busy) > after)
				return entry->first_serial + (unsigned)__builtin_ctz(busy);
	}
	return 0;
}

struct waits *waits_edit(struct waits **waits)
{
	struct waits *shared = *waits;

	if (shared && shared->references == 1)
		return shared;
	struct waits *copy = alloc_zeroed(1, sizeof *copy);

	atomic_init(&copy->references, 1);
	if (shared) {
		copy->request = shared->request;
		copy->refusal = shared_text_retain(shared->refusal);
		copy->pages = shared->pages;
		ARRAY_UNSHARE(&copy->pages);
	}
	for (size_t i = 0; i < copy->pages.count; i++)
		atomic_fetch_add(&copy->pages.items[i].page->references, 1);
	waits_release(shared);
	return *waits = copy;
}

static struct waits_page *copy_page(const struct waits_page *page)
{
	struct waits_page *copy = alloc_zeroed(1, sizeof *copy);

	atomic_init(&copy->references, 1);
	copy->busy = page ? page->busy : 0;
	for (size_t i = 0; page && i < WAITS_PER_PAGE; i++)
		copy->threads[i] = thread_waits_retain(page->threads[i]);
	return copy;
}

/* Makes the page of this serial exist and be unshared. Returns its position. */
static size_t edit_page(struct waits *waits, uint64_t serial, size_t *bytes)
{
	size_t place = pages_up_to(waits, serial);

	if (!find_page(waits, serial)) {
		ARRAY_PUSH(&waits->pages, (struct waits_page_entry){ 0 });
		for (size_t i = waits->pages.count - 1; i > place; i--)
			waits->pages.items[i] = waits->pages.items[i - 1];
		waits->pages.items[place] =
			(struct waits_page_entry){ serial - serial % WAITS_PER_PAGE, copy_page(NULL) };
		*bytes += sizeof(struct waits_page);
		return place;
	}
	struct waits_page *page = waits->pages.items[place - 1].page;

	if (page->references > 1) {
		waits->pages.items[place - 1].page = copy_page(page);
		release_page(page);
		*bytes += sizeof(struct waits_page);
	}
	return place - 1;
}

static bool is_busy(const struct thread_waits *thread)
{
	for (size_t i = 0; thread && i < thread->count; i++)
		if (!thread->shares[i].wait->is_idle)
			return true;
	return false;
}

static void drop_page_if_empty(struct waits *waits, size_t place)
{
	for (size_t i = 0; i < WAITS_PER_PAGE; i++)
		if (waits->pages.items[place].page->threads[i])
			return;
	release_page(waits->pages.items[place].page);
	for (waits->pages.count--; place < waits->pages.count; place++)
		waits->pages.items[place] = waits->pages.items[place + 1];
}

size_t waits_put(struct waits **waits, uint64_t serial, struct thread_waits *thread)
{
	if (thread_waits_equal(waits_find(*waits, serial), thread))
		return 0;
	size_t bytes = *waits && (*waits)->references > 1 ? (*waits)->pages.count * sizeof(struct waits_page_entry) : 0;
	size_t place = edit_page(waits_edit(waits), serial, &bytes);
	struct waits_page *page = (*waits)->pages.items[place].page;
	uint32_t bit = UINT32_C(1) << serial % WAITS_PER_PAGE;

	thread_waits_release(page->threads[serial % WAITS_PER_PAGE]);
	page->threads[serial % WAITS_PER_PAGE] = thread_waits_retain(thread);
	page->busy = is_busy(thread) ? page->busy | bit : page->busy & ~bit;
	if (!thread)
		drop_page_if_empty(*waits, place);
	return bytes + (thread ? sizeof *thread + thread->count * (sizeof *thread->shares + sizeof(struct wait)) : 0);
}

void waits_each_change(const struct waits *before, const struct waits *after,
                       void (*visit)(void *context, uint64_t serial, const struct thread_waits *thread), void *context)
{
	for (size_t i = 0; after && before != after && i < after->pages.count; i++) {
		const struct waits_page_entry *entry = &after->pages.items[i];
		const struct waits_page *old = find_page(before, entry->first_serial);

		for (size_t slot = 0; old != entry->page && slot < WAITS_PER_PAGE; slot++)
			if (entry->page->threads[slot] != (old ? old->threads[slot] : NULL))
				visit(context, entry->first_serial + slot, entry->page->threads[slot]);
	}
	for (size_t i = 0; before && before != after && i < before->pages.count; i++) {
		const struct waits_page_entry *entry = &before->pages.items[i];
		bool is_gone = !find_page(after, entry->first_serial);

		for (size_t slot = 0; is_gone && slot < WAITS_PER_PAGE; slot++)
			if (entry->page->threads[slot])
				visit(context, entry->first_serial + slot, NULL);
	}
}

struct joining {
	struct waits **joined;
	const struct waits *earlier;
	double earlier_share;
};

static size_t add_shares(struct wait_share *shares, size_t count, const struct thread_waits *more, double weight)
{
	for (const struct wait_share *share = more->shares; share < more->shares + more->count; share++) {
		size_t place = 0;

		while (place < count && shares[place].wait->hash != share->wait->hash)
			place++;
		if (place == MAX_THREAD_WAITS)
			continue;
		if (place == count)
			shares[count++] = (struct wait_share){ .wait = share->wait };
		shares[place].share += (float)(share->share * weight);
		shares[place].readings += share->readings;
	}
	return count;
}

static void join_thread(void *context, uint64_t serial, const struct thread_waits *later)
{
	const struct joining *joining = context;
	const struct thread_waits *earlier = waits_find(joining->earlier, serial);
	struct wait_share shares[MAX_THREAD_WAITS];
	double earlier_share = later ? joining->earlier_share : 1;
	size_t count = earlier ? add_shares(shares, 0, earlier, earlier_share) : 0;

	if (later)
		count = add_shares(shares, count, later, earlier ? 1 - earlier_share : 1);
	struct thread_waits *joined = thread_waits_create(BASIS_SAMPLED, shares, count);

	waits_put(joining->joined, serial, joined);
	thread_waits_release(joined);
}

void waits_join(struct waits **later, const struct waits *earlier, double earlier_share)
{
	struct waits *original = waits_retain(*later);

	waits_each_change(earlier, original, join_thread, &(struct joining){ later, earlier, earlier_share });
	waits_release(original);
}
