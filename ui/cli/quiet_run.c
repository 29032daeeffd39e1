#include "ui/cli/quiet_run.h"

#include <poll.h>
#include <string.h>

#include "src/base/signals.h"
#include "src/model/notice.h"
#include "ui/report/blocking_write.h"
#include "ui/report/prose.h"

bool quiet_run_applies(const struct setup *setup)
{
	const struct options *options = setup->options;

	return retention_is_bounded(&options->retention) && !setup->on_screen &&
	       (!options->batch || (options->output && strcmp(options->output, "/dev/null") == 0));
}

/* False at the end of the run. A failure of the recording is reported when the recorder is closed. */
static bool take_update(struct source *source, const struct update *update, struct outcome *outcome,
                        struct error *refusal)
{
	if (update->kind == UPDATE_NOTICE)
		prose_tell(update->message);
	if (update->kind == UPDATE_CALLS_REFUSED)
		error_set(refusal, "%s", update->message);
	if (update->kind == UPDATE_CALLS_REFUSED || update->kind == UPDATE_FAILURE)
		source->send(source, &(struct command){ .kind = COMMAND_STOP });
	if (update->kind == UPDATE_END)
		*outcome = update->outcome;
	return update->kind != UPDATE_END;
}

int quiet_run(const struct setup *setup, struct source *source, int signal_fd, struct outcome *outcome,
              struct error *refusal)
{
	struct pollfd waits[] = { { .fd = source->fd, .events = POLLIN }, { .fd = signal_fd, .events = POLLIN } };
	struct blocking_write blocking;
	int stop_signal = 0;

	blocking_write_open(&blocking, signal_fd);
	blocking.source = source;
	VECTOR_EACH (const char, notice, &setup->resolver.notices)
		prose_tell(notice_is_of_default_events(notice) ? NOTICE_NO_PMU "; see pfmtop doctor" : notice);
	for (bool is_running = true; is_running;) {
		poll(waits, COUNT_OF(waits), -1);
		if (waits[1].revents)
			blocking_write_obey_stop(&blocking);
		int signal = waits[1].revents ? signals_take(signal_fd) : 0;

		/* A second signal ends the wait for symbols, whose reading may hang on a file system. */
		if (signal && stop_signal)
			break;
		if (signal) {
			source->send(source, &(struct command){ COMMAND_STOP, .ns = INTERRUPT_GRACE_NS });
			stop_signal = signal;
			blocking.is_ending = true;
		}
		struct update *update = source->take(source);

		if (update) {
			is_running = take_update(source, update, outcome, refusal);
			source_free_update(update);
		}
	}
	blocking_write_close(&blocking);
	return stop_signal;
}
