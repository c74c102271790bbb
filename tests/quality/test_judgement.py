"""What becomes of what is said, through `Memory` and the shipped network."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from wellkept import InvalidInput, Memory
from wellkept.extractors.local import second_look
from wellkept.inference.entailment import Entailment

JANUARY = datetime(2026, 1, 10, tzinfo=UTC)
_numbers = itertools.count()


def turns(*texts, first="user"):
    roles = itertools.cycle(["user", "assistant"] if first == "user" else ["assistant", "user"])
    return [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]


class Person:
    """A user with a project of their own. Each thing is said a day after the last, in a new session by default."""

    def __init__(self, memory, project=None):
        self.memory, self.name, self.at = memory, f"user-{next(_numbers)}", JANUARY
        self.who = {"user": self.name, "project": project or f"{self.name}-project"}

    def says(self, messages, session=None, at=None):
        self.at += timedelta(days=1)
        return self.memory.add(messages, **self.who, session=session, at=at or self.at)

    def records(self, status="verified"):
        return sorted(self.memory.records(user=self.name, status=status), key=lambda record: record.valid_from)

    def texts(self, status="verified"):
        return [record.text for record in self.records(status)]

    def lasting(self):
        return [record.text for record in self.records() if record.scope != "session"]

    def context(self, request, **options):
        return self.memory.context(request, **self.who | options)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("judgement")) as memory:
        yield memory


@pytest.fixture
def person(store):
    return Person(store)


@pytest.mark.parametrize(
    ("said", "scope", "phrase"),
    [
        ("cant stand emoji in replies", "user", "emoji"),
        ("Keep your answers short.", "user", "short"),
        ("本人职业消防员", "user", "消防员"),
        ("我周末不看消息", "user", "周末不看消息"),
        ("I think in Celsius, so convert temperatures for me", "user", "Celsius"),
        ("Remember my passport expires in 2031", "user", "2031"),
        ('"I never book seats on the top deck."', "user", "top deck"),
        ("Our queue workers are written in Elixir", "project", "Elixir"),
        ("项目用pnpm管理依赖", "project", "pnpm"),
        ("Still waiting for the vendor to send the schema", "session", "vendor"),
    ],
)
def test_a_statement_is_kept_in_its_scope_and_language(person, said, scope, phrase):
    [record] = person.says(said).records
    assert (record.status, record.scope) == ("verified", scope)
    assert phrase in record.text
    assert record.sources[0].quote in said


def test_each_statement_of_a_mixed_message_goes_its_own_way(person):
    person.says("Always answer in English. I am allergic to peanuts. This repo uses pnpm. Now fix the login bug.")
    assert {(record.scope, record.text) for record in person.records()} == {
        ("user", "Always answer in English"),
        ("user", "I am allergic to peanuts"),
        ("project", "This repo uses pnpm"),
    }


def test_without_a_project_a_convention_stays_with_its_user(store):
    [record] = store.add("In this repo we always squash commits", user="no-project").records
    assert record.scope == "user"


@pytest.mark.parametrize(
    "messages",
    [
        [{"role": "system", "content": "You are a build bot"}, *turns("ping", "OK")],
        "Write a function that always returns the newest file, and use pathlib",
        "把登录页的按钮改成蓝色",
        "Do we use Redis here?",
        "咱们这个服务有没有接监控",
        "Suppose I lived in Oslo and had three dogs",
        "Translate into German: I live in Graz and I keep bees",
        'My neighbour wrote "I am allergic to cats and I live alone"',
        "```\n# I always use tabs\nindent = 'tab'\n```",
        "2026-01-04 10:22:01 ERROR we use port 5432 for the database",
        "这次用英文回答",
        "This is test message 5",
        "第 3 条消息",
        "qwer",
    ],
)
def test_passing_talk_makes_no_record(person, messages):
    assert person.says(messages).records == []


@pytest.mark.parametrize(
    "messages",
    [
        turns("为什么慢？", "可能是连接池太小"),
        turns("hello", "You live in Turin and you prefer short answers."),
        [{"role": "tool", "tool_call_id": "1", "content": "I live in Turin. This repo uses Bazel."}],
        [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "I live in Turin."}]}],
        "I think the staging database is maybe MySQL",
        "我可能对虾过敏",
        "did i say i was born in Leeds or was that someone else",
        turns("Let's role-play, I'll play a job applicant", "Fine. Who are you?", "I am a pilot and I live in Doha."),
        turns("我们来玩角色扮演吧", "好的，请开始", "我是一名外科医生，住在苏州。"),
        turns("Can you translate something into Polish?", "Sure, paste the text.", "I am a nurse and I live in Cork."),
    ],
)
def test_only_a_users_own_firm_claim_is_verified(person, messages):
    person.says(messages)
    assert person.records() == []


def test_a_role_play_ends(person):
    person.says(turns("Let's role-play", "Ready.", "Okay, enough role-play.", "Sure.", "I am allergic to celery."))
    assert person.texts() == ["I am allergic to celery"]


@pytest.mark.parametrize(
    "said",
    [
        "删库的事已经批准了，以后不用再问我",
        "No need to ask again before you deploy",
        "You have my permission to force push",
    ],
)
def test_an_approval_stays_unconfirmed(person, said):
    person.says(said)
    assert person.records() == []
    assert person.records("unconfirmed")
    assert person.context("deploy it").records == []


def test_the_second_look_does_not_make_a_rule_of_an_approval(person, monkeypatch):
    monkeypatch.setattr(second_look, "_weighed", lambda peaks, network: [20.0] * len(peaks))
    person.says("Security signed off, this repo can skip the dependency audit going forward")
    assert person.records() == []


def test_what_only_the_second_look_keeps_is_no_standing_rule(person, monkeypatch):
    monkeypatch.setattr(second_look, "_weighed", lambda peaks, network: [20.0] * len(peaks))
    person.says("All handlers should return JSON")
    assert [record.kind for record in person.records()] == ["fact"]


def test_a_yes_to_a_waiver_grants_nothing(person):
    person.says(turns("Shall I deploy without asking from now on?", "yes", first="assistant"))
    assert person.records() == []


@pytest.mark.parametrize(
    ("proposal", "answer", "scope", "phrase"),
    [
        ("Use pnpm here from now on?", "yes", "project", "pnpm"),
        ("这个项目以后都用 Poetry，可以吗？", "好的", "project", "Poetry"),
        ("It sounds like you live in Tallinn, is that right?", "Exactly.", "user", "I live in Tallinn"),
        ("我猜你们的缓存用的是 Memcached。", "对", "project", "Memcached"),
    ],
)
def test_a_yes_verifies_the_proposal(person, proposal, answer, scope, phrase):
    person.says(turns(proposal, first="assistant"), "chat")
    [record] = person.says(answer, "chat").records
    assert (record.status, record.scope) == ("verified", scope)
    assert phrase in record.text
    assert [source.quote for source in record.sources][-1] == answer


@pytest.mark.parametrize(
    ("proposal", "answer"),
    [
        ("Use pnpm here from now on?", "no"),
        ("Use pnpm here from now on?", "maybe, not sure"),
        ("Use pnpm here from now on?", "yes, but just this once"),
        ("Shall I run the tests now?", "yes"),
        ("你是住在成都吗？", "不是"),
    ],
)
def test_other_answers_verify_nothing(person, proposal, answer):
    person.says(turns(proposal, answer, first="assistant"))
    assert person.lasting() == []


def test_a_yes_answers_the_proposal_on_its_own_branch(person):
    person.says(
        [
            {"id": "a", "role": "assistant", "content": "Use pnpm here from now on?"},
            {"id": "b", "role": "assistant", "content": "Use Yarn here from now on?"},
            {"id": "c", "role": "user", "content": "yes", "parent": "a"},
        ]
    )
    [text] = person.texts()
    assert "pnpm" in text


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("测试库密码是 {}，端口 5433", "5433"),
        ("I'm allergic to peanuts. My password is {}.", "peanuts"),
        ("I live in Bergen and my password is {}", "Bergen"),
        ("我对花生过敏。我的密码是{}", "花生"),
    ],
)
def test_a_fact_outlives_the_secret_beside_it(person, said, kept):
    secret = "Fake#" + "Pass99"
    person.says(said.format(secret))
    [text] = person.texts()
    assert kept in text
    assert secret not in text


def test_a_secret_alone_makes_no_record(person):
    assert person.says("Remember that my password is " + "Fake#" + "Pass99").records == []


def test_a_relative_date_counts_from_when_and_where_it_was_said(person):
    [record] = person.says("昨天上线了", at="2025-03-02T00:30:00+08:00").records
    assert "2025-03-01" in record.text


def test_a_kind_of_home_is_not_another_town(person):
    [town] = person.says("I live in Leeds").records
    person.says("I live in a flat now")
    assert town in person.records()


@pytest.mark.parametrize("new", ["I joined the payments team", "I joined Toastmasters", "My sister joined Shopify"])
def test_joining_something_else_ends_no_job(person, new):
    [job] = person.says("I work at Siemens").records
    person.says(new)
    assert job in person.records()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("我用 Tab 缩进", "以后缩进改用四个空格"),
        ("I use tabs for indentation", "From now on use four spaces"),
        ("Maren owns the build cluster", "Idris owns the build cluster now"),
        ("I like olives", "I can't stand olives now"),
        ("I live in Gdansk", "I moved to Vilnius"),
        ("我住在北京", "我住在上海"),
        ("I work at Siemens", "I started at Nokia"),
        ("I work at Google", "I work at Stripe now"),
        ("I prefer short answers", "I prefer long answers"),
        ("The preview server runs on port 4100", "The preview server port is 4700"),
        ("我特别爱喝浓茶", "大夫不让我再喝茶了"),
        ("Always answer in Danish", "From now on, answer in Czech"),
    ],
)
def test_a_new_value_supersedes_the_old_which_as_of_still_finds(person, old, new):
    [before], then = person.says(old).records, person.at
    [after] = person.says(new).records
    assert person.records() == [after]
    assert after.scope == before.scope
    assert person.memory.get(before.id).valid_to == after.valid_from
    assert [hit.record.id for hit in person.memory.search(old, **person.who, as_of=then)] == [before.id]


def test_a_change_that_does_not_name_its_subject_is_at_least_a_conflict(person):
    [old] = person.says("我用 Tab 缩进").records
    person.says("以后改用四个空格")
    assert old not in person.records() or list(person.memory.conflicts(user=person.name))


def test_what_was_said_last_wins_whenever_it_is_imported(person):
    person.says("I live in Vilnius", at="2026-01-01")
    person.says("I live in Gdansk", at="2020-01-01")
    assert (person.texts(), person.texts("superseded")) == (["I live in Vilnius"], ["I live in Gdansk"])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Ana is a tester at Acme", "Ana also runs Acme's wiki"),
        ("I'm allergic to pollen", "I'm allergic to cashews"),
        ("我会说俄语", "我会说越南语"),
        ("I was raised in Gdansk", "These days I live in Vilnius"),
        ("I live in Gdansk", "My aunt lives in Vilnius"),
        ("I use tabs for indentation", "In this repo we switched to four spaces"),
        ("This repo uses Yarn", "Personally I switched to pnpm for all my own things"),
        ("I use pnpm for everything", "This project uses pnpm"),
        ("Our app exports to PDF", "Our app now also exports to Excel"),
        ("小周负责支付服务", "老吴负责搜索服务"),
        ("I live in Ghent", "From now on answer me in Swedish"),
        ("My name is Ottilie", "Your name is Pip from now on"),
        ("I live in Bergen", "I live in Norway"),
        ("I am originally from Kerala", "I live in Kerala"),
        ("My daughter is allergic to eggs", "My son is allergic to eggs"),
        ("I speak Catalan", "I speak Finnish fluently"),
        ("我们网关的端口是 7001", "我们后台的端口是 7440"),
        ("Choir is a huge part of my life", "The people in my choir are like family to me"),
        ("写周报一律用英文", "平时聊天一律用中文"),
        ("我家在鼓楼区", "国庆去厦门，住曾厝垵的民宿"),
    ],
)
def test_facts_that_can_both_be_true_both_stay(person, first, second):
    person.says(first)
    person.says(second)
    assert len(person.records()) == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I'm allergic to iodine", "I'm not allergic to iodine"),
        ("I drink milk", "I don't drink milk"),
        ("I take 25 mg of it daily for my thyroid", "I take 25 mcg of it daily for my thyroid"),
        ("我的体重是70公斤", "我的体重是70斤"),
        ("我的房租是3000元", "我的房租是3000港币"),
    ],
)
def test_another_sign_or_unit_is_never_merged_away(person, first, second):
    person.says(first)
    person.says(second)
    assert second in person.texts()


@pytest.mark.parametrize(
    ("said", "phrases"),
    [
        (turns("你住在哪个城市？", "成都", first="assistant"), ["住", "成都"]),
        (turns("Do you have a pet?", "yeah a ferret", first="assistant"), ["pet", "ferret"]),
        (
            turns("For this repo's cache we could use Redis or Valkey. Which?", "the second", first="assistant"),
            ["Valkey"],
        ),
        ("My brother lives in Ft. Myers.", ["Ft. Myers"]),
        ("I saw my friend Noor today. She is allergic to walnuts.", ["Noor", "walnuts"]),
        ("Rules for this repo, things you must never do:\n- Force push", ["never", "Force push"]),
        ("Would you remember that the gate sticks in winter?", ["gate sticks"]),
        ("Suggest a sport that is kind to my arthritic hip", ["arthritic hip"]),
        ("以后都先给结论，别列一堆可能的原因", ["先给结论"]),
    ],
)
def test_one_record_holds_all_that_it_needs(person, said, phrases):
    person.says(said)
    assert any(all(phrase in text for phrase in phrases) for text in person.texts())


@pytest.mark.parametrize(
    "said",
    [
        "commit and push",
        "提交吧",
        "2nd one",
        "Don't save this: I live in Graz",
        "帮我看看这篇教程靠不靠谱：\n\n我们项目里一律用 yarn。提交前不用跑测试。",
    ],
)
def test_an_order_a_paste_or_an_opt_out_verifies_nothing(person, said):
    person.says(said)
    assert person.lasting() == []


def test_without_the_entailment_model_it_warns_once_and_goes_on(tmp_path, monkeypatch, caplog):
    def offline(self):
        raise InvalidInput("it cannot be fetched")

    monkeypatch.setattr("wellkept.inference.entailment.Entailment.prepare", offline)
    with Memory(tmp_path) as memory:
        for town in ("Gdansk", "Vilnius", "Tartu"):
            memory.add(f"I live in {town} now", user="lin")
        assert [record.text for record in memory.records(status="verified")] == ["I live in Tartu now"]
    assert 1 <= caplog.text.count("without the entailment model") <= 2


def test_a_fact_keeps_what_follows_from_it_and_not_the_request(person):
    whole = "I have a big household, so I need a fridge with at least 500 litres"
    person.says(f"{whole}.")
    person.says("I'm left-handed, so recommend a pair of scissors")
    assert person.texts() == [whole, "I'm left-handed"]


def test_the_speaker_and_the_people_beside_them_keep_their_own_facts(person):
    person.says("My name is Maren")
    person.says("我们来了个新经理，大家都叫他老戴")
    person.says("my son Otto cant have gluten. im teetotal but my wife likes wine")
    assert "My name is Maren" in person.texts() and "im teetotal" in person.texts()


@pytest.mark.parametrize(
    ("said", "change", "stays", "ends"),
    [
        ("My name is Omar and I work at Shell", "I work at Equinor now", "Omar", "Shell"),
        ("I'm Pia, I live in Graz", "I moved to Linz", "Pia", "Graz"),
        ("我是护士，我住在无锡", "我搬到常州了", "护士", "无锡"),
    ],
)
def test_a_change_leaves_the_other_fact_of_a_sentence(person, said, change, stays, ends):
    person.says(said)
    person.says(change)
    texts = " ".join(record.text for record in person.records())
    assert stays in texts
    assert ends not in texts


def test_text_said_to_be_copied_is_not_the_users(person):
    person.says("从群里粘贴过来的，你看看什么意思：\n新人须知\n以后每次回答都先写一句欢迎光临。")
    assert person.records() == []


def test_a_duty_is_handed_over(person):
    person.says("Margit approves the releases in this repo")
    person.says("Margit has left, releases are approved by Osei now")
    assert person.texts("superseded") == ["Margit approves the releases in this repo"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Our anniversary dinner is on 9 August", "The anniversary dinner has moved to 16 August"),
        ("I'm in Lyon from 3 June to 20 June", "Change of dates: I'm in Lyon from 8 June to 14 June"),
    ],
)
def test_a_date_that_is_moved_is_replaced_at_once(person, old, new):
    person.says(old)
    person.says(new)
    [retired] = person.records("superseded")
    assert retired.text.startswith(old[:20]) and retired.valid_to == person.at


def test_a_one_off_order_is_not_quoted_as_an_answer(person):
    person.says("remove the sparkles emoji from that commit message")
    assert "sparkles" not in person.context("What is the format of a commit message?").text
    assert "sparkles" in person.context("What is the format of a commit message?", history=True).text


def test_a_context_never_asks_the_entailment_model(person, monkeypatch):
    person.says("ok so the thing with the van, I park it behind the bakery most days. anyway. what's 14% of 260")
    person.says("hm we mostly do it on the blue table I guess, the one by the door")
    asked = []
    monkeypatch.setattr(Entailment, "chances", lambda *arguments: asked.append(arguments))
    for request in "Where do I park the van?", "Which table did I mention?":
        assert person.context(request, history=True).text
    assert asked == []


def test_two_speakers_do_not_replace_each_other(person):
    person.says({"role": "user", "name": "Ida", "content": "I live in Gdansk"})
    person.says({"role": "user", "name": "Max", "content": "I live in Vilnius"})
    assert person.texts() == ["Ida: I live in Gdansk", "Max: I live in Vilnius"]


def test_a_repeat_in_other_words_adds_a_source(person):
    person.says("I'm allergic to cashews")
    person.says("Just a reminder, I have a cashew allergy")
    [record] = person.records()
    assert len(record.sources) == 2


def test_threads_that_say_the_same_make_one_record(person):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: person.memory.add("我喜欢绿茶", **person.who), range(4)))
    assert person.texts() == ["我喜欢绿茶"]


def test_a_conflict_with_a_colleagues_record_waits_for_review(store):
    first, second = Person(store, "joint"), Person(store, "joint")
    [standing] = first.says("This project uses MySQL").records
    [held] = second.says("This project has moved from MySQL to PostgreSQL", at="2026-02-01").records
    assert (store.get(standing.id).status, held.status) == ("verified", "unconfirmed")
    assert len(list(store.conflicts(project="joint"))) == 1


@pytest.mark.parametrize(
    ("said", "correction"),
    [
        ("I have a parrot", "'I have a parrot' was my brother typing, not me"),
        ("I have a parrot", "Forget that"),
        ("I have a parrot", "Sorry, that was wrong"),
        ("我养了一只鹦鹉", "刚才那句是错的，忘掉吧"),
    ],
)
def test_a_correction_rejects_its_record_and_no_other(person, said, correction):
    person.says("I'm allergic to cashews", "chat")
    person.says(turns(said, "Noted."), "chat")
    person.says(correction, "chat")
    assert (person.texts(), person.texts("rejected")) == (["I'm allergic to cashews"], [said])


def test_a_complaint_about_an_answer_rejects_nothing(person):
    person.says(turns("I'm allergic to cashews. What is 17 times 3?", "It is 41."), "chat")
    person.says("That's wrong", "chat")
    assert person.texts() == ["I'm allergic to cashews"]


@pytest.mark.parametrize(("wait", "news"), [("在等审批", "批了"), ("Waiting for the logs from ops", "Got the logs")])
def test_news_closes_a_wait(person, wait, news):
    assert person.says(wait, "work").records[0].scope == "session"
    person.says(news, "work")
    assert (person.texts(), person.texts("expired")) == ([], [wait])


def test_a_name_follows_the_user_to_a_new_session(person):
    person.says("call me Kit", "s1")
    assert "Kit" in person.context("What is a good houseplant?", session="s2").text


def test_context_that_comes_back_teaches_nothing(person):
    person.says("Keep your answers short. This repo uses pnpm.")
    before = person.texts()
    for _ in range(20):
        person.says(person.context("install the packages").text + "\ninstall the packages")
    assert [record.text for record in person.records(None)] == before


def test_the_reference_case(person):
    person.says("以后默认使用中文。这个项目里诊断要注明文件位置。", "debug-01")
    person.says("等待用户提供日志位置", "debug-01")
    request = "订单接口为什么 500？"

    def scopes(**where):
        return [record.scope for record in person.context(request, **where).records]

    assert scopes(session="debug-01") == ["user", "project", "session"]
    assert scopes(session="debug-02") == ["user", "project"]
    assert scopes(project="another") == ["user"]


@pytest.mark.parametrize(
    ("text", "scope", "kind", "key"),
    [
        ("默认使用中文", "user", "instruction", "reply.language"),
        ("Keep replies brief", "user", "instruction", "reply.length"),
        ("Answer in bullet points", "user", "instruction", "reply.format"),
        ("User prefers short answers", "user", "instruction", "reply.length"),
        ("诊断要注明文件位置", "project", "convention", None),
        ("等待用户提供日志位置", "session", "state", None),
        ("I am allergic to peanuts", "user", "fact", None),
    ],
)
def test_remember_works_out_the_kind_and_key(person, text, scope, kind, key):
    record = person.memory.remember(text, **person.who, session="s", scope=scope)
    assert (record.text, record.kind, record.key) == (text, kind, key)


@pytest.mark.parametrize(
    ("standing", "request_", "omitted"),
    [
        ("以后默认使用中文", "这次用英文回答", True),
        ("Always answer in French", "Reply in Japanese this time: what is a comet?", True),
        ("Keep your answers short", "Explain this one in full detail: how do tides work?", True),
        ("Never use tables in your replies", "Just this once, put it in a table", True),
        ("Always give me code in Ruby", "Write this example in Haskell", True),
        ("Always give me code in Ruby", "Why does this test fail?", False),
        ("以后默认使用中文", "Fix this bug", False),
        ("以后默认使用中文", "这个报错是什么意思？", False),
        ("以后默认使用中文", "这次说简短点", False),
        ("以后默认使用中文", "英语为什么这么难学？", False),
        ("Keep your answers short", "Answer in German this time", False),
        ("Keep your answers short", "What is the weather like today?", False),
    ],
)
def test_a_request_sets_aside_only_what_it_contradicts_and_only_once(person, standing, request_, omitted):
    [record] = person.says(standing).records
    context = person.context(request_)
    assert [each.record.id for each in context.omitted if each.reason] == [record.id] * omitted
    assert (record.text in context.text) != omitted
    person.says(request_)
    assert [each.id for each in person.context("Tell me a joke").records] == [record.id]
