"""`warpglass.profile()`, in a process of its own on the fake driver."""

import json
import sys
import textwrap

import pytest
import warpglass
from conftest import COMMAND, PROGRAMS, run

pytestmark = pytest.mark.usefixtures("fake_gpu")
PRELUDE = """
import pytest, warpglass
from fake_gpu import launch
def launches(profile): return sum(row["launches"] for row in profile.rows("python_lines"))
"""


def passes(script, *prefix):
    """The script has the assertions."""
    return (
        run(
            *prefix, sys.executable, "-c", PRELUDE + textwrap.dedent(script) + "\nprint('done')"
        ).stdout
        == "done\n"
    )


def test_it_records_only_its_block_any_number_of_times():
    assert passes("""
        for count in range(1, 5):
            launch()
            with warpglass.profile() as profile:
                for _ in range(count): launch()
            assert launches(profile) == count and profile.rows("losses") == []
        folder = profile.path
        del profile
        assert not folder.exists()
    """)


def test_it_is_a_decorator_and_keeps_the_latest_run(tmp_path):
    assert passes(f"""
        profile = warpglass.profile({str(tmp_path / "kept.wgp")!r})
        @profile
        def work(count):
            return [launch() for _ in range(count)]
        assert work(2) == [0, 0] and launches(profile) == 2
        assert work(3) and launches(profile) == 3
    """)
    assert warpglass.open(tmp_path / "kept.wgp").rows("kernel_times")[0]["launches"] == 3


def test_a_schedule_chooses_steps():
    assert passes("""
        for schedule, chosen in [
            (dict(skip=2, steps=2), [2, 3]),
            (dict(skip=1, steps=1, every=3), [1, 4]),
            (dict(skip=4), [4, 5]),
        ]:
            with warpglass.profile(**schedule) as profile:
                for step in range(6):
                    for _ in range(2 ** step): launch()
                    profile.step()
            assert launches(profile) == sum(2 ** step for step in chosen), schedule
    """)


def test_an_exception_passes_through_and_leaves_the_profile():
    assert passes("""
        with pytest.raises(KeyboardInterrupt), warpglass.profile() as profile:
            launch()
            raise KeyboardInterrupt
        assert launches(profile) == 1
    """)


def test_misuse_names_its_cause_and_harms_no_recording(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert passes(f"""
        def refused(cause): return pytest.raises(warpglass.Error, match=cause)
        with refused("cannot|holds"), warpglass.profile({str(tmp_path)!r}): pass
        with refused("regular expression"), warpglass.profile(counters=True, kernel="("): pass
        with warpglass.profile(skip=2) as profile: launch()
        with refused("`skip` is 2"): profile.advice
        with warpglass.profile() as profile:
            with refused("another profile"), warpglass.profile(): pass
            with refused("once its block has ended"): profile.table("operators")
            launch()
        assert launches(profile) == 1
    """)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_forked_worker_that_lives_on_does_not_hold_up_the_end():
    assert passes("""
        import multiprocessing, time
        with warpglass.profile() as profile:
            forking = multiprocessing.get_context("fork")
            forking.Process(target=time.sleep, args=[1000], daemon=True).start()
            launch()
        assert launches(profile) == 1
    """)


def test_a_forked_child_that_exits_leaves_the_profile():
    assert passes("""
        import os, sys
        with warpglass.profile() as profile:
            launch()
            if (child := os.fork()) == 0: sys.exit()
            os.waitpid(child, 0)
        assert launches(profile) == 1
    """)


def test_a_start_that_is_interrupted_lets_the_next_one_work():
    assert passes("""
        from unittest.mock import patch
        with patch.object(warpglass._process.stacks, "note_memory", side_effect=KeyboardInterrupt):
            with pytest.raises(KeyboardInterrupt), warpglass.profile(): pass
        with warpglass.profile() as profile: launch()
        assert launches(profile) == 1
    """)


def test_a_step_after_a_pause_has_its_own_time_on_the_host():
    assert passes("""
        import time
        with warpglass.profile(steps=1, every=2) as profile:
            for step in range(6):
                time.sleep(0.5 if step % 2 else 0.02)
                launch()
                profile.step()
        assert [20e6 <= row["duration_ns"] < 500e6 for row in profile.rows("steps")[1:]] == [1, 1]
    """)


def test_it_refuses_under_record(tmp_path):
    script = "with pytest.raises(warpglass.Error, match='already'), warpglass.profile(): pass"
    assert passes(script, *COMMAND, "record", "--python", "-o", tmp_path / "run.wgp", "--")


@pytest.mark.parametrize("options", [dict(skip=-1), dict(steps=0), dict(every=2), dict(kernel="a")])
def test_options_that_cannot_work_are_refused(options):
    with pytest.raises(ValueError):
        warpglass.profile(**options)


def test_a_notebook_profiles_twice_in_one_kernel():
    pytest.importorskip("nbclient")
    cell = "with warpglass.profile() as p:\n    launch()\nassert launches(p) == 1\np"
    shown = json.loads(run(sys.executable, PROGRAMS / "notebook.py", PRELUDE, cell, cell).stdout)
    assert ["<iframe" in each for each in shown] == [True, True]


def test_a_sweep_has_a_row_for_each_combination():
    assert passes("""
        def prepare(count, kind):
            launch()
            return lambda: [launch() for _ in range(count)]
        import numpy
        counts = numpy.array([1, 4])
        rows = warpglass.sweep(prepare, repeats=3, count=counts, kind=[int, "text"]).to_pylist()
        assert [(row["count"], row["launches"]) for row in rows] == [(1, 1), (1, 1), (4, 4), (4, 4)]
        assert rows[1]["kind"] == "text" and rows[2]["gpu_ns"] == 4 * rows[0]["gpu_ns"] > 0
    """)
