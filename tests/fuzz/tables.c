#include "tests/fuzz/tables.h"

#include <string.h>

const struct sql_table *tables_sealer_of(const struct sql_table *table)
{
	return table->has_checksum                          ? table
	       : strcmp(table->columns->name, "entry") == 0 ? &schema_entries
	                                                    : &schema_intervals;
}

bool tables_need_sealing(const struct sql_table *sealer, uint32_t changed)
{
	for (int i = 0; i < SCHEMA_TABLES; i++)
		if (changed >> i & 1 && tables_sealer_of(schema_tables[i]) == sealer)
			return true;
	return false;
}
