/*
 * Functions that the static libdw and libelf of elfutils 0.192 call but do not contain, as in Debian 13. They are
 * linked only there. A tree of theirs starts with the root for tsearch(), and pfmtop needs none of their locking.
 */
#include <search.h>
#include <stddef.h>

void eu_search_tree_init(void **root);
void eu_search_tree_fini(void **root, void (*free_node)(void *node));
void eu_tdestroy(void **root, void (*free_node)(void *node));
void *eu_tsearch(const void *key, void **root, comparison_fn_t compare);
void *eu_tfind(const void *key, void **root, comparison_fn_t compare);
void *eu_tdelete(const void *key, void **root, comparison_fn_t compare);

void eu_search_tree_init(void **root)
{
	*root = NULL;
}

void eu_search_tree_fini(void **root, void (*free_node)(void *node))
{
	eu_tdestroy(root, free_node);
}

void eu_tdestroy(void **root, void (*free_node)(void *node))
{
	tdestroy(*root, free_node);
	*root = NULL;
}

void *eu_tsearch(const void *key, void **root, comparison_fn_t compare)
{
	return tsearch(key, root, compare);
}

void *eu_tfind(const void *key, void **root, comparison_fn_t compare)
{
	return tfind(key, root, compare);
}

void *eu_tdelete(const void *key, void **root, comparison_fn_t compare)
{
	return tdelete(key, root, compare);
}
