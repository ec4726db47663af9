"""An incremental build equals a clean one, for generated programs and edits."""

import random

import pytest

from hwlab.steps.tracing.scan import files_matching
from programs import PIECES, try_program

KINDS = random.Random(0).sample(sorted(PIECES), len(PIECES))
PROGRAMS = len(KINDS) // 3


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_an_incremental_build_equals_a_clean_one(tmp_path, seed):
    counts = try_program(tmp_path.resolve() / "program", seed, KINDS[seed::PROGRAMS])
    assert counts["felt"]


def test_a_text_that_looks_like_a_pattern_reaches_no_file_of_the_kernel():
    assert "/proc/uptime" not in files_matching("/*/uptime").files
