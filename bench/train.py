"""`imrad train` beside PyTorch."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from .encoders import pretrained
from .work import CPU_FLAGS, HAS_BF16, HAS_INT16, IMRAD, MINILM, THREADS, Abstract, Row, Work

BATCH = 8
# Our time includes the first step, which the peer runs beforehand, so ours is spread over more.
EPOCHS = 3
ONLY_AVX2 = {
    "IMRAD_SIMD": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}


@dataclass
class Setting:
    encoder: str = MINILM
    bf16: bool = False
    dropout: float = 0.1
    gpu: bool = False
    only_avx2: bool = False


def rows(work: Work) -> Iterator[Row]:
    for bf16 in [False, True] if HAS_BF16 else [False]:
        for dropout in [0.1, 0.0]:
            setting = Setting(bf16=bf16, dropout=dropout)
            yield from compare(work, f"dropout {dropout:g}", setting, work.usual[:64], memory=dropout > 0)
    for length, count in [("short", 160), ("long", 16)]:
        yield from compare(work, f"{length} abstracts", Setting(bf16=HAS_BF16), work.lengths[length][:count])
    if "avx512f" in CPU_FLAGS:
        yield from compare(work, "both held to AVX2", Setting(only_avx2=True), work.usual[:24])
    for shape, count in [("ELECTRA-small", 24), ("ELECTRA-base", 8)]:
        yield from compare(work, shape, Setting(pretrained(work, shape), HAS_BF16), work.usual[:count])


def compare(work: Work, name: str, setting: Setting, abstracts: list[Abstract], memory: bool = False) -> Iterator[Row]:
    """The peer's time is that of its fastest way to batch, and its memory that of its leanest."""
    environment = os.environ | (ONLY_AVX2 if setting.only_avx2 else {})
    peers = []
    for padding in ["none", "multiple", "batch"]:
        job = asdict(setting) | {"steps": steps(abstracts), "padding": padding, "threads": THREADS, "train": True}
        peers.append(
            measure([sys.executable, "-m", "bench.torch_peer", str(work.write_json("job.json", job))], environment)
        )
    peer = min(float(seconds) for seconds, _ in peers)

    # PyTorch cannot train in int16, so those rows stand against its f32.
    has_int16 = not setting.bf16 and (HAS_INT16 or setting.only_avx2)
    for precision in ["bf16" if setting.bf16 else "f32"] + ["int16"] * has_int16:
        arguments, run = command(work, setting, abstracts, precision)
        _, megabytes = measure(arguments, environment)
        ours = json.loads((run / "outcome.json").read_text())["seconds"] / EPOCHS
        title = f"`imrad train`: {precision}, {name}"
        yield Row(title, 1000 * ours / len(abstracts), 1000 * peer / len(abstracts), "ms")
        if memory:
            yield Row(f"{title}, peak memory", megabytes, min(peak for _, peak in peers), "MB")


def steps(abstracts: list[Abstract]) -> list[list[list[int]]]:
    """The windows of each step."""
    batches = [abstracts[start : start + BATCH] for start in range(0, len(abstracts), BATCH)]
    return [[window for abstract in batch for window in abstract.windows] for batch in batches]


def command(work: Work, setting: Setting, abstracts: list[Abstract], precision: str) -> tuple[list[str], Path]:
    """Our side's command, and the folder of its run."""
    run = work.folder / "run"
    shutil.rmtree(run, ignore_errors=True)
    options = {
        "encoder": setting.encoder,
        "train": work.write_labelled(abstracts),
        "epochs": EPOCHS,
        "dropout": setting.dropout,
        "precision": precision,
        "device": "wgpu" if setting.gpu else "cpu",
        "out": run,
    }
    return [IMRAD, "train", *(f"--{key}={value}" for key, value in options.items())], run


def measure(command: list[str], environment: dict[str, str]) -> tuple[str, float]:
    """A command's output, and its peak memory in MB."""
    # A child's peak starts from its parent's size, so a small process has to be the parent.
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print('|', resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run([sys.executable, "-c", launcher, *command], env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    output, _, kibibytes = done.stdout.rpartition("|")
    return output, int(kibibytes) * 1024 / 1e6
