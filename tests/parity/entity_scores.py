"""Checks our precision, recall and F1 on flat tags against seqeval's."""

import json
import math
import sys

from seqeval.metrics import f1_score, precision_score, recall_score

job = json.loads(sys.argv[1])
for ours, score in zip(job["ours"], [precision_score, recall_score, f1_score], strict=True):
    assert 0 < ours < 100 and math.isclose(ours, 100 * score(job["truth"], job["predicted"]))
