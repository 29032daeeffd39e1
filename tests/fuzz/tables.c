#include "tests/fuzz/tables.h"

#include <string.h>

#include "src/store/schema.h"

const struct relation *const tables_all[TABLE_COUNT] = {
	&schema_run,       &schema_ending,        &schema_metrics,        &schema_events,      &schema_intervals,
	&schema_tasks,     &schema_states,        &schema_counts,         &schema_totals,      &schema_entries,
	&schema_profiles,  &schema_profile_steps, &schema_modules,        &schema_symbols,     &schema_frames,
	&schema_nodes,     &schema_stacks,        &schema_gains,          &schema_code,        &schema_triggers,
	&schema_functions, &schema_call_steps,    &schema_call_functions, &schema_call_totals, &schema_kept_calls,
	&schema_calls,
};

const struct relation *tables_sealer_of(const struct relation *table)
{
	return table->is_sealed                            ? table
	       : strcmp(table->fields->name, "entry") == 0 ? &schema_entries
	                                                   : &schema_intervals;
}

bool tables_need_sealing(const struct relation *sealer, uint32_t changed)
{
	for (int i = 0; i < TABLE_COUNT; i++)
		if (changed >> i & 1 && tables_sealer_of(tables_all[i]) == sealer)
			return true;
	return false;
}
