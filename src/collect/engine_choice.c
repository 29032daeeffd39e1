#include "src/collect/engine_choice.h"

#include "src/collect/cpus/cpu_engine.h"
#include "src/collect/sessions/session_engine.h"

#ifdef HAVE_BPF
#include "src/collect/bpf/bpf_engine.h"

static const struct engine_ops *const bpf = &bpf_engine;
#else
static const struct engine_ops *const bpf = NULL;

static bool bpf_engine_may_load(struct error *err)
{
	return error_set(err, "this pfmtop was built without it; install clang and libbpf-dev 1.0 or later, and "
	                      "configure and build pfmtop again, or copy a portable pfmtop that was made with them");
}

static bool bpf_engine_try(struct error *err)
{
	return bpf_engine_may_load(err);
}
#endif

static bool may_use_bpf(const struct target *target, struct error *why)
{
	if (bpf && !bpf->serves(target))
		return error_usage(why,
		                   "it counts only the whole machine; leave out the target, or leave out --engine");
	return target->engine != ENGINE_SESSIONS && bpf_engine_may_load(why);
}

static bool explain(struct error *err)
{
	return error_prefix(err, "cannot use the BPF engine");
}

bool engine_choice_check(const struct target *target, const struct event_list *events, struct error *err)
{
	return target->engine != ENGINE_BPF || (may_use_bpf(target, err) && bpf->can_count(events, err)) ||
	       explain(err);
}

struct engine *engine_choice_open(struct context *context, struct process_table *table, pid_t command,
                                  struct error *err)
{
	const struct target *target = context->target;
	struct engine *engine = NULL;

	if (context->needs_no_tasks)
		return cpu_engine.open(context, table, command, err);
	if (may_use_bpf(target, err) && bpf->can_count(context->events, err))
		engine = bpf->open(context, table, command, err);
	if (!engine && target->engine == ENGINE_BPF)
		explain(err);
	else if (!engine)
		engine =
			(cpu_engine.serves(target) ? &cpu_engine : &session_engine)->open(context, table, command, err);
	return engine;
}

bool engine_choice_changes(const struct engine *engine, const struct context *context, const struct event_list *to)
{
	struct error ignored;

	if (engine->ops == bpf)
		return !bpf->can_count(to, &ignored);
	return may_use_bpf(context->target, &ignored) && !bpf->can_count(context->events, &ignored) &&
	       bpf->can_count(to, &ignored);
}

bool engine_choice_expects_bpf(const struct target *target)
{
	struct error ignored;

	return may_use_bpf(target, &ignored);
}

bool engine_choice_try_bpf(struct error *err)
{
	return bpf_engine_try(err);
}
