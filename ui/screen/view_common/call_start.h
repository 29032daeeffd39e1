/* Starts to measure calls from any view: works out which functions of which tasks to probe, and shows the Calls tab. */
#pragma once

#include "src/model/profile.h"
#include "ui/screen/view.h"

/* Asks for the names of functions, and measures their calls in the selected task. */
void call_start_ask_functions(struct view *view, int key);
/* The `take_update` of the calls: if a typed name is refused for a near one, asks again with that one filled in. */
void call_start_offer_near_name(struct view *view, const struct update *update);
/* Measures the calls of a function of the profile that is shown, or says why that cannot be done. */
void call_start_on_symbol(struct screen *screen, const struct symbol *symbol);
