#include "src/collect/live_source.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/collect/collector.h"
#include "src/os/fd_limit.h"
#include "src/symbols/runtimes/runtime.h"

struct live {
	struct source source; /* First, so that a source is its `struct live`. */
	struct live_setup setup;
	struct mailbox *commands, *updates;
	struct analyser *analyser;
	pthread_t thread;
	bool has_thread;
	sem_t opened;
	sem_t suspended; /* Posted for each COMMAND_SUSPEND, and when the collector ends. */
	atomic_bool has_ended;
	bool succeeded;
	struct error failure;
};

static void *collect(void *argument)
{
	struct live *live = argument;

	pthread_setname_np(pthread_self(), "pfmtop-collect");
	struct collector *collector =
		collector_open(&live->setup, live->commands, live->updates, live->analyser, &live->failure);

	live->succeeded = collector != NULL;
	sem_post(&live->opened);
	if (collector)
		collector_run(collector);
	live->has_ended = true;
	sem_post(&live->suspended);
	return NULL;
}

static struct update *take_update(struct source *source)
{
	return mailbox_take(((struct live *)source)->updates);
}

static void send_command(struct source *source, const struct command *command)
{
	struct live *live = (struct live *)source;

	if (command->kind == COMMAND_STOP && !live->setup.is_printed)
		analyser_stop_waiting(live->analyser);
	if (command->kind == COMMAND_DOWNLOAD)
		analyser_allow_downloads(live->analyser);
	else if (command->kind == COMMAND_READ_CODE)
		analyser_annotate(live->analyser, command->profile->sampling.id, command->symbol);
	else
		mailbox_post(live->commands, alloc_copy(command, sizeof *command));
}

static void suspend_live(struct source *source, bool is_suspended)
{
	struct live *live = (struct live *)source;

	if (live->has_ended)
		return;
	send_command(source, &(struct command){ .kind = is_suspended ? COMMAND_SUSPEND : COMMAND_RESUME,
	                                        .done = &live->suspended });
	while (is_suspended && sem_wait(&live->suspended) < 0)
		;
}

static void close_live(struct source *source)
{
	struct live *live = (struct live *)source;

	if (live->has_thread) {
		send_command(source, &(struct command){ .kind = COMMAND_STOP });
		pthread_join(live->thread, NULL);
		for (struct command *command; (command = mailbox_take(live->commands)); free(command)) {
			event_list_release(command->events);
			free(command->call_request);
		}
	}
	mailbox_destroy(live->commands);
	bool is_quiet = analyser_destroy(live->analyser);

	if (live->updates)
		mailbox_listen(live->updates, NULL);
	if (is_quiet && live->updates) {
		for (struct update *update; (update = mailbox_take(live->updates));)
			source_free_update(update);
		mailbox_destroy(live->updates);
	}
	sem_destroy(&live->opened);
	sem_destroy(&live->suspended);
	free(live);
}

void live_source_prepare_runtimes(void)
{
	runtime_prepare_environment();
}

struct source *live_source_open(const struct live_setup *setup, struct error *err)
{
	struct live *live = alloc_zeroed(1, sizeof *live);

	fd_limit_raise();
	live->setup = *setup;
	live->commands = mailbox_create();
	live->updates = mailbox_create();
	if (live->commands && live->updates)
		live->analyser =
			analyser_create(live->updates, (struct analyser_setup){ setup->may_fetch, setup->is_printed,
		                                                                setup->listener != NULL });
	if (live->updates)
		mailbox_listen(live->updates, setup->listener);
	sem_init(&live->opened, 0, 0);
	sem_init(&live->suspended, 0, 0);
	int failure = live->analyser ? pthread_create(&live->thread, NULL, collect, live) : errno;

	live->has_thread = failure == 0;
	while (live->has_thread && sem_wait(&live->opened) < 0)
		;
	if (live->succeeded) {
		live->source = (struct source){ mailbox_fd(live->updates),
			                        take_update,
			                        send_command,
			                        close_live,
			                        .suspend = suspend_live,
			                        .abilities = SOURCE_CAN_COUNT | SOURCE_CAN_SAMPLE | SOURCE_CAN_PROBE |
			                                     SOURCE_CAN_INSPECT | SOURCE_CAN_SIGNAL };
		return &live->source;
	}
	if (live->has_thread)
		*err = live->failure;
	else
		error_set(err, "cannot start the collector (%s); raise ulimit -%c", strerror(failure),
		          failure == EMFILE ? 'n' : 'u');
	close_live(&live->source);
	return NULL;
}
