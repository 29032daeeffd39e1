/* Writes what the screen shows, at the shown time, to a file that can be handed over. */
#pragma once

#include "ui/screen/view.h"

/* An action for any view: asks for the file's name, whose ending chooses the format. */
void export_ask(struct view *view, int key);
