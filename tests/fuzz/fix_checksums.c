/* fix_checksums FILE: makes the checksums of a recording fit its rows. */
#include "tests/fuzz/checksums.h"
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
	sqlite3 *handle = NULL;

	REQUIRE_OF("name a recording",
	           argc == 2 && sqlite3_open_v2(argv[1], &handle, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK);
	sqlite3_exec(handle, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
	checksums_fix(handle, UINT64_MAX);
	return sqlite3_close(handle);
}
