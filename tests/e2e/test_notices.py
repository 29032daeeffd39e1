"""People get the notices that concern what they see, in short, and with remedies that they can follow."""
import shutil

from harness import SOURCE, variants

NO_PMU = "no PMU, so no IPC, cycles or misses"


@variants(root=False)
class Notices:
    def test_the_lack_of_a_pmu_is_one_short_line_and_precedes_no_refusal(self):
        self.need_counters()
        if "(no PMU)" not in self.run_json("--", "true").notices():
            self.skipTest("expected: this machine has a PMU")
        for arguments in ["-b", "--", "true"], ["--summary", "--", "true"], ["--repeat", 2, "--", "true"]:
            self.assertEqual([f"pfmtop: {NO_PMU}; see pfmtop doctor"],
                             [line for line in self.run_pfmtop(*arguments).stderr.splitlines() if "PMU" in line])
        for arguments in ["compare", "old", "new"], ["calls", "no_such", "-b", "--", self.workload_path, "spin 1"]:
            done = self.run_pfmtop(*arguments)
            self.assertNotEqual(0, done.returncode)
            self.assertNotIn("PMU", done.stderr)

    def test_what_both_recordings_lack_is_said_once_and_for_the_next_recording(self):
        self.need_counters()
        self.run_pfmtop("profile", "-b", "-F", 200, "--record", "a.db", "--", self.workload_path, "spin 100")
        self.assertRegex(self.run_pfmtop("replay", "a.db").stderr, "too few samples.*; when you record again, sample")
        done = self.run_pfmtop("diff", "a.db", "a.db")
        self.assertEqual(1, done.stderr.count("too few samples"), done.stderr)
        self.assertRegex(done.stdout, r"(?s)\nwall time .*\nCPU time .*Profile of CPU time")

    def test_a_replay_tells_the_recorder_s_notices_as_of_then_and_only_in_their_views(self):
        released = shutil.copy(SOURCE / "tests/recordings/format-1.db", self.folder)
        self.assertIn(f"when recorded: {NO_PMU}\n", self.run_pfmtop("replay", released, "--view", "tasks").stderr)
        self.assertNotIn("PMU", self.run_pfmtop("replay", released, "--view", "profile").stderr)
        self.assertIn("turn on the hypervisor's virtual PMU", self.run_json("replay", released).notices())
