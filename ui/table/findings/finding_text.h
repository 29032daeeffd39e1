/* Puts findings into words, for the screen and for reports. */
#pragma once

#include "ui/table/findings/finding.h"
#include "ui/table/task_list.h"

enum {
	FINDING_TEXT_SIZE = 1024
};

/* Which of the machine's tasks pfmtop cannot see. */
enum hidden_tasks {
	HIDDEN_NONE, /* Also in a replay, which does not tell. */
	HIDDEN_BY_NAMESPACE,
	HIDDEN_BY_HIDEPID,
};

/* Where the evidence comes from, which decides the commands and the remedies that are offered. */
struct finding_origin {
	const char *recording; /* The file of a replay; or NULL. */
	double first_time; /* When that recording begins, in Unix seconds. */
	char *const *command; /* The command that pfmtop has started; or NULL. */
	const char *unsampled; /* Why there is no profile, and the remedy; or NULL. */
	bool is_on_screen; /* The verdict is on the moment that is shown, and not on a range that is printed. */
	const struct task_settings *settings; /* For the top-down shares among its metrics; or NULL. */
	bool offers_keys; /* It is read on the screen, so remedies are keys and not commands. */
	bool can_look; /* With `offers_keys`: the screen shows the present of a live run. */
	bool is_whole_machine; /* The target is every task that can be seen. */
	enum hidden_tasks hidden_tasks;
};

/* Gives each finding its summary, its evidence and its next command, and the verdict its checks. */
void finding_text_tell(struct verdict *verdict, const struct finding_origin *origin);
/* The summary alone, for the caller to free. */
char *finding_text_summary(const struct finding *finding, const struct evidence *evidence);
/* The few words of the header, such as "waits 94% for a lock". They follow the name of the finding's process. */
void finding_text_brief(const struct finding *finding, char text[FINDING_TEXT_SIZE]);
