/*
 * What the command line asks for, and the rows that describe its options. The parser, --help, the man page and the
 * shells' completions all follow from the rows. Those that several commands share are in options.c, and a command's own
 * are in its cmd_*.c.
 */
#pragma once

#include <stddef.h>

#include "events/sets/choice.h"
#include "src/base/alloc.h"
#include "src/collect/interval_timer.h"
#include "src/model/call_request.h"
#include "src/model/group.h"
#include "src/model/recorded_settings.h"
#include "src/store/write/retention.h"
#include "ui/report/format.h"

struct subcommand;

/* What the word "help" and those after it ask for. */
enum help_topic {
	HELP_BY_OPTION, /* There is no such word. */
	HELP_START,
	HELP_OPTIONS,
	HELP_KEYS,
};

/* Its strings point into argv, and are NULL for an option that was not given. */
struct options {
	const struct subcommand *command;
	void *own; /* The command's own options: a struct that only its file knows. Owned. */
	struct vector given; /* An owned `struct given_option` for each option, in the order of the command line. */
	bool wants_help, wants_version;
	enum help_topic help_topic;
	enum run_view view; /* What is shown first. RUN_VIEW_COUNT leaves that to the recording of a replay. */

	struct target target;
	struct timing timing; /* `interval_ns` is 0 without -d. */
	struct choice choice; /* From -e and -m. */
	const char *set, *sort, *config, *output, *record;
	bool threads, hide_idle, batch, prepares_runtimes;
	bool may_fetch; /* --debuginfod */
	bool with_arguments, without_arguments;
	struct retention retention; /* From --keep. */
	enum group_by group_by;
	const struct format *format;
	uint64_t groups; /* 0 without --groups. */

	/* The options of pfmtop profile and pfmtop calls are here because a replay and --every take some of them. */
	struct sampling sampling; /* Without its event, which is in `sampled_event`. */
	char sampled_event[EVENT_NAME_SIZE]; /* Empty for the default. */
	struct profile_query query;
	const char *function;
	struct call_request call_request; /* Without its events. */
	const char *every;
	bool summary, shows_idle_waits, no_stacks;
};

/* Kinds of command, as bits. Each command has some of these bits, and each option lists the kinds that accept it. */
enum subcommand_kind {
	FOR_LIVE = 1 << 0, /* It measures a target while that runs. */
	FOR_REPLAY = 1 << 1, /* It reads a recording. */
	FOR_COUNTS = 1 << 2, /* It shows counts of events, and metrics. */
	FOR_TASKS = 1 << 3, /* It shows the table of tasks or CPUs. */
	FOR_PROFILE = 1 << 4, /* It shows a profile. */
	FOR_SLICES = 1 << 5, /* It takes --every. */
	FOR_SCREEN = 1 << 6, /* It opens the screen unless it is told to print. */
	FOR_ALL = 1 << 7, /* Every command has this bit implicitly. */
};

struct option_type {
	char letter; /* Or 0. */
	/* Two commands may each have an option of the same name, if both or neither take an argument. */
	const char *name;
	const char *argument; /* The argument's name in the help, or NULL for a flag. */
	unsigned commands; /* The kinds of command that accept it, besides the command whose file defines it. */
	const char *help;
	/* Acts on the option, after any field has been set. Its error need not name the option. May be NULL. */
	bool (*apply)(struct options *options, const char *argument, struct error *err);
	/* Writes the end of the help, where that depends on the kinds of the command. May be NULL. */
	void (*list_choices)(char *text, size_t size, unsigned kinds);
	bool prints; /* It implies --batch. */
	bool is_main; /* The short help lists it. */
	bool names_itself; /* Its errors name the option already. */
	/* The field that gets the option's value. Fill these with the macros below. */
	enum {
		FIELD_NONE,
		FIELD_OF_OPTIONS,
		FIELD_OF_OWN,
	} field;
	size_t offset;
	bool (*parse)(const char *argument, uint64_t *number, struct error *err);
	const char *const *choices;
	int choice_count;
};

/* `type` is `struct options` or the command's own struct. A member of the wrong type does not compile. */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define OPTION_FIELD(type, member, member_type) \
	.field = _Generic((type *)0, struct options *: FIELD_OF_OPTIONS, default: FIELD_OF_OWN), \
	.offset = _Generic(((type *)0)->member, member_type: offsetof(type, member))
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */
#define OPTION_FLAG(type, member) OPTION_FIELD(type, member, bool)
#define OPTION_TEXT(type, member) OPTION_FIELD(type, member, const char *)
#define OPTION_NUMBER(type, member, parser) OPTION_FIELD(type, member, uint64_t), .parse = (parser)
/* For an enum, with an array of the names of its values. */
#define OPTION_CHOICE(type, member, names)                                                                             \
	OPTION_FIELD(type, member, unsigned), .choices = (names), .choice_count = COUNT_OF(names)

struct given_option {
	const struct option_type *type;
	const struct subcommand *owner; /* The command whose file defines the option; NULL for a shared option. */
	const char *argument;
	char spelling[32]; /* As it was typed: -F or --frequency. */
	bool may_lack_quotes; /* It may belong to the word before it, a command for pfmtop to run. */
};

/* The options that belong to no single command. Ends with a NULL name. */
extern const struct option_type options_shared[];

/* Fails if the command line has named another target already. */
bool options_set_target(struct options *options, enum target_kind kind, struct error *err);
/* These are for a command that has its own row for -p, --cgroup or --record. */
bool options_add_processes(struct options *options, const char *argument, struct error *err);
bool options_set_cgroup(struct options *options, const char *argument, struct error *err);
bool options_check_record(struct options *options, const char *argument, struct error *err);
bool options_set_format(struct options *options, const char *argument, struct error *err);
/* Whether the option with this long name was given. */
bool options_has(const struct options *options, const char *name);
/* The spelling of the first given option that this command's file defines; or NULL. */
const char *options_first_of(const struct options *options, const struct subcommand *owner);
/* The spelling of the first given option that only a table of tasks obeys, if the run prints none; or NULL. */
const char *options_first_unused(const struct options *options);
/* Refuses such an option for findings, waits and system calls. */
bool options_check_unused(const struct options *options, struct error *err);
/* Checks that the target can have probes, and notes in the call request whether a command is held for them. */
bool options_check_probe_target(struct options *options, struct error *err);
/* Checks that the shared options go together. Call it after the command's own check, which settles the view. */
bool options_check(const struct options *options, struct error *err);
void options_free(struct options *options);
