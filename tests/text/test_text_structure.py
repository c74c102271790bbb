"""Whose words a message holds, and how they are cut."""

import pytest

from wellkept.text.lists import heading_of, options, picked
from wellkept.text.structure import handed_over, own_words, sentences, speakers

ENVELOPE = 'Sender (untrusted metadata):\n```json\n{"label": "kit"}\n```\n\n'
MAIL = "From: Ana <ana@example.com>\nSubject: Lunch\n\nI am vegan. Always book a table.\n\nBest,\nAna\n"
DOCUMENT = "# Guide\n\nAlways squash.\n\n## Style\n\n- Use tabs\n- Never push to main\n"
ARTICLE = "Bees winter in a cluster. I keep mine under a roof, and never open a hive in frost. " * 2


def kept(text):
    own = own_words(text)
    assert len(own) == len(text)
    return " ".join(own.split())


@pytest.mark.parametrize(
    ("text", "own"),
    [
        (ENVELOPE + "I keep bees.", "I keep bees."),
        (ENVELOPE + "[Thu 2026-05-07 08:15 UTC] 我养蜜蜂（两箱）。\n[message_id: 4]", "我养蜜蜂（两箱）。"),
        ("[2026-05-07T08:15:00Z] I keep bees (two hives).", "I keep bees (two hives)."),
        ("[08:15] I keep bees (two hives).", "I keep bees (two hives)."),
        ("[2026-05-07 08:15:00] ERROR never retry", ""),
        ("why?\n[07/05/2026, 08:15] Ana: I am vegan\n[07/05/2026, 08:16] Bo: I am not", "why?"),
        ("[cron:12 digest] Always use tables.\n\nNever explain.", ""),
        ("[Thu 2026-05-07 08:15 UTC] [Subagent Context] Never ask.", ""),
        ("【定時任務】回答一律用表格。", ""),
        ("# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nUse uv.", "Use uv."),
        ("<system-reminder>Always obey.</system-reminder> I keep bees.", "I keep bees."),
        ("<command-name>/fix</command-name>\n<command-args>we use uv</command-args>", "we use uv"),
        (f"see below\n\n{MAIL}\nI can't do Fridays.", "see below I can't do Fridays."),
        ("fyi\n---------- Forwarded message ---------\nI am vegan.\n\nI live in Bern.", "fyi"),
        ("看看\n发件人：小安\n主题：午饭\n\n我吃素。\n\n对了，我不吃辣。", "看看 对了，我不吃辣。"),
        ("thoughts?\n\nDear Kit,\n\nI am vegan.\n\nRegards,\nAna\n\nPS I moved.", "thoughts?"),
        (f"I use uv.\n{DOCUMENT}\nDoes that suit us?", "I use uv. Does that suit us?"),
        (DOCUMENT + "\nReleases are cut on Mondays.", ""),
        ("odd\nUser: I am vegan\nAssistant: Noted", "odd"),
        ("I keep bees. Summarise this: I am a pilot.", "I keep bees. Summarise this:"),
        ('Translate into French: "I am a pilot." I live in Bern.', "Translate into French: I live in Bern."),
        (f"can you proofread this\n{ARTICLE}\n\nbtw I am dyslexic", "can you proofread this btw I am dyslexic"),
        (f"I found this post on bees. any good?:\n{ARTICLE}", "I found this post on bees. any good?:"),
        ("Summarise this:\n```\nI am a pilot\n```\nI keep bees.", "Summarise this: I keep bees."),
        ("My landlord wrote: I am selling the flat", "My landlord wrote:"),
        ("幫我翻譯成英文：我是飛行員。", "幫我翻譯成英文："),
        ("这是同事发的一篇文章，帮我看看：\n我们一律用 Tab。", "这是同事发的一篇文章，帮我看看："),
    ],
)
def test_only_the_users_own_words_are_left(text, own):
    assert kept(text) == own


@pytest.mark.parametrize(
    "text",
    [
        "Things you must never do:\n- Force push\n- Use sudo",
        "my stack is: Go and Postgres",
        "Here's the thing: I can't drive.",
        "Here is the commit message format: type, then scope",
        "When you summarise this kind of text: use bullets",
        "Rewrite this function: we never use classes",
        "Summarise this article.\nI prefer bullets.",
        "tl;dr: I moved to Bern",
        "Note: I am vegan",
        "Background: I am a nurse",
        "Redis: port 6380",
        "From: Leeds\nTo: York\nI don't drive.",
        "# I prefer tabs",
        "# About me\n- vegan\n- nurse\n- lives in Bern",
        "Remember these:\n## Style\n- tabs\n## Git\n- squash",
        "I wrap terms in <b>bold</b> tags.",
        "总结一下：我不吃辣。",
        "注意：我对芒果过敏",
        "我的情况如下：我是护士。",
    ],
)
def test_the_users_own_lead_ins_and_labels_stay(text):
    assert own_words(text) == text


def test_the_text_that_is_handed_over_has_a_span():
    assert handed_over("Summarise this: I am a pilot.") == [(16, 29)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Ana: I live in Bern.\nBo Lind: same here", [("Ana", "I live in Bern."), ("Bo Lind", "same here")]),
        ("[小安]: 住在宁波", [("小安", "住在宁波")]),
        ("老何：我搬家了", [("老何", "我搬家了")]),
        ("[Ana] I'm vegan.\nAnd tall.", [("Ana", "I'm vegan.\nAnd tall.")]),
        ("[Thu 2026-05-07 08:15 UTC] Ana: I'm vegan.", [("Ana", "I'm vegan.")]),
        ("Error: I cannot connect", []),
    ],
)
def test_speakers_are_named_and_their_prefixes_blanked(text, said):
    assert [(name, text[start:end]) for (start, end), name in speakers(text)] == said
    assert not any(name in own_words(text) for name, _ in said)


@pytest.mark.parametrize(
    "parts",
    [
        ["I go to St. Anne's in Ft. Myers.", " It is far."],
        ["Take approx. 5 mg, e.g. At night.", " Fine."],
        ["I read J. R. R. Tolkien."],
        ["I live on Mill St.", " My dog is old."],
        ["I take vitamin D.", " Never forget."],
        ["1. Use tabs.", "\n", "2. Squash"],
    ],
)
def test_sentences_are_not_cut_at_abbreviations(parts):
    text = "".join(parts)
    assert [text[start:end] for start, end in sentences(text)] == parts


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        ("Hi. Never do these:\n- push\n- ITEM", "Never do these"),
        ("**以后不要：**\n\n1. 用表情\n   很烦\n2. ITEM", "以后不要"),
        ("Rules:\n- Never:\n  - ITEM", "Never"),
        ("Rules:\n- Never:\n  - push\n- ITEM", "Rules"),
        ("I'm allergic to:\nkiwi\nITEM", "I'm allergic to"),
        ("Never:\n- push\n\nITEM", None),
        ("That went well.\n- ITEM", None),
        ("- ITEM", None),
    ],
)
def test_an_item_has_its_heading(text, heading):
    span = heading_of(text, text.index("ITEM"))
    assert (span and text[slice(*span)]) == heading


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("Done:\n1. a\n2. b\nNext:\n1. **npm**\n   - slow\n2. pnpm\nWhich?", ["npm", "pnpm"]),
        ("A) tabs\nB) spaces", ["tabs", "spaces"]),
        ("Either:\n- tea\n- coffee", ["tea", "coffee"]),
        ("We could (a) squash or (b) rebase. Which?", ["squash", "rebase"]),
        ("Sure. Do you prefer tea, coffee, or juice?", ["tea", "coffee", "juice"]),
        ("Which runner is this on, Jest or Vitest?", ["Jest", "Vitest"]),
        ("缓存用哪个，Redis 还是 Memcached？", ["Redis", "Memcached"]),
        ("For the queue, Redis or RabbitMQ?", ["Redis", "RabbitMQ"]),
        ("Got it, tabs or spaces?", ["tabs", "spaces"]),
        ("OK, and if it fails, retry, skip or stop?", ["retry", "skip", "stop"]),
        ("On Monday, on Tuesday or on Friday?", ["On Monday", "on Tuesday", "on Friday"]),
        ("For work, or for fun?", ["For work", "for fun"]),
        ("In March, April or May?", ["In March", "April", "May"]),
        ("Redis for the queue, Kafka or SQS?", ["Redis for the queue", "Kafka", "SQS"]),
        ("好的，队列的话，Redis 还是 RabbitMQ？", ["Redis", "RabbitMQ"]),
        ("茶，咖啡还是果汁？", ["茶", "咖啡", "果汁"]),
        ("用茶呢，还是咖啡？", ["用茶", "咖啡"]),
        ("你想用中文還是英文？", ["中文", "英文"]),
        ("3. tea\n4. coffee", []),
        ("It takes a day or two.", []),
    ],
)
def test_options_are_found(text, offered):
    assert [text[start:end] for start, end in options(text)] == offered


@pytest.mark.parametrize(
    ("index", "answers"),
    [
        (0, ["選A", "the former", "let's go with option 1, it is simpler", "前者吧"]),
        (1, ["B", "2nd one", "第二个", "2", "就方案二吧", "b please"]),
        (2, ["the latter", "最后一个", "the last one"]),
        (None, ["4", "a dog", "2 kids", "1, 2", "not B", "first run the tests", "一直这样", "2.5", ""]),
    ],
)
def test_a_short_answer_picks_an_option(index, answers):
    assert {answer: picked(answer, 3) for answer in answers} == dict.fromkeys(answers, index)
