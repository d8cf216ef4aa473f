"""The rows that need a GPU that both wgpu and PyTorch can use."""

import os
import sys
from collections.abc import Iterator
from dataclasses import asdict

from . import label, train
from .encoders import encoder
from .work import IMRAD, THREADS, Row, Work


def rows(work: Work) -> Iterator[Row]:
    abstracts = work.usual[:200]
    steps = [abstract.windows for abstract in abstracts]
    job = asdict(train.Setting(gpu=True)) | {
        "steps": steps,
        "padding": "none",
        "threads": THREADS,
        "train": False,
    }
    peer, _ = train.measure(
        [sys.executable, "-m", "bench.torch_peer", str(work.write_json("job.json", job))], dict(os.environ)
    )
    command = [
        IMRAD,
        "label",
        "--format",
        "jsonl",
        "--device",
        "wgpu",
        "--model",
        str(encoder(work).checkpoint),
    ]
    ours = label.one_at_a_time(command, dict(os.environ), abstracts)
    yield Row(
        "GPU: `imrad label`, one at a time",
        1000 * ours / len(abstracts),
        1000 * float(peer) / len(abstracts),
        "ms",
    )

    base = train.Setting(encoder(work, "ELECTRA-base").pretrained, gpu=True)
    yield from train.compare(work, "GPU, ELECTRA-base, f32", base, work.usual[:160])
