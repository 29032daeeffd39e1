#include "src/model/wait.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/shared_text.h"
#include "src/base/text.h"
#include "src/base/u64.h"

const char *const wait_kind_names[WAIT_KIND_COUNT] = { "running", "cpu",   "throttled", "lock", "condition",
	                                               "disk",    "fault", "network",   "pipe", "poll",
	                                               "sleep",   "child", "stopped",   "other" };
const char *const wait_role_names[CULPRIT_ROLE_COUNT] = {
	"none", "holder", "child", "peer", "rival", "waker", "parent"
};

/* These are never written to, since their count of references is 0. */
static const struct wait constants[] = {
	{ .hash = 1, .kind = WAIT_RUNNING },
	{ .hash = 2, .kind = WAIT_CPU },
	{ .hash = 3, .kind = WAIT_THROTTLED },
	{ .hash = 4, .kind = WAIT_OTHER },
};
struct wait *const wait_running = (struct wait *)&constants[0], *const wait_for_cpu = (struct wait *)&constants[1],
		   *const wait_throttled = (struct wait *)&constants[2],
		   *const wait_unread = (struct wait *)&constants[3];

static uint64_t hash_text(uint64_t hash, const char *text)
{
	return mix_u64(hash, text ? text_hash(text) : 0);
}

struct wait_stack *wait_stack_create(const struct wait_frame *frames, size_t depth, int own_frame)
{
	struct wait_stack *stack = alloc_zeroed(1, sizeof *stack + depth * sizeof *frames);

	atomic_init(&stack->references, 1);
	stack->own_frame = own_frame;
	stack->depth = depth;
	for (size_t i = 0; i < depth; i++) {
		const struct wait_frame *frame = &frames[i];

		stack->frames[i] = *frame;
		shared_text_retain(frame->function);
		shared_text_retain(frame->module);
		shared_text_retain(frame->file);
		stack->names_hash = hash_text(stack->names_hash, frame->function);
		stack->hash = mix_u64(hash_text(hash_text(stack->hash, frame->module), frame->file), frame->line);
	}
	stack->hash = mix_u64(stack->hash, stack->names_hash);
	return stack;
}

struct wait_stack *wait_stack_retain(struct wait_stack *stack)
{
	if (stack)
		atomic_fetch_add(&stack->references, 1);
	return stack;
}

void wait_stack_release(struct wait_stack *stack)
{
	if (!stack || atomic_fetch_sub(&stack->references, 1) != 1)
		return;
	for (size_t i = 0; i < stack->depth; i++) {
		shared_text_release(stack->frames[i].function);
		shared_text_release(stack->frames[i].module);
		shared_text_release(stack->frames[i].file);
	}
	free(stack);
}

static uint64_t hash_wait(const struct wait *wait)
{
	const struct culprit *culprit = &wait->culprit;
	uint64_t numbers[] = { wait->kind,
		               wait->is_idle,
		               wait->is_hidden,
		               wait->stack ? wait->stack->hash : 0,
		               culprit->role,
		               (uint64_t)culprit->pid,
		               (uint64_t)culprit->tid,
		               culprit->is_inferred,
		               culprit->is_deadlock,
		               culprit->doing ? culprit->doing->hash : 0 };
	uint64_t hash = hash_text(hash_text(hash_text(1, wait->object), wait->call), culprit->name);

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		hash = mix_u64(hash, numbers[i]);
	return hash;
}

struct wait wait_model(const struct wait *wait)
{
	return (struct wait){
		.kind = wait->kind, wait->is_idle, wait->is_hidden, wait->object, wait->call, wait->stack, wait->culprit
	};
}

struct wait *wait_create(const struct wait *model)
{
	struct wait *wait = alloc_zeroed(1, sizeof *wait);

	*wait = wait_model(model);
	atomic_init(&wait->references, 1);
	shared_text_retain(wait->object);
	shared_text_retain(wait->call);
	wait_stack_retain(wait->stack);
	shared_text_retain(wait->culprit.name);
	wait_retain(wait->culprit.doing);
	wait->hash = hash_wait(wait);
	return wait;
}

struct wait *wait_retain(struct wait *wait)
{
	if (wait && wait->references)
		atomic_fetch_add(&wait->references, 1);
	return wait;
}

void wait_release(struct wait *wait)
{
	if (!wait || !wait->references || atomic_fetch_sub(&wait->references, 1) != 1)
		return;
	shared_text_release(wait->object);
	shared_text_release(wait->call);
	wait_stack_release(wait->stack);
	shared_text_release(wait->culprit.name);
	wait_release(wait->culprit.doing);
	free(wait);
}

const struct wait_frame *wait_own_frame(const struct wait *wait)
{
	return wait && wait->stack && wait->stack->own_frame >= 0 ? &wait->stack->frames[wait->stack->own_frame] : NULL;
}

const struct culprit *wait_chain_head(const struct wait *wait)
{
	const struct culprit *head = wait->culprit.role ? &wait->culprit : NULL;

	while (head && !head->is_deadlock && head->doing && head->doing->culprit.role &&
	       !head->doing->culprit.is_deadlock)
		head = &head->doing->culprit;
	return head;
}
