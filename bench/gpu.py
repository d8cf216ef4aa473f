"""The rows that need a GPU that both wgpu and PyTorch can use. Both sides are timed once warm."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict

from . import label, train
from .encoders import checkpoint, pretrained
from .work import IMRAD, THREADS, Abstract, Row, Work

ABSTRACTS = 240


def rows(work: Work) -> Iterator[Row]:
    abstracts = work.usual[:ABSTRACTS]
    each = 1000 / len(abstracts)
    command = [IMRAD, "label", "--format", "jsonl", "--device", "wgpu", "--model", str(checkpoint(work))]
    ours = label.one_at_a_time(command, dict(os.environ), abstracts)
    peer = peer_seconds(work, train.Setting(gpu=True), [abstract.windows for abstract in abstracts], trains=False)
    yield Row("GPU: `imrad label`, one at a time", each * ours, each * peer, "ms")

    for shape, bf16 in [("MiniLM", True), ("ELECTRA-base", True), ("ELECTRA-base", False)]:
        setting = train.Setting(pretrained(work, shape), bf16, gpu=True)
        ours, peer = later_epoch(work, setting, abstracts), peer_seconds(work, setting, train.steps(abstracts))
        yield Row(f"GPU: `imrad train`: {shape}, {'bf16' if bf16 else 'f32'}", each * ours, each * peer, "ms")


def peer_seconds(work: Work, setting: train.Setting, steps: list[list[list[int]]], trains: bool = True) -> float:
    job = asdict(setting) | {"steps": steps, "padding": "batch", "threads": THREADS, "train": trains}
    return float(subprocess.check_output([sys.executable, "-m", "bench.torch_peer", work.write_json("job.json", job)]))


def later_epoch(work: Work, setting: train.Setting, abstracts: list[Abstract]) -> float:
    """Seconds for an epoch after the first, which compiles the shaders. A run logs each step as it ends."""
    command, run = train.command(work, setting, abstracts, "bf16" if setting.bf16 else "f32")
    metrics, steps = run / "metrics.jsonl", len(train.steps(abstracts))
    with subprocess.Popen([*command, "--set=evaluate_every=1000000"], stderr=subprocess.PIPE) as process:

        def when_logged(count: int) -> float:
            while not metrics.exists() or metrics.read_bytes().count(b"\n") < count:
                if process.poll():
                    sys.exit(process.communicate()[1].decode())
                time.sleep(0.002)
            return time.perf_counter()

        started = when_logged(steps)
        seconds = when_logged(train.EPOCHS * steps) - started
        process.kill()
    return seconds / (train.EPOCHS - 1)
