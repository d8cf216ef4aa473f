"""The page with 20,000 records, beside its limits. search.js drives the browser."""

import json
import shutil
import subprocess
from collections.abc import Iterator

from .work import IMRAD, Row, Work


def rows(work: Work) -> Iterator[Row]:
    run = work.folder / "run"
    shutil.rmtree(run, ignore_errors=True)
    options = ["--encoder=tests/fixtures/tiny-electra", "--set=layers=1", "--set=gru_units=8", f"--out={run}"]
    subprocess.run([IMRAD, "train", f"--train={work.write_labelled(work.usual[:200])}", *options], check=True)
    subprocess.run([IMRAD, "quantize", run, "-o", work.folder / "tiny.safetensors"], check=True)
    job = work.write_json("job.json", [abstract.text for abstract in work.usual])
    for line in subprocess.check_output(["node", "bench/search.js", work.folder, job], text=True).splitlines():
        yield Row(**json.loads(line))
