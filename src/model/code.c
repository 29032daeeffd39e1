#include "src/model/code.h"

#include <stdlib.h>

void code_free(struct code *code)
{
	if (!code)
		return;
	for (size_t i = 0; i < code->instructions.count; i++)
		free(code->instructions.items[i].text);
	for (size_t i = 0; i < code->lines.count; i++)
		free(code->lines.items[i].text);
	free(code->instructions.items);
	free(code->lines.items);
	names_release(code->names);
	free(code);
}
