/* The keys that move within a view and between views. */
#pragma once

#include "ui/screen/state.h"

void navigate_move(struct screen *screen, int key);
void navigate_open(struct screen *screen, int key);
void navigate_back(struct screen *screen, int key);
void navigate_to_menu(struct screen *screen, int key);
void navigate_choose(struct screen *screen, int key);
void navigate_tabs(struct screen *screen, int key);
void navigate_help(struct screen *screen, int key);
