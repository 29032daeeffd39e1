/* The names of cgroups, and their quotas and throttling in made-up folders of v1 and v2. */
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/collect/tasks/quota_watch.h"
#include "src/model/cgroup_name.h"
#include "src/os/cgroup.h"
#include "tests/unit/unit.h"

#define ID "3f2a9c1b7d04e5f60123456789abcdef0123456789abcdef0123456789abcdef"

static void services_and_containers_get_their_known_names(void **state)
{
	static const char *const cases[][2] = {
		{ "/", "/" },
		{ "/jobs/night", "/jobs/night" },
		{ "/system.slice/nginx.service", "nginx.service" },
		{ "/system.slice/systemd-udevd.service/udev", "systemd-udevd.service/udev" },
		{ "/system.slice/system-fsck.slice/fsck@dev\\x2dsda\\x1b.service", "fsck@dev-sda?.service" },
		{ "/user.slice/user-1000.slice/session-3.scope", "session-3.scope" },
		{ "/system.slice/docker-" ID ".scope", "docker 3f2a9c1b7d04" },
		{ "/docker/" ID, "docker 3f2a9c1b7d04" },
		{ "/docker/" ID "/system.slice/cron.service", "docker 3f2a9c1b7d04/cron.service" },
		{ "/machine.slice/libpod-" ID ".scope/container", "podman 3f2a9c1b7d04" },
		{ "/machine.slice/libpod-conmon-" ID ".scope", "conmon 3f2a9c1b7d04" },
		{ "/system.slice/crio-" ID ".scope", "cri-o 3f2a9c1b7d04" },
		{ "/default/" ID, "containerd 3f2a9c1b7d04" },
		{ "/kubepods/burstable/pod8c1f2d3e-0000-4000-8000-123456789abc/" ID, "pod 8c1f2d3e/3f2a9c1b7d04" },
		{ "/kubepods.slice/kubepods-pod8c1f2d3e_0000_4000_8000_123456789abc.slice", "pod 8c1f2d3e" },
		{ "/kubepods.slice/kubepods-pod8c1f2d3e_0000_4000_8000_123456789abc.slice/cri-containerd-" ID ".scope",
		  "pod 8c1f2d3e/3f2a9c1b7d04" },
		{ "/lxc.payload.web/init.scope", "lxc web/init.scope" },
		{ "/lxc/101/ns", "lxc 101" },
		{ "/machine.slice/machine-qemu\\x2d1\\x2ddb.scope/libvirt/vcpu0", "machine qemu-1-db" },
		{ "/a-long-folder/another-long-folder/and-one-more/leaf", "another-long-folder/and-one-more/leaf" },
		{ NULL, "(unknown)" },
	};
	char name[40];

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		cgroup_name_shorten(cases[i][0], name, sizeof name);
		assert_string_equal(name, cases[i][1]);
	}
}

static void a_cpu_cgroup_that_was_chosen_by_hand_names_the_process(void **state)
{
	char *by_hand = cgroup_choose_path((char[]){ "3:cpuset:/x\n2:cpu,cpuacct:/slow\n1:name=systemd:/a.scope\n" });
	char *by_systemd = cgroup_choose_path((char[]){ "2:cpu:/u.slice\n1:name=systemd:/u.slice/a.scope\n" });

	assert_string_equal(by_hand, "/slow");
	assert_string_equal(by_systemd, "/u.slice/a.scope");
	free(by_hand);
	free(by_systemd);
}

static void the_cpu_controller_is_found_among_the_mounts(void **state)
{
	char mounts[] = "1 0 0:1 / /sys/fs/cgroup/unified rw - cgroup2 none rw\n"
			"2 0 0:2 / /sys/fs/cgroup/cpuset rw - cgroup none rw,cpuset\n"
			"3 0 0:3 /docker/a /my\\040cpu rw shared:1 - cgroup none rw,cpu,cpuacct\n";
	struct cgroup_cpu cpu;

	cgroup_cpu_locate(&cpu, mounts);
	assert_string_equal(cpu.folder, "/my cpu");
	assert_true(cpu.is_v1 && cgroup_cpu_has(&cpu, "/docker/a/b"));
	assert_false(cgroup_cpu_has(&cpu, "/docker/ab"));
	cgroup_cpu_free(&cpu);
}

static void write_file(const struct cgroup_cpu *cpu, const char *path, const char *file, char *text)
{
	char *folder = alloc_format("%s%s", cpu->folder, path);
	char *name = alloc_format("%s/%s", folder, file);

	mkdir(folder, 0700);
	FILE *out = fopen(name, "we");

	assert_non_null(out);
	fputs(text, out);
	fclose(out);
	free(text);
	free(name);
	free(folder);
}

/* The period is 100 ms. */
static void write_cgroup(const struct cgroup_cpu *cpu, const char *path, int quota_ms, int periods, int throttled_ms)
{
	if (cpu->is_v1) {
		write_file(cpu, path, "cpu.cfs_quota_us", alloc_format("%d\n", quota_ms ? quota_ms * 1000 : -1));
		write_file(cpu, path, "cpu.cfs_period_us", alloc_string("100000\n"));
	} else {
		write_file(cpu, path, "cpu.max",
		           quota_ms ? alloc_format("%d000 100000\n", quota_ms) : alloc_string("max 100000\n"));
	}
	write_file(cpu, path, "cpu.stat",
	           alloc_format("nr_periods %d\nnr_throttled %d\nthrottled_%s %d000%s\n", periods, periods,
	                        cpu->is_v1 ? "time" : "usec", throttled_ms, cpu->is_v1 ? "000" : ""));
}

/* Ends an interval of a second with a running process in this cgroup, and checks the cgroup's limit. */
static void assert_limit(struct quota_watch *watch, const char *path, struct cgroup_limit expected)
{
	struct event_list *events = event_list_create();
	struct snapshot *snapshot = snapshot_create(events);
	struct row *row = row_create(&(struct task){ .state = 'R' }, NULL, row_slots(events));

	row->process = row_copy_process_info(&(struct process_info){ 0 });
	row->process->cgroup = shared_text_create(path);
	vector_push(&snapshot->processes, row);
	snapshot->begin_ns = (watch->turn + 1) * NS_PER_SECOND;
	snapshot->end_ns = snapshot->begin_ns + NS_PER_SECOND;
	quota_watch_end_interval(watch, snapshot);
	struct cgroup_limit found = cgroup_limits_find(&snapshot->cgroups, path);

	found.throttled_share = round(found.throttled_share * 1000) / 1000;
	if (!cgroup_limit_equals(&found, &expected))
		fail_msg("%s: quota %g, throttled %g by %s", path, found.quota, found.throttled_share, found.owner);
	snapshot_release(snapshot);
	event_list_release(events);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

static void check_limits(bool is_v1)
{
	char folder[] = "/tmp/pfmtop-cgroups-XXXXXX";
	struct quota_watch watch = { .cpu = { alloc_string(mkdtemp(folder)), alloc_string("/"), is_v1 } };

	write_cgroup(&watch.cpu, "/pod", 20, 5, 400);
	write_cgroup(&watch.cpu, "/pod/app", 50, 0, 0);
	write_cgroup(&watch.cpu, "/free", 0, 0, 0);
	/* What was throttled before the first reading belongs to no interval. */
	assert_limit(&watch, "/pod/app",
	             (struct cgroup_limit){ .owner = "/pod", .quota = 0.2, .throttled_share = NAN });
	write_cgroup(&watch.cpu, "/pod", 20, 15, 1200);
	assert_limit(&watch, "/pod/app",
	             (struct cgroup_limit){ .owner = "/pod", .quota = 0.2, .throttled_share = 0.8 });
	/* A period that ends together with an interval falls now into this one, and now into the next. */
	for (int periods = 24; periods <= 35; periods += 11) {
		write_cgroup(&watch.cpu, "/pod", 20, periods, 80 * periods);
		assert_limit(&watch, "/pod/app",
		             (struct cgroup_limit){ .owner = "/pod", .quota = 0.2, .throttled_share = 0.8 });
	}
	/* Four CPUs use up 20 ms in 5 ms, and are then throttled for 95 ms each. */
	write_cgroup(&watch.cpu, "/pod", 20, 45, 2800 + 10 * 4 * 95);
	assert_limit(&watch, "/pod/app", (struct cgroup_limit){ NULL, "/pod", 0.2, 0.95, true });
	write_cgroup(&watch.cpu, "/pod", 0, 45, 0);
	write_cgroup(&watch.cpu, "/pod/app", 50, 4, 200);
	assert_limit(&watch, "/pod/app",
	             (struct cgroup_limit){ .owner = "/pod/app", .quota = 0.5, .throttled_share = 0.2 });
	assert_limit(&watch, "/free/without-the-controller", (struct cgroup_limit){ .quota = INFINITY });
	assert_limit(&watch, "/../outside", (struct cgroup_limit){ .quota = NAN, .throttled_share = NAN });
	quota_watch_close(&watch);
	assert_int_equal(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

static void v1_gives_the_limits_of_a_cgroup_and_its_ancestors(void **state)
{
	check_limits(true);
}

static void v2_gives_the_limits_of_a_cgroup_and_its_ancestors(void **state)
{
	check_limits(false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(services_and_containers_get_their_known_names),
		cmocka_unit_test(a_cpu_cgroup_that_was_chosen_by_hand_names_the_process),
		cmocka_unit_test(the_cpu_controller_is_found_among_the_mounts),
		cmocka_unit_test(v1_gives_the_limits_of_a_cgroup_and_its_ancestors),
		cmocka_unit_test(v2_gives_the_limits_of_a_cgroup_and_its_ancestors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
