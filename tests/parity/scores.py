"""Checks the output of `imrad eval --json` against scikit-learn, from its confusion matrix."""

import json
import math
import sys
from pathlib import Path

from sklearn.metrics import f1_score, precision_recall_fscore_support

scores = json.loads(Path(sys.argv[1]).read_text())
cells = [(row, column, count) for row, counts in enumerate(scores["confusion"]) for column, count in enumerate(counts)]
truths = [row for row, _, count in cells for _ in range(count)]
predictions = [column for _, column, count in cells for _ in range(count)]
assert truths != predictions and len(truths) == scores["sentences"]

for average in ["micro", "macro", "weighted"]:
    assert math.isclose(scores[f"{average}_f1"], 100 * f1_score(truths, predictions, average=average))
each = precision_recall_fscore_support(truths, predictions, zero_division=0)
for key, theirs in zip(["precision", "recall", "f1"], each, strict=False):
    assert all(math.isclose(ours[key], 100 * value) for ours, value in zip(scores["labels"], theirs, strict=True))
