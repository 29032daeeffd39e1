#include "src/os/sysfs.h"

#include <dirent.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/parse.h"
#include "src/base/text.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

enum {
	CPU_LIST_SIZE = 8192
};

static bool read_line(char *text, size_t size, const char *path)
{
	FILE *file = fopen(path, "re");

	if (!file)
		return false;
	if (!fgets(text, (int)size, file))
		*text = '\0';
	text[strcspn(text, "\n")] = '\0';
	fclose(file);
	return true;
}

static void list_folder(const char *path, struct vector *names)
{
	struct dirent **entries = NULL;
	int count = scandir(path, &entries, NULL, versionsort);

	for (int i = 0; i < count; i++) {
		if (*entries[i]->d_name != '.')
			vector_push(names, alloc_string(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
}

bool sysfs_read_pmu_file(char *text, size_t size, const char *pmu, const char *format, ...)
{
	char path[PATH_MAX];
	int length = snprintf(path, sizeof path, PMU_FOLDER "/%s/", pmu);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path + length, sizeof path - (size_t)length, format, arguments);
	va_end(arguments);
	return read_line(text, size, path);
}

void sysfs_list_pmu_files(const char *pmu, const char *folder, struct vector *names)
{
	char path[PATH_MAX];

	snprintf(path, sizeof path, PMU_FOLDER "/%s/%s", pmu, folder);
	list_folder(path, names);
}

static enum pmu_kind kind_of(const char *name)
{
	char text[2];

	if (strcmp(name, "cpu") == 0 || sysfs_read_pmu_file(text, sizeof text, name, "cpus"))
		return PMU_CORE;
	return sysfs_read_pmu_file(text, sizeof text, name, "cpumask") ? PMU_CPUS_ONLY : PMU_OTHER;
}

void sysfs_list_pmus(struct vector *pmus)
{
	struct vector names = { 0 };
	char type[16];

	list_folder(PMU_FOLDER, &names);
	VECTOR_EACH (const char, name, &names) {
		if (strlen(name) >= PMU_NAME_SIZE || !sysfs_read_pmu_file(type, sizeof type, name, "type"))
			continue;
		struct pmu pmu = { .type = (uint32_t)strtoul(type, NULL, 10), .kind = kind_of(name) };

		text_copy_clean(pmu.name, sizeof pmu.name, name);
		vector_push(pmus, alloc_copy(&pmu, sizeof pmu));
	}
	vector_free_items(&names);
}

bool sysfs_list_pmu_cpus(const char *pmu, struct id_list *cpus)
{
	char text[CPU_LIST_SIZE];
	struct error ignored;

	return (sysfs_read_pmu_file(text, sizeof text, pmu, "cpus") ||
	        sysfs_read_pmu_file(text, sizeof text, pmu, "cpumask")) &&
	       parse_cpus(text, cpus, &ignored);
}

bool sysfs_pmu_serves(const char *pmu, int cpu)
{
	struct id_list cpus = { 0 };
	bool serves = !*pmu || (sysfs_list_pmu_cpus(pmu, &cpus) && id_list_contains(&cpus, cpu));

	id_list_free(&cpus);
	return serves;
}

bool sysfs_list_cpus(const char *state, struct id_list *cpus)
{
	char path[64];
	char text[CPU_LIST_SIZE];
	struct error ignored;

	snprintf(path, sizeof path, "/sys/devices/system/cpu/%s", state);
	return read_line(text, sizeof text, path) && parse_cpus(text, cpus, &ignored);
}
