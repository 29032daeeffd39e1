/* The cells of a task table on screen, and their explanations. */
#pragma once

#include "ui/screen/state.h"

enum {
	SHOWN_TEXT_SIZE = 4200
};

/* As column_cell(), with command lines, indented threads, and the totals of tasks that have exited. */
void cells_text(const struct screen *screen, const struct column *column, const struct task_line *line,
                char text[SHOWN_TEXT_SIZE]);
void cells_title(const struct screen *screen, const struct column *column, char title[COLUMN_TITLE_SIZE]);
/* `summary` is the process's own line above its threads. */
void cells_draw_line(struct screen *screen, int y, const struct task_line *line, bool selected, bool summary);

/* What the selected task is doing and what the selected cell means. */
void cells_explain(const struct screen *screen, char *text, size_t size);
