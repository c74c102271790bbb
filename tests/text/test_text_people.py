"""Relations and names."""

import pytest

from wellkept.text.people import gender, is_relation, mentions, pronouns, relation_words, subject


@pytest.mark.parametrize(
    ("mention", "expected", "sex"),
    [
        ("my little sister Leila", ("sister", "Leila"), "female"),
        ("Leila, my sister", ("sister", "Leila"), "female"),
        ("我女兒朵朵", ("daughter", "朵朵"), "female"),
        ("我儿子浩然", ("son", "浩然"), "male"),
        ("老何", ("老何",), None),
        ("Bram's", ("Bram",), None),
        ("our dog Rex", ("dog", "Rex"), None),
        ("mum", ("mother",), "female"),
        ("我妈", ("mother",), "female"),
        ("母親", ("mother",), "female"),
        ("my mother in law", ("mother-in-law",), "female"),
        ("my sister's son", ("sister's son",), "male"),
        ("我姐姐的儿子", ("sister's son",), "male"),
        ("Tom's wife", ("Tom's wife",), "female"),
        ("他老婆", ("someone's wife",), "female"),
        ("my ex-husband", ("ex-husband",), "male"),
        ("我前男友", ("ex-boyfriend",), "male"),
        ("she", (), "female"),
        ("我", (), None),
    ],
)
def test_a_mention_has_a_relation_a_name_and_a_gender(mention, expected, sex):
    assert (subject(mention), gender(mention)) == (expected, sex)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("My sister Leila and I have a cat called Miso.", ["My sister Leila", "a cat called Miso"]),
        ("I told my boss I quit", ["my boss"]),
        ("我女儿朵朵对鸡蛋过敏，老公天天加班", ["我女儿朵朵", "老公"]),
        ("我同事王伟住在宁波", ["我同事王伟"]),
        ("new manager wants weekly reports", ["new manager"]),
        ("we need the new manager class", []),
        ("the package manager runs cat on the parent", []),
        ("这个对象是熊猫", []),
    ],
)
def test_mentions_are_found_with_their_names(text, found):
    assert [text[start:end] for start, end in mentions(text)] == found


def test_relations_are_told_from_names_and_have_words_in_both_languages():
    assert [is_relation(word) for word in ("sister", "sister's son", "ex-wife", "Leila")] == [True, True, True, False]
    assert {"mother", "mum", "妈妈"} <= set(relation_words("mother"))


def test_pronouns_have_their_gender():
    assert pronouns("She fed it; 其他人和他") == [((0, 3), "female"), ((8, 10), None), ((16, 17), "male")]
