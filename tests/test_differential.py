from collections import Counter

from tests.differential import campaign


def test_a_slice_of_the_campaign_finds_no_fault():
    runs = list(campaign(range(200)))
    assert [run for run in runs if run[-1]] == []
    statuses = Counter(status for _, _, status, _ in runs)
    assert statuses["solved"] > 80
    assert statuses["unsolvable"] > 20
