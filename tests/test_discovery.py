"""The token encoder: its offsets, what it finds, and training one."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakes import ScriptedModel
from hintsight import Analyzer, InputError
from hintsight.corpora.own import read_own_tags
from hintsight.corpora.tagged import read_marked
from hintsight.models import pieces as cutting
from hintsight.models.names import SHIPPED
from hintsight.models.weights import trained_weights
from hintsight.scoring import match_scores
from hintsight.text.normalise import fingerprint
from hintsight.training.encoder.texts import public_texts
from hintsight_prompts import TAGGED_REVIEWS


@pytest.fixture(scope="module")
def quick(local):
    analyzer = Analyzer(method="auto")
    analyzer.team = local.team  # the same models, loaded once
    return analyzer


def found(analyzer, review):
    return [(finding.target, finding.polarity or finding.status) for finding in analyzer.analyze(review).findings]


ODD_PARTS = ["lid ", "İ", "<s>", "<mask>", "<unk>", "😀", "电池", "\n", "a" * 500, "ﬁne", "▁", "\U000e0100"]
ODD_TEXTS = st.lists(st.text(max_size=30) | st.sampled_from(ODD_PARTS)).map("".join)


@pytest.fixture(scope="module")
def whole_vocabulary():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cutting, "read_unigram", lambda _: None)
        return cutting.Cutter(trained_weights(SHIPPED / "encoder"))


@given(ODD_TEXTS | st.sampled_from((TAGGED_REVIEWS / "languages.txt").read_text("utf-8").split("\n")))
def test_a_texts_own_tokenizer_cuts_it_as_the_whole_one_does(encoder, whole_vocabulary, text):
    assert encoder.cutter.cut(text) == whole_vocabulary.cut(text)


@given(ODD_TEXTS)
def test_words_are_in_order_and_leave_no_letter_out(encoder, text):
    pieces = encoder.cutter.cut(text)
    words = [word for piece in pieces for word in piece.words]
    assert all(len(piece.ids) <= 512 and len(piece.firsts) == len(piece.words) for piece in pieces)
    assert all(one.start < one.end <= other.start for one, other in pairwise(words))
    covered = {index for word in words for index in range(*word)}
    assert covered >= {index for index, letter in enumerate(text) if letter.isascii() and letter.isalnum()}


def test_targets_are_found_with_exact_offsets_in_a_long_text(quick):
    review = "😀 The battery life is superb. " + "We walked home on Friday. " * 200 + "Sadly the screen flickers."
    findings = [finding for finding in quick.analyze(review).findings if finding.target]
    assert [(review[own.start : own.end], own.polarity) for own in findings] == [
        ("battery life", "positive"),
        ("screen", "negative"),
    ]
    assert all(own.target in own.evidence.text and own.implicit is not None for own in findings)


def test_a_view_with_no_target_is_named_by_its_aspect(quick):
    implied, named = quick.analyze("It took three weeks to get here. The sound is lovely.").findings
    assert (implied.target, implied.start, implied.polarity, named.target) == (None, None, "negative", "sound")
    assert implied.evidence.text == "It took three weeks to get here." and implied.aspect == implied.hops[0].chosen
    assert any(word in implied.aspect for word in ("deliver", "arriv", "speed", "time"))


def test_a_review_with_neither_is_judged_as_a_whole(quick):
    assert found(quick, "I bought it on Monday.") == [(None, "neutral")]
    assert found(Analyzer(ScriptedModel(), discover=False), "The lid is good.") == [(None, "positive")]


def test_another_language_goes_to_the_encoder_where_that_was_measured(quick):
    german = "Das Essen war hervorragend, aber die Bedienung war sehr unfreundlich."
    assert found(quick, german) == [("Essen", "positive"), ("Bedienung", "negative")]
    assert quick.analyze(german, ["Preis"]).findings[0].status == "unreadable"
    assert (
        quick.analyze("Ruoka oli erinomaista, mutta palvelu oli todella hidasta.", ["palvelu"]).findings[0].status
        == "unreadable"
    )


def test_our_tagged_reviews_are_well_formed():
    texts = [text for file in TAGGED_REVIEWS.glob("*.txt") for text in read_marked(file.read_text("utf-8"))]
    assert len(texts) > 3000 and not any(mark in text.text for text in texts for mark in "[]{}|")
    (text,) = read_marked("Hi. The [lid|-] split. {Avoid!|-}")
    assert [(text.text[slice(*tag.span)], tag.label) for tag in (*text.tags, *text.views)] == [
        ("lid", "negative"),
        ("Avoid!", "negative"),
        ("Hi.", "neutral"),
    ]


def test_the_encoder_trains_on_no_test_sentence(shared):
    from hintsight.corpora.catalog import sentences_in_test_sets

    texts = public_texts(shared / "data")
    trained = {fingerprint(own.text) for pool, _ in texts.sources.values() for own in pool}
    assert not trained & (sentences_in_test_sets(shared / "data") | {fingerprint(own.text) for own in texts.dev})


def test_token_lines_are_read_with_or_without_begin_marks(tmp_path):
    (tmp_path / "a.conll").write_text(
        "\ufeffTea\tB-SP\r\nurn\tI-SP\r\nlid\tB-SP\r\n\r\n\r\nBad O\r\nlid NEG\r\nclip neg"
    )
    assert [
        [(own.text[slice(*tag.span)], tag.label) for tag in own.tags] for own in read_own_tags(tmp_path / "a.conll")
    ] == [
        [("Tea urn", "SP"), ("lid", "SP")],
        [("lid clip", "negative")],
    ]
    (tmp_path / "a.conll").write_text("Tea O\nurn\n")
    with pytest.raises(InputError, match="Line 2 has no label"):
        read_own_tags(tmp_path / "a.conll")


def test_an_encoder_learns_six_classes_and_runs_the_few_shot_protocol(cli, tiny, empty_cache, tmp_path):
    classes = dict(
        zip(("lid", "cup", "jug", "pot", "pan", "urn"), ("SN", "WN", "ZERO", "WP", "SP", "AMB"), strict=True)
    )
    lines = [f"the O\n{thing} {label}\nof O\n{i} O\n\n" for i in range(12) for thing, label in classes.items()]
    (tmp_path / "own.conll").write_text("".join(lines))
    options = "--model", f"hf:{tiny[1]}", "--epochs", "20", "--learning-rate", "0.02"
    assert cli("train", "encoder", tmp_path / "own.conll", "-o", tmp_path / "model", *options).code == 0
    assert json.loads((tmp_path / "model/hintsight.json").read_text())["labels"] == sorted(classes.values())
    (tmp_path / "own.toml").write_text('protocol = "few-shot"\n[[parts]]\nname = "own"\nfile = "own.conll"')
    outcome = cli("eval", tmp_path / "own.toml", "--model", tmp_path / "model", "--episodes", "2", "--json")
    scores = {run["method"]: run["f1"]["overall"]["mean"] for run in outcome.json["runs"]}
    assert list(scores) == ["zero-shot", "gradient", "protonet", "nnshot"] and "not comparable" in outcome.err
    assert scores["zero-shot"] == 1 and min(scores.values()) > 0.5
    assert "its own labels" in cli("ask", "the lid", "--model", tmp_path / "model").err


def test_the_discovery_suite_scores_exact_spans(cli, tmp_path):
    rows = "text,target,label\nThe soup was superb.,soup,negative\nThe staff were rude.,staff,negative\n"
    (tmp_path / "own.csv").write_text(rows)
    (tmp_path / "own.toml").write_text('protocol = "discovery"\n[[parts]]\nname = "own"\nfile = "own.csv"')
    (run,) = cli("eval", tmp_path / "own.toml", "--method", "tagger", "--json").json["runs"]
    assert (run["spans"]["f1"], run["with_polarity"]["f1"]) == (1, 0.5)
    scores = match_scores([{1, 2}, {3}], [{1}, {3, 4, 5}])
    assert (scores["precision"], scores["recall"], scores["f1"]) == pytest.approx((2 / 4, 2 / 3, 4 / 7))


def test_sentences_that_prove_to_hold_no_view_give_way_to_the_whole_and_are_still_paid_for(server, encoder):
    analyzer = Analyzer(server.model, "direct", encoder=encoder, fallback=False)
    (finding,) = analyzer.analyze("I love it. Never again!").findings  # the scripted server finds both neutral
    assert (finding.one_sentence, finding.evidence.end, finding.usage.requests, len(server.bodies)) == (False, 23, 3, 3)


def test_a_short_sentence_of_a_foreign_review_is_not_put_to_flan_t5(quick):
    findings = quick.analyze("Pokój był bardzo brudny i głośny przez całą noc. Nie polecam.").findings
    assert [(own.method, own.polarity) for own in findings] == [("tagger", "negative")] * 2
