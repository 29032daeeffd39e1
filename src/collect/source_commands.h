/* Carries out the commands that a front end sends to a live source, and posts the answers. */
#pragma once

#include "src/collect/snapshot_builder.h"

/* The upper half of the data of a descriptor in the collector's epoll set. The lower half is an id. */
enum epoll_tag {
	EPOLL_TAG_ENGINE,
	EPOLL_TAG_COMMANDS,
	EPOLL_TAG_TIMER,
	EPOLL_TAG_CHILDREN,
	EPOLL_TAG_EXEC,
	EPOLL_TAG_PIDFD,
	EPOLL_TAG_SAMPLER,
	EPOLL_TAG_PROBER,
	EPOLL_TAG_SEARCHES,
};

struct source_commands {
	struct snapshot_builder *builder;
	struct interval_timer *schedule;
	struct mailbox *updates;
	struct analyser *analyser;

	/* The requests made on the command line, while they wait for a delayed start; or NULL. */
	const struct sampling *first_sampling;
	const struct call_request *first_call_request;
	bool is_sampling_optional; /* As in `struct live_setup`. */
	/* What is to happen at the end of the interval. */
	struct event_list *next_events; /* Retained; or NULL. */
	bool zeroes_totals;
	struct task inspected; /* The thread of COMMAND_INSPECT; none if its tid is 0. */
};

/* Begins the profile and the probes of the command line. If `err` is NULL, a failure is posted instead. */
bool source_commands_begin_first(struct source_commands *requests, struct error *err);
/* Carries out any command but COMMAND_STOP. */
void source_commands_obey(struct source_commands *requests, const struct command *command);
/* Right after the end of an interval: switches the events and zeroes the totals, if that was asked for. */
void source_commands_apply_deferred(struct source_commands *requests);
/* Passes the analyser's finished searches to the prober, and posts the failure of a request for calls. */
void source_commands_take_search_results(struct source_commands *requests);
/* Posts what the inspected thread is doing now, if there is one. */
void source_commands_post_inspection(struct source_commands *requests);
void source_commands_post(struct source_commands *requests, struct update update);
