import random

import pytest

from hintsight.findings import POLARITIES
from hintsight.scoring import Answer, Sheet, _macro_f1


def sheet(gold, predicted, confidence=None, **options):
    names = {"+": "positive", "-": "negative", "0": "neutral", "?": None}
    pairs = enumerate(zip(gold, predicted, strict=True))
    return Sheet([Answer(str(i), names[g], names[p], confidence) for i, (g, p) in pairs], POLARITIES, **options)


def width(interval):
    return interval[1] - interval[0]


def test_scores_match_a_worked_case_in_which_no_answer_is_wrong():
    scores = sheet("+++--0", "++--?0", 0.9).scores()
    assert scores["accuracy"] == pytest.approx(4 / 6)
    assert scores["macro_f1"] == pytest.approx((0.8 + 0.5 + 1) / 3)
    assert scores["confusion"]["counts"] == [[2, 1, 0, 0], [0, 1, 0, 1], [0, 0, 1, 0]]
    assert scores["calibration_error"] == pytest.approx(0.9 - 4 / 6)
    assert scores["majority"] == {"label": "positive", "accuracy": 0.5, "macro_f1": pytest.approx(2 / 9)}


def test_balancing_equals_repeating_the_rare_classes():
    balanced = sheet("++++--0", "+++--0+", balanced=True).scores()
    repeated = sheet("++++----0000", "+++--0-0++++").scores()
    assert balanced["macro_f1"] == pytest.approx(repeated["macro_f1"])


@pytest.mark.parametrize("seed", range(20))
def test_the_resampled_statistic_is_scikit_learns(seed):
    rng = random.Random(seed)
    size = rng.randint(1, 12)
    drawn = sheet(rng.choices("+-0", k=size), rng.choices("+-0?", k=size), balanced=seed % 2 == 0)
    assert _macro_f1(drawn._counts_by_sentence().sum(axis=0)) == pytest.approx(drawn.scores()["macro_f1"])


def test_repeats_of_a_sentence_do_not_narrow_the_interval():
    once = sheet("+-0" * 10, "+-0+--" * 5)
    interval = once.scores()["macro_f1_interval"]
    assert Sheet(once.answers * 9, POLARITIES).scores()["macro_f1_interval"] == pytest.approx(interval)
    assert width(sheet("+-0" * 90, "+-0+--" * 45).scores()["macro_f1_interval"]) < width(interval) / 2


def test_the_paired_test_tells_a_real_gain_from_none():
    right, wrong = sheet("+-0" * 20, "+-0" * 20), sheet("+-0" * 20, "+-0+00" * 10)
    assert right.against(right) == {"difference": 0, "interval": [0, 0], "p_value": 1}
    gain = right.against(wrong)
    assert gain["p_value"] < 0.01 and 0 < gain["interval"][0] < gain["difference"] < gain["interval"][1]
