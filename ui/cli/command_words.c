#include "ui/cli/command_words.h"

#include <stdio.h>
#include <string.h>
#include <wordexp.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

/* The words that a shell obeys itself, and of which there is no program. */
static bool is_built_in(const char *word)
{
	static const char *const names[] = { "!",    ".",   ":",      "cd",     "command", "eval",  "exec",
		                             "exit", "set", "export", "source", "ulimit",  "umask", "wait" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(word, names[i]) == 0)
			return true;
	return false;
}

bool command_words_need_shell(const char *text)
{
	wordexp_t split = { 0 };

	/* Patterns and variables are for the shell to expand, anew in each run. */
	if (strpbrk(text, "$`*?[#") || wordexp(text, &split, WRDE_NOCMD) != 0)
		return true;
	bool needs_shell = !split.we_wordc || strchr(split.we_wordv[0], '=') || is_built_in(split.we_wordv[0]);

	wordfree(&split);
	return needs_shell;
}

bool command_words_split(const char *text, const char *shell, struct vector *words, struct error *err)
{
	wordexp_t split = { 0 };

	if (wordexp(shell ? shell : text, &split, WRDE_NOCMD) != 0)
		return error_usage(err, "'%s' is more than a program with arguments; leave out --shell",
		                   shell ? shell : text);
	for (size_t i = 0; i < split.we_wordc; i++)
		vector_push(words, alloc_string(split.we_wordv[i]));
	wordfree(&split);
	if (!words->count)
		return error_usage(err, "'%s' names no program; give one", shell ? shell : text);
	if (shell) {
		vector_push(words, alloc_string("-c"));
		vector_push(words, alloc_string(text));
	}
	vector_push(words, NULL);
	return true;
}

char *command_words_join(char *const *words)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = alloc_check(open_memstream(&text, &size));

	for (char *const *word = words; *word; word++) {
		const char *quote = !**word || strpbrk(*word, TEXT_SPACE "\"#$&'()*;<>?[\\`{|}~!") ? "'" : "";

		fprintf(out, "%s%s", word == words ? "" : " ", quote);
		for (const char *letter = *word; *letter; letter++)
			fprintf(out, *letter == '\'' ? "'\\''" : "%c", *letter);
		fputs(quote, out);
	}
	fclose(out);
	return text;
}

char *command_words_quote(const char *word)
{
	return command_words_join((char *[]){ (char *)word, NULL });
}
