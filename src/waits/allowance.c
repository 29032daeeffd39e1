#include "src/waits/allowance.h"

#include <math.h>

#include "src/base/clock.h"

bool allowance_begin(struct allowance *allowance, uint64_t *mark)
{
	uint64_t now_ns = clock_now();

	allowance->spent_ns =
		fmax(allowance->spent_ns - (double)(now_ns - allowance->updated_ns) * allowance->share, 0);
	allowance->updated_ns = now_ns;
	if (allowance->spent_ns >= allowance->most_ns)
		return false;
	*mark = clock_read(CLOCK_THREAD_CPUTIME_ID);
	return true;
}

void allowance_end(struct allowance *allowance, uint64_t mark)
{
	allowance->spent_ns += (double)(clock_read(CLOCK_THREAD_CPUTIME_ID) - mark);
}
