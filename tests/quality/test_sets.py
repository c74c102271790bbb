"""The format of the judge's sets of statements."""

import pytest

from training import sets


def test_each_later_statement_is_labelled_against_each_earlier():
    pairs = sets.parse("1 a\n2 b\n3 c\n> d | 1 =2 ?3\n> e |\n")
    assert [" ".join(pair) for pair in pairs] == [
        *("replaces a d", "duplicate b d"),
        *("coexists a e", "coexists b e", "coexists c e"),
    ]


def test_statements_with_no_later_one_coexist():
    assert list(sets.parse("1 a\n2 b")) == [("coexists", "a", "b"), ("coexists", "b", "a")]


def test_a_line_that_cannot_be_read_is_an_error():
    with pytest.raises(ValueError, match="no known kind"):
        list(sets.parse("1 a\n> b"))


def test_no_pair_is_both_learnt_from_and_validated_on():
    training, validation = sets.read()
    assert validation and not set(training) & set(validation)
