"""Our own side of each benchmark still does the work that it is timed on."""

import sys

import pytest

from benchmarks.peers import skills, work
from benchmarks.peers.contenders import Harness
from benchmarks.timing import timed
from tests.loopback import Loopback

pytestmark = pytest.mark.slow


def test_the_run_and_the_grading_find_the_one_wrong_trial_in_ten(tmp_path):
    ours = Harness(tmp_path, 10)
    with Loopback(work.simulated_model(0), record=False) as server:
        for command in (ours.run(None), ours.grade()):
            assert ours.passed(timed(command, tmp_path, server.env).output) == 9
    assert timed([sys.executable, "read_workspace.py"], tmp_path, {}).exit_code == 0


def test_a_skills_trial_takes_two_requests():
    _, sizes = skills.measure(skills.OURS, 10)
    assert len(sizes) == 20


def test_each_of_the_judges_sentences_needs_a_judge():
    now, earlier = skills.judge_costs(skills.BODY)
    assert (len(now), len(earlier)) == (1, 5)
