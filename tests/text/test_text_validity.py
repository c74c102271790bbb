"""When a statement holds. Everything is said on Wednesday 4 March 2026."""

from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from wellkept.text.dates import dated, periods
from wellkept.text.validity import UNTIMED_SPELL, spell, validity

SAID = datetime(2026, 3, 4, 9, tzinfo=UTC)


def day(moment):
    return moment and moment.strftime("%y-%m-%d")


@pytest.mark.parametrize(
    ("starts", "ends", "texts"),
    [
        (None, "26-03-07", ["Until Friday, keep it short", "I'm on antibiotics till friday", "周五之前都别提醒我"]),
        (None, "26-03-07", ["这个药吃到周五", "I'm away, back on Friday", "Always use French until Friday"]),
        (None, "26-03-07", ["Sign each email until Friday", "I take it every night till Friday", "每天两片，吃到周五"]),
        (None, "26-03-21", ["电梯检修到3月20号", "店里装修到3月20号，这期间别排班"]),
        (None, "26-03-09", ["This week, keep every answer short"]),
        (None, None, ["Every week I'm away until Thursday", "我每周出差到周四"]),
        (None, "26-03-09", ["For this week only, answer in French", "I'm in Bern this week", "這週我在成都出差"]),
        (None, "26-03-09", ["I'm in Bern this week (week of 2026-03-02)", "no coffee for the rest of the week"]),
        (None, "26-03-10", ["这周我在成都出差，下周一回来"]),
        (None, "26-04-01", ["这个月先都用英文回复我", "no sugar until the end of the month", "我休假到月底"]),
        (None, "26-03-19", ["I'm off dairy for the next two weeks", "接下来两周我不能喝酒", "I'm in Bern for 2 weeks"]),
        (None, "26-03-05", ["I'm working from home today", "just for today, be brief"]),
        (None, "27-02-01", ["I'm on leave until January"]),
        (None, "20-01-01", ["I lived in Bern until December 2019"]),
        ("26-03-09", "26-03-16", ["I'm in Bern next week"]),
        ("26-04-03", "26-04-11", ["I'm away from 3 April to 10 April", "4月3日到4月10日我在三亚"]),
        ("26-03-09", None, ["From Monday I work nights", "下周一开始我上夜班", "The exam is next Monday"]),
        ("26-09-01", None, ["We're going to move to York in the autumn", "我秋天要搬到厦门"]),
        ("27-01-01", None, ["我明年要搬到厦门", "I'm retiring next year"]),
        ("26-11-01", None, ["got the job, start in november"]),
        (None, None, ["I started this week", "I'm starting a new job this week", "这个月刚入职", "我今年35岁"]),
        (None, None, ["I've been vegan since March", "I've been in Bern for two weeks", "今天确诊了糖尿病"]),
        (None, None, ["I swim every Friday", "I work Monday to Friday", "我周一到周五上班", "我每周五游泳"]),
        (None, None, ["Always tell me what is due tomorrow", "Keep logs for 30 days", "My birthday is 3 May"]),
        (None, None, ["I'm vegan and I'm cooking tonight", "This may take a while", "哮喘是后天形成的"]),
        (None, None, ["I work until 5", "We use Spring Boot", "The bins go out on Tuesday", "我春天花粉过敏"]),
        (None, None, ["I get hay fever in the summer", "我周五不吃肉", "我女儿今年在读三年级", "I'm allergic to nuts"]),
    ],
)
def test_a_statement_starts_and_ends(starts, ends, texts):
    found = {text: tuple(map(day, validity(text, SAID)[:2])) for text in texts}
    assert found == dict.fromkeys(texts, (starts, ends))


@pytest.mark.parametrize(
    ("text", "first"),
    [("The exam is on Friday", "26-03-06"), ("I saw her on Friday", "26-02-27"), ("会议改到下周五", "26-03-13")],
)
def test_an_event_has_its_day_and_no_end(text, first):
    found = validity(text, SAID)
    assert (day(found.event[0]), found.event[1] - found.event[0], found.ends) == (first, timedelta(days=1), None)


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("I'm in a sling for two weeks", "26-03-19"),
        ("她这周去兰州出差了", "26-03-09"),
        ("my dad went away this week", "26-03-09"),
        ("I twisted my knee today", day(SAID + UNTIMED_SPELL)),
        ("我有点发烧", day(SAID + UNTIMED_SPELL)),
    ],
)
def test_a_passing_state_ends_with_its_own_time_or_after_a_spell(text, ends):
    assert day(spell(text, SAID).ends) == ends


@pytest.mark.parametrize("text", ["会议改到3月20号", "交付提前到3月20号", "面试约到周五", "我收到3月20号的通知了"])
def test_a_date_that_something_is_moved_to_is_not_its_end(text):
    assert validity(text, SAID).ends is None


def test_a_weekday_or_a_day_of_the_month_that_comes_round_is_no_end():
    assert [validity(text, SAID).ends for text in ("我们店营业到周六", "账单周期到15号")] == [None, None]


def test_a_spell_at_the_end_of_time_has_no_end():
    assert spell("I have a cold", datetime(9999, 12, 20, tzinfo=UTC)).ends is None


def test_a_day_ends_in_the_speakers_zone():
    zone = timezone(timedelta(hours=8))
    assert validity("until Friday", SAID.astimezone(zone)).ends == datetime(2026, 3, 7, tzinfo=zone)


@pytest.mark.parametrize("text", ["三天後", "this Friday", "two days from now", "上週五", "明早"])
def test_the_day_that_is_pinned_is_the_day_that_is_searched(text):
    [period] = periods(text, SAID.date())
    pinned = dated(text, SAID.date())
    assert date.fromordinal(period.first).isoformat() in pinned
    assert dated(pinned, SAID.date()) == pinned
