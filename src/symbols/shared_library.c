#include "src/symbols/shared_library.h"

#include <dlfcn.h>

void *shared_library_function(const struct shared_library *library, const char *name, struct error *why)
{
	void *handle = dlopen(library->file, RTLD_NOW | RTLD_NODELETE);
	void *function = handle ? dlsym(handle, name) : NULL;

	if (!function)
		error_set(why, "%s cannot be loaded (%s); install %s", library->file, dlerror(), library->package);
	if (handle)
		dlclose(handle);
	return function;
}
