"""The entailment models' edges. test_model_export.py compares them with the originals."""

import re
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from wellkept import InvalidInput
from wellkept.inference.entailment import Entailment, entailment, large_entailment


def test_a_pairs_chances_depend_on_that_pair_alone():
    pairs = [("I have two kids", "I am a parent"), ("我住在杭州", "我住在上海"), ("I like tea", "I own a boat")]
    together = entailment().chances(pairs)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda pair: entailment().chances([pair])[0], pairs)) == together
    assert together[0].entails > 0.9 and together[1].contradicts > 0.9 and together[2].entails < 0.1


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_word_table_does_not_stay_in_memory():
    entailment().chances([("My greyhound is called Pepper", "我住在杭州")])
    resident = re.findall(r"(?s)classify[^\n]*table\.npy\n.*?Rss: +(\d+)", Path("/proc/self/smaps").read_text())
    assert set(resident) == {"0"}


def test_characters_that_the_vocabulary_lacks_are_spelt_in_bytes_or_else_reported():
    same, other = entailment().chances([("我养鹦鹉", "我养鹦鹉"), ("我养鹦鹉", "我养鸬鹚")])
    assert same.entails > 0.5 > other.entails and entailment().unknown("我养鸬鹚") == set()
    with large_entailment("verify-zh") as model:
        assert model.unknown("我养鹦鹉和 鸬鹚") == set("鸬鹚")


def test_threads_share_a_large_model_and_it_is_freed_before_another_is_used():
    def enter(task):
        with large_entailment(task) as model:
            return weakref.ref(model), english() is not None

    with ThreadPoolExecutor(1) as pool:
        with large_entailment("verify") as model:
            english = weakref.ref(model)
            assert pool.submit(enter, "verify").result()[0]() is model
            del model
            other = pool.submit(enter, "verify-zh")
            assert not wait([other], timeout=0.2).done
        assert other.result()[1] is False


def test_odd_texts_get_chances():
    for chances in entailment().chances([("", ""), ("\0\ud800", "[SEP]"), ("word " * 100_000, "字" * 100_000)]):
        assert sum(chances) == pytest.approx(1)


def test_nothing_is_fetched_until_a_pair_is_asked_about_and_then_a_failure_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("WELLKEPT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    model = Entailment("classify")
    assert model.chances([]) == [] and not list(tmp_path.iterdir())
    with pytest.raises(InvalidInput, match=r"(?s)mDeBERTa.*cannot be loaded.*WELLKEPT_MODELS"):
        model.chances([("a", "b")])
