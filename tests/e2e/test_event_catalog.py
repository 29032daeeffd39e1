"""`pfmtop events`: listing and searching the catalog of events."""
import csv
import io
import platform

from harness import EXPECTED_SKIP, Records, paranoid_level, programs, variants


class Lists:
    def events(self, *arguments, **options):
        done = self.run_pfmtop("events", "--format", "json", *arguments, **options)
        self.assertEqual(0, done.returncode, done.stderr)
        return Records.parse(done.stdout)

    def names(self, *arguments):
        return [record["name"] for record in self.events(*arguments)]

    def need_x86(self):
        if platform.machine() != "x86_64":
            self.skipTest(EXPECTED_SKIP + "libpfm4 has the x86 tables only on x86")


@variants()
class Catalog(Lists):
    def test_available_means_that_this_user_can_count_it(self):
        self.need_counters()
        listed = self.events("--all", "--pmu", "perf") + self.events("--all", "tsc", "msr")[:1]
        for record in listed:
            with self.subTest(record["name"]):
                done = self.run_pfmtop("-e", record["name"], "--", "true")
                self.assertEqual(record["available"], done.returncode == 0)
                self.assertIn(record["reason"] or "", done.stderr)
                self.assertTrue(record["description"])
        self.assertEqual([r["name"] for r in listed[:54] if r["available"]], self.names("--pmu", "PERF"))
        self.assertEqual(self.privileged or paranoid_level() < 2, "cgroup-switches" in self.names("switches"))

    def test_with_perf_refused_only_what_proc_has_is_available(self):
        listed = self.events(wrapper=[programs() / "refuse", "perf_event_open"])
        self.assertEqual(["task-clock", "page-faults", "minor-faults", "major-faults", "context-switches"],
                         [record["name"] for record in listed][:5])
        self.assertLessEqual(len([event for event in listed if event["source"] != "proc"]), 6)

    def test_tracepoints_are_listed_for_those_who_may_read_them(self):
        self.mount_tracefs()
        if not self.privileged:
            return self.assertRegex(self.run_pfmtop("events", "sched_switch").stderr, "cannot be read.*run as root")
        self.assertEqual("sched:sched_switch", self.names("sched", "switch")[0])
        self.assertEqual("syscalls:sys_enter_getppid", self.names("entries", "getppid")[0])
        self.assertEqual(["page-faults", "cpu-migrations"], [self.names(word)[0] for word in ("fault", "migration")])
        self.assertGreater(len(self.events("--pmu", "tracepoint")), 500)


@variants(root=False)
class Search(Lists):
    def test_all_tables_with_unit_masks_and_modifiers(self):
        self.need_x86()
        listed = self.events("--all")
        self.assertGreater(len(listed), 18000)
        self.assertEqual(108, len(listed.of("event", source="preset")))
        self.assertTrue(all(record["available"] != ("; " in (record["reason"] or "")) for record in listed))
        event = listed.one("event", name="nhm::L2_RQSTS:MISS")  # It has no default unit mask.
        self.assertLessEqual({"LD_HIT", "RFO_MISS"}, set(event["umasks"]))
        self.assertLessEqual({"u", "k", "c"}, set(event["modifiers"]))

    def test_unit_masks_are_searched_and_an_exact_name_shows_its_encoding(self):
        self.need_x86()
        self.assertIn("skl::L2_RQSTS:RFO_MISS", self.names("--pmu", "skl", "l2", "rfo", "miss")[:2])
        text = self.run_pfmtop("events", "--all", "skl::l2_rqsts:demand_data_rd_miss").stdout
        self.assertRegex(text, r"\nskl::L2_RQSTS:DEMAND_DATA_RD_MISS .*\n +encoding: .*2124\n(.*\n)* +:c=N ")
        self.assertRefused(self.run_pfmtop("-e", "skl::L2_RQST:MISS"), 2, "did you mean skl::L2_RQSTS:MISS")
        self.assertRefused(self.run_pfmtop("events", "--pmu", "skylake"), 2, "no PMU 'skylake'", "skl")

    def test_the_formats_agree(self):
        listed = self.events("--all", "--pmu", "hardware")
        text = self.run_pfmtop("events", "--all", "--pmu", "hardware", "--format", "csv").stdout
        self.assertEqual([(r["name"], r["description"], r["reason"] or "", " ".join(r["modifiers"])) for r in listed],
                         [(r["name"], r["description"], r["reason"], r["modifiers"])
                          for r in csv.DictReader(io.StringIO(text), strict=True)])

    def test_no_match_says_what_to_try(self):
        done = self.run_pfmtop("events", "zzzz\x1b[2J")
        self.assertEqual((0, ""), (done.returncode, done.stdout))
        self.assertIn("no event matches", done.stderr)

    def test_each_set_explains_its_metrics_and_has_only_right_names(self):
        listed = self.events("--sets")
        self.assertEqual(["overview", "branch", "cache", "io", "ipc", "memory", "sched", "stalls", "syscalls", "tlb",
                          "topdown"], [record["name"] for record in listed])
        for record in listed:
            with self.subTest(record["name"]):
                self.assertTrue(record["description"] and record["metrics"] and all(record["help"].values()))
                done = self.run_pfmtop("-S", record["name"].upper(), "--", "true")
                self.assertEqual(0 if record["available"] else 1, done.returncode, done.stderr)
                self.assertNotIn("unknown", done.stderr)


@variants(root=False, sanitized=False)
class Ranking:
    def test_the_best_match_comes_first(self):
        for words, best in {"minor": "minor-faults", "cs": "context-switches", "FAULTS": "page-faults",
                            "faults major": "major-faults", "waited disk": "major-faults", "migr": "cpu-migrations",
                            "tot_ins": "PAPI_TOT_INS", "dtlb load misses": "dTLB-load-misses", "fault": "page-faults",
                            "switch": "context-switches", "cache miss": "cache-misses"}.items():
            with self.subTest(words):
                self.assertRegex(self.run_pfmtop("events", "--all", *words.split()).stdout, rf"\AEVENT .*\n{best} ")
