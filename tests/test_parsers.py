"""Seeded fuzzing of the parsers that have no test file of their own."""

from contextlib import suppress
from urllib.parse import urlsplit

from hypothesis import given
from hypothesis import strategies as st

from hintsight import InputError
from hintsight.corpora.formats import READERS
from hintsight.corpora.own import read_label
from hintsight.corpora.tagged import read_token_lines
from hintsight.models.names import parse_model_name


def soup(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=12).map("".join)


@given(
    st.sampled_from(["", "compatible:m@http://", "compatible:", "hf:", "openai:"]),
    soup("@", ":", "/", "[", "]", "~", "?", "#", "\0", "\ud800", "http://", "localhost", "99999", "a" * 300),
)
def test_a_models_name_is_read_or_refused_and_never_holds_a_password(kind, rest):
    with suppress(InputError):
        parsed = parse_model_name(kind + rest)
        assert parsed.remote == (kind + rest).startswith(("openai", "compatible:"))
        assert not parsed.url or (urlsplit(parsed.url).hostname and not urlsplit(parsed.url).password)


@given(soup("lid", " ", "\t", "\n", "\r", "O", "B-", "I-", "pos", "NEG", "#", "-DOCSTART-"))
def test_token_lines_give_ordered_whole_words_or_name_the_line(source):
    try:
        texts = list(read_token_lines(source, read_label))
    except InputError as error:
        assert str(error).startswith("Line ")
        return
    for tagged in texts:
        edges = [edge for tag in tagged.tags for edge in tag.span]
        assert edges == sorted(set(edges))
        assert all(
            f" {tagged.text} "[start] == " " == f"{tagged.text} "[end]
            for start, end in (own.span for own in tagged.tags)
        )


@given(st.lists(st.text("abé=#😀,'", min_size=1, max_size=3), min_size=1, max_size=8), st.data())
def test_the_public_formats_agree_on_a_targets_place(words, data):
    first = data.draw(st.integers(0, len(words) - 1))
    marked = range(first, data.draw(st.integers(first + 1, len(words))))
    words = [f"w{word}" for word in words]
    text, target = " ".join(words), " ".join(words[i] for i in marked)
    sources = {
        "tagged": f"{text}#### "
        + " ".join(f"{word}={'T-NEG' if i in marked else 'O'}" for i, word in enumerate(words)),
        "acos": f"{text}\t{marked.start},{marked.stop} LAPTOP#GENERAL 0 -1,-1",
        "aste": f"{text} ####[({list(marked)}, [0], 'NEG')]",
        "twitter": " ".join([*words[:first], "$T$", *words[marked.stop :]]) + f"\n{target}\n-1",
    }
    start = sum(len(word) + 1 for word in words[:first])
    for name, source in sources.items():
        assert [(row.text, row.target, row.start, row.label) for row in READERS[name](source)] == [
            (text, target, start, "negative")
        ]
