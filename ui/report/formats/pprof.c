/* A profile in pprof's format: a gzipped `Profile` message of profile.proto. Prose becomes its comments. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/compression.h"
#include "src/base/key_map.h"
#include "src/base/u64.h"
#include "ui/report/format.h"
#include "ui/report/formats/protobuf.h"
#include "ui/table/profile/profile_amount.h"

/* The numbers of the fields in profile.proto, by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,

	VALUE_TYPE_NAME = 1,
	VALUE_TYPE_UNIT = 2,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,

	LABEL_KEY = 1,
	LABEL_TEXT = 2,

	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILES = 8,
	MAPPING_HAS_LINES = 9,
	MAPPING_HAS_INLINED = 10,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,

	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

/* What the samples have shown of a module. */
struct module_use {
	uint32_t mapping; /* Its id, from 1; or 0. */
	bool has_lines;
};

struct pprof {
	struct protobuf message;
	struct string_pool *strings;
	struct key_map string_positions; /* By the id in the pool. */

	const struct profile *profile;
	struct key_map functions; /* Their ids, by symbol and file. */
	struct key_map locations; /* Their ids, by frame. */
	struct module_use *modules;
	ARRAY(uint32_t) mapped; /* The modules, in the order of their mappings' ids. */
};

static struct pprof *state_of(struct printer *printer)
{
	if (!printer->state) {
		struct pprof *pprof = printer->state = alloc_zeroed(1, sizeof *pprof);

		pprof->strings = string_pool_create();
		protobuf_add_bytes(&pprof->message, PROFILE_STRING, "", 0);
	}
	return printer->state;
}

static void drop_state(struct printer *printer)
{
	struct pprof *pprof = state_of(printer);

	free(pprof->message.bytes.items);
	string_pool_release(pprof->strings);
	key_map_free(&pprof->string_positions);
	key_map_free(&pprof->functions);
	key_map_free(&pprof->locations);
	free(pprof->modules);
	free(pprof->mapped.items);
	free(pprof);
	printer->state = NULL;
}

/* The text's place in the table of strings. The pool makes it valid UTF-8, which readers insist on. */
static uint32_t string_of(struct pprof *pprof, const char *text)
{
	if (!text || !*text)
		return 0;
	const char *kept = string_pool_intern(pprof->strings, text);
	uint32_t found = key_map_find(&pprof->string_positions, string_pool_id(kept));

	if (found)
		return found;
	protobuf_add_bytes(&pprof->message, PROFILE_STRING, kept, strlen(kept));
	return key_map_add(&pprof->string_positions, string_pool_id(kept), pprof->string_positions.count + 1);
}

static void add_comment(struct printer *printer, const char *line)
{
	struct pprof *pprof = state_of(printer);

	protobuf_add_number(&pprof->message, PROFILE_COMMENT, string_of(pprof, line));
}

static uint32_t function_of(struct pprof *pprof, const struct frame *frame)
{
	uint32_t file = string_of(pprof, frame->file);
	uint32_t id = key_map_find(&pprof->functions, key_map_pair(frame->symbol, file));
	struct protobuf function = { 0 };

	if (id)
		return id;
	id = key_map_add(&pprof->functions, key_map_pair(frame->symbol, file), pprof->functions.count + 1);
	protobuf_add_number(&function, FUNCTION_ID, id);
	/* With an equal system name, pprof would take a name's brackets for template arguments, and cut them out. */
	protobuf_add_number(&function, FUNCTION_NAME,
	                    string_of(pprof, pprof->profile->symbols.items[frame->symbol].name));
	protobuf_add_number(&function, FUNCTION_FILE, file);
	protobuf_add_message(&pprof->message, PROFILE_FUNCTION, &function);
	return id;
}

static uint32_t mapping_of(struct pprof *pprof, uint32_t module)
{
	if (module && !pprof->modules[module].mapping) {
		ARRAY_PUSH(&pprof->mapped, module);
		pprof->modules[module].mapping = (uint32_t)pprof->mapped.count;
	}
	return pprof->modules[module].mapping;
}

/* A location is one address, with a line for each inlined function from the innermost out, and for the real one. */
static uint32_t location_of(struct pprof *pprof, uint32_t innermost)
{
	const struct profile *profile = pprof->profile;
	const struct frame *real = profile_outermost(profile, &profile->frames.items[innermost]);
	uint32_t module = profile->symbols.items[real->symbol].module;
	uint32_t id = key_map_find(&pprof->locations, innermost);
	struct protobuf location = { 0 };
	struct protobuf line = { 0 };

	if (id)
		return id;
	id = key_map_add(&pprof->locations, innermost, pprof->locations.count + 1);
	pprof->modules[module].has_lines |= real->file != NULL;
	protobuf_add_number(&location, LOCATION_ID, id);
	protobuf_add_number(&location, LOCATION_MAPPING, mapping_of(pprof, module));
	protobuf_add_number(&location, LOCATION_ADDRESS, profile->frames.items[innermost].address);
	for (uint32_t at = innermost; at; at = profile->frames.items[at].inlined_into) {
		protobuf_add_number(&line, LINE_FUNCTION, function_of(pprof, &profile->frames.items[at]));
		protobuf_add_number(&line, LINE_NUMBER, profile->frames.items[at].line);
		protobuf_add_message(&location, LOCATION_LINE, &line);
	}
	protobuf_add_message(&pprof->message, PROFILE_LOCATION, &location);
	return id;
}

static void add_label(struct pprof *pprof, struct protobuf *sample, const char *key, const char *text)
{
	struct protobuf label = { 0 };

	if (!*text)
		return;
	protobuf_add_number(&label, LABEL_KEY, string_of(pprof, key));
	protobuf_add_number(&label, LABEL_TEXT, string_of(pprof, text));
	protobuf_add_message(sample, SAMPLE_LABEL, &label);
}

/* Ids are texts, since readers take a numeric label for a quantity or drop it. */
static void add_id_label(struct pprof *pprof, struct protobuf *sample, const char *key, pid_t id)
{
	char text[NUMBER_SIZE];

	snprintf(text, sizeof text, "%d", id);
	add_label(pprof, sample, key, id ? text : "");
}

static void add_sample(struct pprof *pprof, const struct stack *stack)
{
	const struct profile *profile = pprof->profile;
	const struct symbol *thread = &profile->symbols.items[stack->thread];
	struct protobuf sample = { 0 };
	struct protobuf list = { 0 };

	for (uint32_t node = stack->node; node; node = profile->nodes.items[node].parent)
		protobuf_add_varint(&list, location_of(pprof, profile->nodes.items[node].frame));
	protobuf_add_message(&sample, SAMPLE_LOCATIONS, &list);
	if (!profile->sampling.polls_waits)
		protobuf_add_varint(&list, (uint64_t)llround(stack->weights.samples));
	protobuf_add_varint(&list,
	                    (uint64_t)llround(stack->weights.total * profile_amount_per_weight(&profile->sampling)));
	protobuf_add_message(&sample, SAMPLE_VALUES, &list);
	add_label(pprof, &sample, "thread", thread->name);
	add_id_label(pprof, &sample, "tid", thread->tid);
	add_label(pprof, &sample, "process", profile->modules.items[thread->module].name);
	add_id_label(pprof, &sample, "pid", thread->pid);
	add_label(pprof, &sample, "data", profile->symbols.items[stack->data_symbol].name);
	add_label(pprof, &sample, "level", stack->level ? profile_level_names[stack->level] : "");
	protobuf_add_message(&pprof->message, PROFILE_SAMPLE, &sample);
}

/* The addresses are those of the module's file. A mapping of the whole address space tells pprof so. */
static void add_mapping(struct pprof *pprof, uint32_t index)
{
	const struct profile_module *module = &pprof->profile->modules.items[index];
	const struct module_use *use = &pprof->modules[index];
	struct protobuf mapping = { 0 };

	protobuf_add_number(&mapping, MAPPING_ID, use->mapping);
	protobuf_add_number(&mapping, MAPPING_LIMIT, UINT64_MAX);
	protobuf_add_number(&mapping, MAPPING_FILE, string_of(pprof, module->path ? module->path : module->name));
	protobuf_add_number(&mapping, MAPPING_BUILD_ID, string_of(pprof, module->build_id));
	protobuf_add_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
	protobuf_add_number(&mapping, MAPPING_HAS_FILES, use->has_lines);
	protobuf_add_number(&mapping, MAPPING_HAS_LINES, use->has_lines);
	protobuf_add_number(&mapping, MAPPING_HAS_INLINED, use->has_lines && !profile_lacks_inlined(module));
	protobuf_add_message(&pprof->message, PROFILE_MAPPING, &mapping);
}

/* Readers take the first mapping for the program: here the file, other than a library, that is in the most weight. */
static uint32_t main_module(const struct profile *profile, const struct profile_query *query)
{
	double *weights = alloc_zeroed(profile->modules.count, sizeof *weights);
	uint32_t heaviest = 0;

	PROFILE_QUERY_EACH_STACK (stack, query, profile) {
		for (uint32_t node = stack->node; node; node = profile->nodes.items[node].parent) {
			const struct frame *frame = &profile->frames.items[profile->nodes.items[node].frame];
			uint32_t module = profile->symbols.items[frame->symbol].module;
			const char *name = profile->modules.items[module].name;

			if (profile->modules.items[module].path && *name != '[' && !strstr(name, ".so")) {
				weights[module] += stack->weights.total;
				heaviest = weights[module] > weights[heaviest] ? module : heaviest;
				break;
			}
		}
	}
	free(weights);
	return heaviest;
}

static void add_value_type(struct pprof *pprof, unsigned field, const char *name, const char *unit)
{
	struct protobuf type = { 0 };

	protobuf_add_number(&type, VALUE_TYPE_NAME, string_of(pprof, name));
	protobuf_add_number(&type, VALUE_TYPE_UNIT, string_of(pprof, unit));
	protobuf_add_message(&pprof->message, field, &type);
}

/* Servers join a type's name with others by colons, and make a metric's name of it. */
static void name_type(const struct sampling *sampling, char name[EVENT_NAME_SIZE])
{
	snprintf(name, EVENT_NAME_SIZE, "%s",
	         sampling->wall             ? "wall"
	         : sampling->off_cpu        ? "off_cpu"
	         : sampling->event.is_clock ? "cpu"
	                                    : sampling->event.name);
	for (; *name; name++)
		if (!isalnum((unsigned char)*name))
			*name = '_';
}

/* Where the period varies, this is its mean. Waits have no period. */
static uint64_t period_of(const struct profile *profile)
{
	struct weights sum = { 0 };

	if (!sampling_has_varying_period(&profile->sampling) || sampling_has_waits(&profile->sampling))
		return (uint64_t)profile_amount_per_weight(&profile->sampling);
	PROFILE_QUERY_EACH_STACK (stack, &(struct profile_query){ 0 }, profile)
		profile_add_weights(&sum, &stack->weights);
	return sum.samples > 0 ? (uint64_t)llround(sum.total / sum.samples) : 1;
}

static void add_types_and_times(struct pprof *pprof)
{
	const struct profile *profile = pprof->profile;
	const char *unit = profile_amount_unit(&profile->sampling) == UNIT_TIME ? "nanoseconds" : "count";
	uint64_t duration_ns = delta_u64(profile->status.begin_ns, profile->status.end_ns);
	char name[EVENT_NAME_SIZE];

	name_type(&profile->sampling, name);
	/* Polled waits and samples of a clock do not add up to any count. */
	if (!profile->sampling.polls_waits)
		add_value_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	add_value_type(pprof, PROFILE_SAMPLE_TYPE, name, unit);
	add_value_type(pprof, PROFILE_PERIOD_TYPE, name, unit);
	protobuf_add_number(&pprof->message, PROFILE_DEFAULT_TYPE, string_of(pprof, name));
	protobuf_add_number(&pprof->message, PROFILE_PERIOD, period_of(profile));
	protobuf_add_number(&pprof->message, PROFILE_TIME,
	                    delta_u64(duration_ns, (uint64_t)(profile->time * NS_PER_SECOND)));
	protobuf_add_number(&pprof->message, PROFILE_DURATION, duration_ns);
}

static void write_profile(struct printer *printer, const struct profile *profile, const struct profile_query *query)
{
	struct pprof *pprof = state_of(printer);

	pprof->profile = profile;
	pprof->modules = alloc_zeroed(profile->modules.count, sizeof *pprof->modules);
	if (!profile_amount_is_exact(profile))
		add_comment(printer, "the values are estimates from samples");
	add_types_and_times(pprof);
	mapping_of(pprof, main_module(profile, query));
	PROFILE_QUERY_EACH_STACK (stack, query, profile)
		add_sample(pprof, stack);
	for (size_t i = 0; i < pprof->mapped.count; i++)
		add_mapping(pprof, pprof->mapped.items[i]);
	compression_write_gzip(printer->out, pprof->message.bytes.items, pprof->message.bytes.count);
	drop_state(printer);
}

const struct format pprof_format = { "pprof",
	                             .text = add_comment,
	                             .profile = write_profile,
	                             .finish = drop_state,
	                             .suffix = ".pb.gz",
	                             .other_suffix = ".pprof",
	                             .document = DOCUMENT_STACKS,
	                             .is_binary = true };
