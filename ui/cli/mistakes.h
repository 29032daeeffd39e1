/*
 * Refuses a word or an option that a command does not take, with a guess at what was meant. Each function sets a usage
 * error and returns false.
 */
#pragma once

#include "ui/cli/subcommand.h"

/* `list` is the option that stands right before the word, if that takes a list; otherwise NULL. */
bool mistakes_refuse_word(const struct options *options, const char *word, const struct given_option *list,
                          struct error *err);
/* For an option that no command has. `typed` is without any "=" and argument. */
bool mistakes_refuse_unknown(const struct options *options, const char *typed, struct error *err);
/* For an option that only other commands have. */
bool mistakes_refuse_foreign(const struct options *options, const struct given_option *given, struct error *err);

/* Whether an option that comes next may belong to a command for pfmtop to run, which lacks its quotes. */
bool mistakes_may_lack_quotes(const struct options *options);
/* Whether the word is a file or a folder that --record has written. */
bool mistakes_is_recording(const char *word);
/* Whether the word names a program that could be started. */
bool mistakes_is_program(const char *word);
