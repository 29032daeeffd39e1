/* Turns a command that was given as one piece of text into the words to execute, with a shell only if it needs one. */
#pragma once

#include "src/base/error.h"
#include "src/base/vector.h"

/* Whether the text is more than a program with arguments, which may be quoted. */
bool command_words_need_shell(const char *text);
/* Fills `words` with owned strings and a last NULL. `shell` is NULL to run the text without one. */
bool command_words_split(const char *text, const char *shell, struct vector *words, struct error *err);
/* The words as one piece of text that a shell would split into them. The caller frees it. */
char *command_words_join(char *const *words);
/* The same for one word. */
char *command_words_quote(const char *word);
