/* The SQL views of a recording, which are for users' own queries. pfmtop reads none of them. */
#pragma once

/* The statements that create them. */
extern const char schema_views[];
