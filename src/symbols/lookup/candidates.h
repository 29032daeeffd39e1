/* The functions or variables of a process that a typed name may mean, ranked. */
#pragma once

#include "src/symbols/lookup/modules.h"

struct name_query {
	const char *name; /* As typed, without the module. */
	char word[NAME_SIZE]; /* An identifier of the name, which a mangled name contains unchanged. */
	bool names_module, wants_variable;
	struct vector dsos; /* The dsos to search, with the main program first. Free it afterwards. */
	const struct dso *program; /* The main program, if it is among them; or NULL. */
};

struct name_candidate {
	struct dso *dso;
	struct elf_symbol symbol;
	int rank; /* By its name alone, as name_match_rank() has it. */
	int score;
};

/* The likeliest comes first. */
struct name_candidates {
	ARRAY(struct name_candidate) all;
	size_t best_count; /* How many candidates share the highest score. */
};

/* Whether a symbol is a stub of a procedure linkage table, which only jumps to the function that it is named after. */
bool candidates_is_stub(const char *name);
/* `text` is NAME or MODULE:NAME, and must outlive the query. */
void candidates_begin_query(struct name_query *query, struct maps *maps, const char *text, bool wants_variable);
/*
 * Those of the main program go first, however little of their name is given; among libraries, exported symbols go
 * before local ones. The caller frees the items.
 */
struct name_candidates candidates_gather(const struct name_query *query);
/* Lists the candidates from `first` on, with their places, as far as they fit into an error message. */
void candidates_list(const struct name_candidates *candidates, size_t first, char *listed, size_t size);
/* Lists a few names that are like the typed one, for when there is no candidate. */
void candidates_list_near(const struct name_query *query, char *listed, size_t size);
