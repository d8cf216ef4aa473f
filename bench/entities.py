"""Roles with entities beside roles alone, with the shipped models."""

import json
import os
import subprocess
from collections.abc import Iterator

from .label import in_bulk, one_at_a_time
from .work import IMRAD, Row, Work


def rows(work: Work) -> Iterator[Row]:
    for name, timer, abstracts in [
        ("in bulk", in_bulk, work.usual[:500]),
        ("in bulk, short", in_bulk, work.lengths["short"]),
        ("one at a time", one_at_a_time, work.usual[:200]),
    ]:
        both, alone = (
            1000 * timer([IMRAD, "label", "--format=jsonl", *flags], dict(os.environ), abstracts) / len(abstracts)
            for flags in (["--entities"], [])
        )
        yield Row(f"`imrad label --entities` against roles alone: {name}", both, alone, "ms")
    job = work.write_json("job.json", [abstract.text for abstract in work.usual[:120]])
    for line in subprocess.check_output(["node", "bench/entities.js", work.folder, job], text=True).splitlines():
        yield Row(**json.loads(line))
