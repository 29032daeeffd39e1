#include "ui/table/profile/profile_columns.h"

#include "ui/table/profile/code_columns.h"
#include "ui/table/profile/hotspot_columns.h"
#include "ui/table/profile/sampling_columns.h"

void profile_columns_make(struct table_columns *columns, enum profile_table table, enum audience audience,
                          const struct profile_context *context)
{
	if (table == PROFILE_SAMPLING)
		sampling_columns_make(columns, audience, context);
	else if (table == PROFILE_SOURCE || table == PROFILE_INSTRUCTIONS)
		code_columns_make(columns, table, audience, context);
	else
		hotspot_columns_make(columns, table, audience, context);
}
