#include "src/calls/call_evidence.h"

#include <stdlib.h>

#include "src/base/alloc.h"

static void on_free(struct call_detail *detail)
{
	call_evidence_discard((struct call_evidence *)detail);
}

struct call_evidence *call_evidence_create(const struct call_evidence *model)
{
	struct call_evidence *evidence = alloc_copy(model, sizeof *model);

	evidence->detail.on_free = on_free;
	call_detail_retain(&evidence->detail);
	probed_code_retain(evidence->code);
	stack_copy_retain(evidence->entry);
	stack_copy_retain(evidence->arguments);
	return evidence;
}

struct call_evidence *call_evidence_copy_values(const struct call_evidence *evidence)
{
	return call_evidence_create(&(struct call_evidence){ .code = evidence->code,
	                                                     .pid = evidence->pid,
	                                                     .tid = evidence->tid,
	                                                     .function = evidence->function,
	                                                     .unpushed_bytes = evidence->unpushed_bytes,
	                                                     .entry = evidence->entry,
	                                                     .arguments = evidence->arguments,
	                                                     .result = evidence->result });
}

void call_evidence_discard(struct call_evidence *evidence)
{
	probed_code_release(evidence->code);
	stack_copy_release(evidence->entry);
	stack_copy_release(evidence->arguments);
	for (size_t i = 0; i < evidence->sightings.count; i++)
		stack_copy_release(evidence->sightings.items[i].copy);
	free(evidence->sightings.items);
	evidence->code = NULL;
	evidence->entry = evidence->arguments = NULL;
	evidence->sightings.items = NULL;
	evidence->sightings.count = 0;
}
