"""Policies in Python against the same ones in C++."""

import unittest

import numpy
import warpline

SMALL = {"l2.size": "1280KiB", "l1.pooled_data": False}
ADDRESSES = numpy.random.default_rng(1).integers(0, 2**15, (30, 2048)) * 128
TRACE = warpline.Trace.from_addresses(
    ADDRESSES, stores=[step % 4 == 3 for step in range(30)]
)


def counters(key, value, **more):
    return warpline.run(TRACE, set={**SMALL, key: value}, **more).kernels[0]["counters"]


class FirstIn(warpline.ReplacementPolicy):
    def __init__(self, shape):
        self.order = [[] for _ in range(shape.sets)]

    def filled(self, set, way):
        self.order[set] = [other for other in self.order[set] if other != way] + [way]

    def victim(self, set):
        return numpy.int64(self.order[set][0])


class ReadsOnly(warpline.AdmissionPolicy):
    def admits(self, access):
        return access.kind != "write"


class Policies(unittest.TestCase):
    def test_replacement_equals_the_built_in_one_on_any_threads(self):
        warpline.add_policy("first_in", FirstIn)
        expected = counters("l2.replacement", "fifo")
        self.assertNotEqual(expected, counters("l2.replacement", "lru"))
        self.assertEqual(counters("l2.replacement", "first_in"), expected)
        self.assertEqual(counters("l2.replacement", "first_in", jobs=2), expected)

    def test_admission_equals_the_built_in_one(self):
        warpline.add_policy("no_writes", ReadsOnly)
        expected = counters("l2.admission", "reads")
        self.assertNotEqual(expected, counters("l2.admission", "all"))
        self.assertEqual(counters("l2.admission", "no_writes"), expected)

    def test_a_policy_sees_each_access(self):
        seen = set()

        class Watching(FirstIn):
            def looking_up(self, access):
                seen.add(access.line)

        warpline.add_policy("watching", Watching)
        counters("l2.replacement", "watching")
        self.assertEqual(seen, set(ADDRESSES.flat))

    def test_an_exception_reaches_the_caller(self):
        class Faulty(FirstIn):
            def victim(self, set):
                raise ZeroDivisionError

        warpline.add_policy("faulty", Faulty)
        for jobs in 1, 2:
            with self.assertRaises(ZeroDivisionError):
                counters("l2.replacement", "faulty", jobs=jobs)
            with self.assertRaises(ZeroDivisionError):
                warpline.sweep(
                    TRACE,
                    set=SMALL,
                    vary={"l2.replacement": ["lru", "faulty"]},
                    jobs=jobs,
                )

    def test_a_wrong_answer_is_refused(self):
        for answer in None, -1, 16, 1.0:
            policy = type(
                "Wrong", (FirstIn,), {"victim": lambda self, set, answer=answer: answer}
            )
            warpline.add_policy("wrong", policy)
            with self.assertRaisesRegex(
                warpline.Error,
                f"Wrong.victim returned {answer}; return a way from 0 to 15",
            ):
                counters("l2.replacement", "wrong")

    def test_a_built_in_name_stays(self):
        with self.assertRaisesRegex(warpline.Error, "cannot be named 'lru'"):
            warpline.add_policy("lru", FirstIn)


if __name__ == "__main__":
    unittest.main()
