#include "events/plan/ibs.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "events/parse/encode.h"
#include "events/parse/pmu_terms.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/perf/diagnosis.h"
#include "src/perf/sample_event.h"

/* With this term IBS counts operations instead of cycles, so that each load is as likely to be sampled as any other. */
#define BY_OPERATIONS "cnt_ctl=1"

enum {
	RAW_CYCLES = 0x76,
	RAW_OPERATIONS = 0xc1,
};

static const struct pmu *find_pmu(const struct resolver *resolver, const char *name)
{
	VECTOR_EACH (const struct pmu, pmu, &resolver->pmus)
		if (strcmp(pmu->name, name) == 0)
			return pmu;
	return NULL;
}

static bool encode_name(const struct resolver *resolver, const char *name, unsigned accesses, struct encoding *encoding)
{
	const char *no_terms = text_after(name, "ibs_") ? strstr(name, "//") : NULL;
	char *spelt = accesses   ? alloc_format("ibs_op/" BY_OPERATIONS "/%s", name + encode_base_length(name))
	              : no_terms ? alloc_format("%.*s/config=0%s", (int)(no_terms - name), name, no_terms + 1)
	                         : alloc_string(name);
	bool is_encoded = encode_event(&resolver->pmus, spelt, encoding, &(struct error){ 0 });

	free(spelt);
	return is_encoded;
}

/* The terms of ibs_op that do the work of a precise event of the core; NULL if IBS cannot. */
static const char *terms_for_core_event(struct event_code code)
{
	if (code.precision && code.type == PERF_TYPE_HARDWARE && code.config == PERF_COUNT_HW_CPU_CYCLES)
		return "config=0";
	if (!code.precision || code.type != PERF_TYPE_RAW)
		return NULL;
	return code.config == RAW_CYCLES ? "config=0" : code.config == RAW_OPERATIONS ? BY_OPERATIONS : NULL;
}

/* From Linux 6.14 on, the kernel can drop the samples of one mode. Before that pfmtop must, and has to see both. */
static bool choose_modes(const struct resolver *resolver, const struct encoding *encoding, const struct pmu *pmu,
                         struct sampling *sampling, struct error *err)
{
	struct event *event = &sampling->event;
	struct encoding filter;

	if (!resolver->kernel_mode && encoding->scope_was_given && (encoding->scope & SCOPE_KERNEL))
		return diagnosis_no_kernel_mode(err);
	event->scope = resolver->kernel_mode ? encoding->scope : SCOPE_USER;
	if (event->scope == SCOPE_BOTH)
		return true;
	if (pmu_terms_encode(pmu, "swfilt=1", &filter, &(struct error){ 0 })) {
		event->parts[0].code.config2 |= filter.code.config2;
		return true;
	}
	sampling->ibs.filters_mode = true;
	return resolver->kernel_mode || diagnosis_no_kernel_mode(err) ||
	       error_prefix(err, "AMD's IBS cannot leave out kernel mode before Linux 6.14");
}

/* Before Linux 6.2, IBS opens only on CPUs. */
static bool choose_places(struct sampling *sampling, struct error *err)
{
	int refusal = sample_event_try(sampling, PERF_SELF);

	if (refusal == EINVAL) {
		sampling->ibs.needs_cpus = true;
		refusal = sample_event_try(sampling, perf_on_cpu(sched_getcpu()));
	}
	if (refusal == EACCES && sampling->ibs.needs_cpus)
		return diagnosis_no_cpus(refusal, err) ||
		       error_prefix(err, "AMD's IBS samples only whole CPUs before Linux 6.2");
	if (refusal == EINVAL)
		return error_set(err, "AMD's IBS refuses it like this; leave out :G, :H and :I, and check its terms");
	return !refusal || diagnosis_no_samples(&sampling->event, refusal, err);
}

enum encode_result ibs_resolve(const struct resolver *resolver, const char *name, unsigned accesses,
                               struct sampling *sampling, struct error *err)
{
	const struct pmu *operations = find_pmu(resolver, "ibs_op");
	struct encoding encoding;

	if (!operations || !encode_name(resolver, name, accesses, &encoding))
		return ENCODE_UNKNOWN;
	const char *terms = terms_for_core_event(encoding.code);
	struct encoding own = encoding;

	if (terms ? !pmu_terms_encode(operations, terms, &own, err) : !own.pmu || !text_after(own.pmu->name, "ibs_"))
		return ENCODE_UNKNOWN;
	struct event *event = &sampling->event;

	*event = (struct event){ .asked_scope = encoding.scope,
		                 .via_perf = true,
		                 .code = encoding.code,
		                 .parts = { { .code = event_code_with_modifiers(own.code, encoding.code) } },
		                 .part_count = 1,
		                 .uses_core_counter = true };
	text_copy_clean(event->name, sizeof event->name, name);
	text_copy_clean(event->description, sizeof event->description, own.description);
	/* IBS needs no precision from the kernel. That of the event says whether its samples have addresses of data. */
	event->parts[0].code.precision = 0;
	event->code.precision = own.pmu == operations ? 2 : 0;
	sampling->ibs.kept_accesses = accesses ? accesses : sampling->with_data ? ACCESS_LOAD | ACCESS_STORE : 0;
	sampling->ibs.is_used = true;
	bool works = resolver->refusal ? diagnosis_no_session(resolver->refusal, err)
	                               : choose_modes(resolver, &encoding, own.pmu, sampling, err) &&
	                                         choose_places(sampling, err);

	return works ? ENCODE_DONE : ENCODE_FAILED;
}
