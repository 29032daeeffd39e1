/* The questions that the screen asks on its bottom line, and what their answers do. */
#pragma once

#include "ui/screen/state.h"

void prompts_ask_filter(struct screen *screen, int key);
void prompts_ask_user(struct screen *screen, int key);
void prompts_ask_moment(struct screen *screen, int key);
void prompts_ask_interval(struct screen *screen, int key);
/* With F for the frequency, and otherwise for the period. */
void prompts_ask_rate(struct screen *screen, int key);
void prompts_ask_function(struct screen *screen, int key);
void prompts_ask_metric(struct screen *screen, int key);
void prompts_ask_signal(struct screen *screen, int key);

/* Gives a key, as keys.h codes it, to the open prompt. False if it is no editing key. */
bool prompts_edit(struct screen *screen, int key);
/* The same for any other line of text. */
bool prompts_edit_text(struct screen *screen, char *text, size_t size, int key);
