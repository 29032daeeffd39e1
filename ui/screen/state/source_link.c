#include "ui/screen/state/source_link.h"

bool source_link_can(const struct source_link *link, unsigned abilities)
{
	return (link->source->abilities & abilities) == abilities;
}

bool source_link_send(struct source_link *link, const struct command *command)
{
	if (link->has_ended && command->kind != COMMAND_READ_CODE && command->kind != COMMAND_DOWNLOAD) {
		messages_say(link->messages, "measuring is over; quit with q and start pfmtop again");
		return false;
	}
	link->source->send(link->source, command);
	return true;
}

void source_link_inspect(struct source_link *link, const struct task *thread)
{
	struct command command = { .kind = COMMAND_INSPECT, .task = thread ? *thread : (struct task){ 0 } };

	if (command.task.serial == link->inspected_serial || link->has_ended ||
	    !source_link_can(link, SOURCE_CAN_INSPECT))
		return;
	link->inspected_serial = command.task.serial;
	source_link_send(link, &command);
}

void source_link_take_update(struct source_link *link, const struct update *update)
{
	if (update->kind == UPDATE_REPLY) {
		messages_say(link->messages, "%s", update->message);
	} else if (update->kind == UPDATE_FAILURE) {
		error_set(&link->failure, "%s", update->message);
	} else if (update->kind == UPDATE_END) {
		link->has_ended = true;
		link->outcome = update->outcome;
	}
}
