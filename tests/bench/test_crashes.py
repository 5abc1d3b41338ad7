import pytest

from bench.scenarios.crashes import survive
from bench.stage import Options, open_stage
from tests.bench.test_bench import needs_tools


@needs_tools
@pytest.mark.timeout(300)
def test_twenty_kills_lose_nothing_and_repeat_no_write(tmp_path):
    with open_stage(Options((), seconds=1, rounds=1, cache=tmp_path)) as stage:
        phases = survive(stage, rounds=20)

    assert phases["delivered"] > 0
    assert phases["unknown"] > 0, "no kill caught a write on its way"
