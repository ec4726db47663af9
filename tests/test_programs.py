"""An incremental build equals a clean one, for generated programs and edits."""

import random

import pytest

from programs import PIECES, try_program

KINDS = random.Random(0).sample(sorted(PIECES), len(PIECES))


@pytest.mark.parametrize("seed", range(len(KINDS) // 2))
def test_an_incremental_build_equals_a_clean_one(tmp_path, seed):
    counts = try_program(tmp_path.resolve() / "program", seed, KINDS[seed :: len(KINDS) // 2])
    assert counts["felt"]
