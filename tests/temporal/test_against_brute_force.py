import pytest

from pop import Status
from tests.support.timed_oracle import check


@pytest.mark.parametrize("seed", range(6))
def test_plans_and_proofs_are_right(seed):
    assert ("auto", True, Status.SOLVED) in check(seed)
