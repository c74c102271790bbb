"""The check of an extractor's own wording against the user's, with the real entailment models."""

import pytest

from wellkept.policies import rewrites
from wellkept.policies.rewrites import as_speaker, faithful

DOUBTED = pytest.mark.xfail(reason="the models doubt some faithful translations", strict=True)


@pytest.mark.parametrize(
    ("text", "quote", "before", "expected"),
    [
        ("User writes unit tests", "I don't write unit tests", "", False),
        ("User does not write unit tests", "I don't write unit tests", "", True),
        ("Has a severe shellfish allergy", "nothing with shellfish tho, it makes my throat close up", "", True),
        ("用户不能喝牛奶", "我一喝牛奶就拉肚子", "", True),
        ("User's parrot is named Kiwi", "Kiwi", "What is your parrot called?\n", True),
        ("User is a pilot", "thanks, that helps", "I see that the user is a pilot. I am a pilot.\n", False),
        ("User lives in Oslo", "I live in Oslo", "It is not true that ", False),
        ("User works at Novartis", "I work at Novo", "", False),
        ("项目使用 Flask", "我们用 Django", "", False),
        ("User hates opera", "my sister hates opera", "", False),
        ("User keeps bees", "I used to keep bees", "", False),
        ("用户养猫", "我打算养猫", "", False),
        ("The project uses tabs", "spaces", "Tabs or spaces?\n", False),
        ("Logs are kept for 21 days", "we keep logs for three weeks", "", True),
        ("The project uses spaces", "the second one", "Does the project use tabs or spaces?\n", True),
        ("The project uses tabs", "the second one", "Does the project use tabs or spaces?\n", False),
        ("用户养了一只鸬鹚", "我养了一只鹦鹉", "", False),
        ("用户养了一只鸬鹚", "我养了一只鸬鹚", "", True),
        ("用户爱吃螺蛳粉", "我爱吃螺鳅粉", "", False),
        ("Works as a product manager in Shanghai", "我在上海做产品经理", "", True),
        ("Works as a product manager in Shenzhen", "我在上海做产品经理", "", False),
        pytest.param("User is allergic to peanuts", "我一吃花生就过敏", "", True, marks=DOUBTED),
        ("The queue is RabbitMQ", "the second one", "For the queue, Redis or RabbitMQ?\n", True),
        ("The queue is Redis", "the second one", "For the queue, Redis or RabbitMQ?\n", False),
        ("User likes tea", "...", "", False),
        ("User ran a marathon yesterday (2026-03-01)", "ran a marathon yesterday!", "", True),
    ],
)
def test_a_rewrite_is_judged_by_meaning(text, quote, before, expected):
    assert faithful(text, quote, before + quote) is expected


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("User has 4 sisters", "I have three sisters"),
        ("用户体重70公斤", "我七十斤"),
        ("用户的名字是李静", "我叫李晶"),
        ("User likes tea. " * 40, "I like tea"),
        ("", "I like tea"),
        ("User likes tea", " "),
    ],
)
def test_structure_overrules_a_model_that_would_agree(text, quote, monkeypatch):
    monkeypatch.setattr(rewrites, "_follows", lambda claim, said, earlier: True)
    assert faithful("User has 3 sisters", "I have three sisters", "I have three sisters")
    assert not faithful(text, quote, quote)


@pytest.mark.parametrize(
    ("text", "quote", "expected"),
    [
        ("The user usually watches their son's games", "", "I usually watch my son's games"),
        ("Kim owes the user money", "", "Kim owes me money"),
        ("Ana is a vet", "", "I am a vet"),
        ("Anabel is a vet", "", "Anabel is a vet"),
        ("用户的猫叫团子", "", "我的猫叫团子"),
        ("User passwords are hashed", "hash every user password", "User passwords are hashed"),
    ],
)
def test_a_report_goes_back_into_the_first_person(text, quote, expected):
    assert as_speaker(text, quote, "Ana") == expected
