#include "src/collect/tasks/quota_watch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/cgroup.h"
#include "src/os/procfs.h"

enum {
	IDLE_TURNS = 30, /* The quota of an idle cgroup is read once in this many intervals. */
	MOUNTINFO_LIMIT = 16 << 20,
};

/* A cgroup in the hierarchy of the CPU controller. */
struct quota_level {
	char *path;
	const char *shown_path; /* A retained shared text. */
	struct quota_level *parent;
	bool is_used, is_active; /* In this interval: a process is in it or below it; and such a process has run. */
	bool has_quota_reading;
	struct cgroup_quota quota;
	uint64_t read_ns; /* When `throttling` was read; or 0. */
	struct cgroup_throttling throttling;
	double throttled_share;
	bool is_estimate;
};

/* A cgroup as rows name it. With v1, the CPU controller may have its processes under another path. */
struct quota_home {
	const char *path; /* A retained shared text. */
	struct quota_level *level; /* NULL if the mount does not show it. */
	uint64_t used_turn;
};

void quota_watch_open(struct quota_watch *watch, bool sees_all_processes)
{
	char *mountinfo = procfs_read_whole(MOUNTINFO_LIMIT, "self/mountinfo");

	*watch = (struct quota_watch){ .sees_all_processes = sees_all_processes };
	cgroup_cpu_locate(&watch->cpu, mountinfo);
	free(mountinfo);
}

static struct quota_level *find_level(struct quota_watch *watch, const char *path)
{
	if (!cgroup_cpu_has(&watch->cpu, path))
		return NULL;
	VECTOR_EACH (struct quota_level, level, &watch->levels)
		if (strcmp(level->path, path) == 0)
			return level;
	struct quota_level level = { alloc_string(path), .shown_path = shared_text_create(path) };
	size_t parent_length = (size_t)(strrchr(path, '/') - path);

	if (path[1]) {
		char *parent = alloc_format("%.*s", parent_length ? (int)parent_length : 1, path);

		level.parent = find_level(watch, parent);
		free(parent);
	}
	vector_push(&watch->levels, alloc_copy(&level, sizeof level));
	return watch->levels.items[watch->levels.count - 1];
}

static struct quota_home *find_home(struct quota_watch *watch, const char *path, pid_t pid)
{
	uint64_t key = text_hash(path);
	uint32_t found = key_map_find(&watch->homes_by_path, key);

	if (found)
		return watch->homes.items[found - 1];
	char *cpu_path = cgroup_cpu_path_of(pid, path, watch->cpu.is_v1);
	struct quota_home home = { shared_text_retain(path), .level = find_level(watch, cpu_path ? cpu_path : path) };

	free(cpu_path);
	vector_push(&watch->homes, alloc_copy(&home, sizeof home));
	return watch->homes.items[key_map_add(&watch->homes_by_path, key, watch->homes.count) - 1];
}

/* The share of the time since the last reading for which the level's own quota has throttled it. */
static void read_throttling(const struct quota_watch *watch, struct quota_level *level, uint64_t begin_ns,
                            uint64_t now_ns, double last_share)
{
	struct cgroup_throttling before = level->throttling;
	bool had_reading = level->read_ns > 0;

	level->throttled_share = NAN;
	level->read_ns = cgroup_cpu_read_throttling(&watch->cpu, level->path, &level->throttling) ? now_ns : 0;
	/* Without an earlier reading, only a cgroup that has never been throttled is known about. */
	if (!level->read_ns || level->throttling.ns < before.ns || (!had_reading && level->throttling.ns > 0))
		return;
	struct cgroup_throttling gain = { delta_u64(before.periods, level->throttling.periods),
		                          level->throttling.ns - before.ns,
		                          delta_u64(before.all_periods, level->throttling.all_periods) };
	double span_ns = (double)max_u64(now_ns - begin_ns, 1);
	double periods_ns = (double)(gain.all_periods * level->quota.period_ns);

	/*
	 * The kernel books a period's throttling when the period ends. While the throttling goes on, the gain is
	 * therefore that of the periods that have ended in the interval, which can be one more or one fewer than fit
	 * into it.
	 */
	if (last_share > 0 && fabs(periods_ns - span_ns) < 1.1 * (double)level->quota.period_ns)
		span_ns = periods_ns;
	level->is_estimate = span_ns == 0;
	level->throttled_share =
		span_ns == 0 ? last_share
			     : fmin(cgroup_cpu_wall_ns(level->quota, gain, &level->is_estimate) / span_ns, 1);
}

static void read_level(const struct quota_watch *watch, struct quota_level *level, bool has_its_turn, uint64_t begin_ns,
                       uint64_t now_ns)
{
	bool may_be_throttled = level->is_active || level->throttled_share != 0 ||
	                        (level->quota.quota_ns && !watch->sees_all_processes);
	double last_share = level->throttled_share;

	level->throttled_share = 0;
	level->is_estimate = false;
	if (level->has_quota_reading && !may_be_throttled && !has_its_turn)
		return;
	level->has_quota_reading = cgroup_cpu_read_quota(&watch->cpu, level->path, &level->quota);
	if (level->quota.quota_ns)
		read_throttling(watch, level, begin_ns, now_ns, last_share);
	else
		level->read_ns = 0;
}

void quota_watch_add(struct quota_watch *watch, const char *cgroup, pid_t pid, uint64_t now_ns)
{
	if (!cgroup || !watch->cpu.folder)
		return;
	for (struct quota_level *level = find_home(watch, cgroup, pid)->level; level && !level->is_used;
	     level = level->parent) {
		level->is_used = true;
		level->has_quota_reading = false;
		read_level(watch, level, true, now_ns, now_ns);
	}
}

static void mark_used(struct quota_watch *watch, const struct snapshot *snapshot)
{
	const char *last_cgroup = NULL;
	struct quota_home *home = NULL;

	VECTOR_EACH (struct quota_level, level, &watch->levels)
		level->is_used = level->is_active = false;
	VECTOR_EACH (const struct row, row, &snapshot->processes) {
		if (row_ended_earlier(row) || !row->process->cgroup)
			continue;
		if (row->process->cgroup != last_cgroup) /* Neighbours often share the text. */
			home = find_home(watch, row->process->cgroup, row->task.pid);
		last_cgroup = row->process->cgroup;
		bool is_active = row->figures[SLOT_CPU].interval.number > 0 || row->task.state == 'R';

		home->used_turn = watch->turn;
		for (struct quota_level *level = home->level;
		     level && (!level->is_used || is_active > level->is_active); level = level->parent) {
			level->is_used = true;
			level->is_active |= is_active;
		}
	}
}

static struct cgroup_limit limit_of(const struct quota_home *home)
{
	struct cgroup_limit unknown = { home->path, .quota = NAN, .throttled_share = NAN };
	struct cgroup_limit limit = { home->path, .quota = INFINITY };
	bool is_share_known = true;

	for (const struct quota_level *level = home->level; level; level = level->parent) {
		if (!level->has_quota_reading)
			return unknown;
		if (!level->quota.quota_ns)
			continue;
		double quota = (double)level->quota.quota_ns / (double)level->quota.period_ns;

		if (level->throttled_share > limit.throttled_share ||
		    (limit.throttled_share == 0 && quota < limit.quota))
			limit.owner = level->shown_path;
		is_share_known &= !isnan(level->throttled_share);
		limit.is_estimate |= level->is_estimate || (level->throttled_share > 0 && limit.throttled_share > 0);
		limit.throttled_share = fmax(limit.throttled_share, level->throttled_share);
		limit.quota = fmin(limit.quota, quota);
	}
	limit.throttled_share = is_share_known ? limit.throttled_share : NAN;
	return home->level ? limit : unknown;
}

static void forget_unused(struct quota_watch *watch)
{
	size_t kept = 0;

	VECTOR_EACH (struct quota_home, home, &watch->homes) {
		if (home->used_turn == watch->turn) {
			watch->homes.items[kept++] = home;
			continue;
		}
		shared_text_release(home->path);
		free(home);
	}
	if (kept < watch->homes.count) {
		watch->homes.count = kept;
		key_map_free(&watch->homes_by_path);
		VECTOR_EACH (const struct quota_home, home, &watch->homes)
			key_map_add(&watch->homes_by_path, text_hash(home->path), home_index + 1);
	}
	kept = 0;
	VECTOR_EACH (struct quota_level, level, &watch->levels) {
		if (level->is_used) {
			watch->levels.items[kept++] = level;
			continue;
		}
		shared_text_release(level->shown_path);
		free(level->path);
		free(level);
	}
	watch->levels.count = kept;
}

void quota_watch_end_interval(struct quota_watch *watch, struct snapshot *snapshot)
{
	if (!watch->cpu.folder)
		return;
	watch->turn++;
	mark_used(watch, snapshot);
	forget_unused(watch);
	VECTOR_EACH (struct quota_level, level, &watch->levels)
		read_level(watch, level, (watch->turn + level_index) % IDLE_TURNS == 0, snapshot->begin_ns,
		           snapshot->end_ns);
	snapshot->cgroups.is_known = true;
	VECTOR_EACH (const struct quota_home, home, &watch->homes) {
		struct cgroup_limit limit = limit_of(home);

		cgroup_limits_put(&snapshot->cgroups, &limit);
	}
	snapshot->fresh_bytes += snapshot->cgroups.limited.capacity * sizeof(struct cgroup_limit);
}

void quota_watch_close(struct quota_watch *watch)
{
	watch->turn++;
	mark_used(watch, &(struct snapshot){ 0 });
	forget_unused(watch);
	vector_free(&watch->levels);
	vector_free(&watch->homes);
	cgroup_cpu_free(&watch->cpu);
}
