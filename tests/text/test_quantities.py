"""Numbers and units, however they are written."""

import pytest

from wellkept.text.quantities import adds_a_quantity, quantities


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("1,200 km", 1200, "kilometre"),
        ("twelve hundred kilometres", 1200, "kilometre"),
        ("一千二公里", 1200, "kilometre"),
        ("三千零五", 3005, None),
        ("十五分鐘", 15, "minute"),
        ("两万三千五百块", 23500, "yuan"),
        ("1.5万", 15000, None),
        ("二零一八年", 2018, "year"),
        ("三个月", 3, "month"),
        ("a twenty-five-year mortgage", 25, "year"),
        ("90k", 90000, None),
        ("50mg", 50, "milligram"),
        ("7:00 PM", 7, "afternoon"),
        ("3 sisters", 3, None),
        ("half an hour", 0.5, "hour"),
        ("an hour and a half", 1.5, "hour"),
        ("two and a half years", 2.5, "year"),
        ("half a million", 500_000, None),
        ("一个半小时", 1.5, "hour"),
        ("两岁半", 2.5, "year"),
        ("半个月", 0.5, "month"),
        ("一米六八", 168, "centimetre"),
        ("一刻钟", 15, "minute"),
        ("八成", 80, None),
        ("30w", 300_000, None),
        ("every other week", 2, "week"),
        ("1米75", 1.75, "metre"),
    ],
)
def test_a_quantity_is_read(text, value, unit):
    assert quantities(text) == {(value, unit)}


@pytest.mark.parametrize(
    ("claim", "known", "added"),
    [
        ("pays 2,300 a month", "2300 a month", False),
        ("40,000 rows", "40k rows", False),
        ("kept for 21 days", "three weeks", False),
        ("kept for 7 days", "about a week", False),
        ("for 18 months", "a year and a half", False),
        ("60公斤", "一百二十斤", False),
        ("starts at 9:30", "九点半开始", False),
        ("has two children", "my boy is 5 and my girl 3", False),
        ("十分珍惜，文案走i18n", "", False),
        ("kept for 20 days", "three weeks", True),
        ("kept for 3 days", "three weeks", True),
        ("半小时", "两个半小时", True),
        ("120公斤", "一百二十斤", True),
        ("weighs 71 kg", "70 kg", True),
    ],
)
def test_a_quantity_may_be_converted_but_not_changed(claim, known, added):
    assert adds_a_quantity(claim, known) is added


def test_a_numeral_inside_a_word_is_none():
    assert quantities("often, someone's network is ok") == set()


def test_an_endless_number_does_not_overflow():
    assert quantities("9" * 5000 + "万" * 5000)
