"""A metric's name and the fields that CSV has by itself."""
import csv

from harness import variants

# What version 1.0 refused as the name of a metric of tasks. Any other name must stay usable, whatever fields are added.
RESERVED = set("type time interval pid tid name user state threads exited cpu_pct wait_pct blocked_pct cpu_ns wait_ns "
               "blocked_ns coverage estimated scope resident processor".split())


@variants(root=False, sanitized=False)
class FieldNames:
    def report(self, options, metrics=()):
        return self.run_pfmtop("--format", "csv", "-e", "cs", *options, *(f"-m{name}=7" for name in metrics),
                               "--", "true")

    def test_each_field_is_reserved_or_gives_way_to_a_metric(self):
        for options in (["-H"], ["--summary"], ["--by", "cgroup"], ["--by", "tree"]):
            with self.subTest(options):
                fields = set(self.report(options).stdout.splitlines()[0].split(",")) - RESERVED - {"cs"}
                self.assertTrue(fields)
                rows = csv.DictReader(self.report(options, fields).stdout.splitlines())
                self.assertEqual(len(set(rows.fieldnames)), len(rows.fieldnames), rows.fieldnames)
                last = list(rows)[-1]
                self.assertEqual({name: 7 for name in fields}, {name: float(last[name]) for name in fields})
                self.assertLessEqual({f"pfmtop:{name}" for name in fields}, set(last))
        for name in RESERVED:
            self.assertRefused(self.report([], [name]), 2, "give the metric another name")
