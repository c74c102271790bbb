"""States that will soon be over get an end, and what only sounds like one does not."""

import pytest


@pytest.fixture
def told(memory, clock):
    """Says something, and gives what asks for a context after so many more days."""

    def tell(said):
        assert memory.add(said, user="u").records

        def context(request, days):
            clock.advance(days=days)
            return memory.context(request, user="u").text

        return context

    return tell


@pytest.mark.parametrize(
    ("said", "request_", "word", "over_after"),
    [
        ("my dentist put me on amoxicillin for ten days", "what medication am I on?", "amoxicillin", 12),
        ("我老婆这个月去兰州出差了", "我老婆在哪儿？", "兰州", 31),
        ("我手腕打了石膏，要戴三周", "我的手腕怎么了？", "石膏", 40),
    ],
)
def test_a_passing_state_holds_and_then_ends(told, said, request_, word, over_after):
    context = told(said)
    assert word in context(request_, 1)
    assert word not in context(request_, over_after)


def test_an_end_that_nobody_gave_is_not_shown_as_a_date(told):
    shown = told("我手腕打了石膏，要戴三周")("我的手腕怎么了？", 1)
    assert "passing, as of 2026-03-01" in shown and "until" not in shown


@pytest.mark.parametrize(
    ("said", "request_", "word"),
    [
        ("I was diagnosed with epilepsy this week", "what conditions do I have?", "epilepsy"),
        ("I inject methotrexate every two weeks", "what medication am I on?", "methotrexate"),
        ("我有甲减，每天吃优甲乐", "我在吃什么药？", "优甲乐"),
    ],
)
def test_a_lasting_condition_gets_no_end(told, said, request_, word):
    assert word in told(said)(request_, 300)
