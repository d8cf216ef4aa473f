"""`imrad label` beside ONNX Runtime in int8."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator

from . import avx2
from .encoders import Encoder, encoder
from .work import IMRAD, THREADS, Abstract, Row, Work


def rows(work: Work) -> Iterator[Row]:
    minilm = encoder(work)
    for length, count in [("usual", 1000), ("short", 1000), ("long", 200)]:
        abstracts = work.lengths[length][:count]
        yield compare(work, f"{len(abstracts):,} {length} abstracts", minilm, abstracts)
        yield compare(work, f"{length}, one at a time", minilm, abstracts[: count // 5], bulk=False)
    if avx2.can_force():
        yield compare(work, "200 usual, both held to AVX2", minilm, work.usual[:200], only_avx2=True)
    for shape, count in [("shipped", 1000), ("ELECTRA-small", 200), ("ELECTRA-base", 60)]:
        yield compare(work, f"{count:,} usual, {shape}", encoder(work, shape), work.usual[:count])


def compare(
    work: Work,
    name: str,
    model: Encoder,
    abstracts: list[Abstract],
    bulk: bool = True,
    only_avx2: bool = False,
) -> Row:
    windows = [window for abstract in abstracts for window in abstract.windows]
    job = {"model": str(model.onnx), "windows": windows, "threads": THREADS, "bulk": bulk, "avx2": only_avx2}
    peer = float(subprocess.check_output([sys.executable, "-m", "bench.onnx_peer", work.write_json("job.json", job)]))
    command = [IMRAD, "label", "--format", "jsonl", "--model", str(model.checkpoint)]
    environment = os.environ | ({"IMRAD_SIMD": "avx2"} if only_avx2 else {})
    ours = (in_bulk if bulk else one_at_a_time)(command, environment, abstracts)
    return Row(f"`imrad label`: {name}", 1000 * ours / len(abstracts), 1000 * peer / len(abstracts), "ms")


def line(abstract: Abstract) -> bytes:
    return json.dumps({"abstract": abstract.text}).encode() + b"\n"


def in_bulk(command: list[str], environment: dict[str, str], abstracts: list[Abstract]) -> float:
    """Seconds from the start of the process to its end."""
    lines = b"".join(map(line, abstracts))
    started = time.perf_counter()
    output = subprocess.check_output(command, input=lines, env=environment)
    seconds = time.perf_counter() - started
    assert output.count(b"\n") == len(abstracts) and output.count(b'"warning"') <= len(abstracts) // 100
    return seconds


def one_at_a_time(command: list[str], environment: dict[str, str], abstracts: list[Abstract]) -> float:
    """Seconds for a running process to answer each abstract before it gets the next."""
    lines = [line(abstract) for abstract in abstracts]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:

        def ask(question: bytes) -> None:
            assert process.stdin and process.stdout
            process.stdin.write(question)
            process.stdin.flush()
            assert process.stdout.readline()

        ask(lines[0])
        started = time.perf_counter()
        for question in lines:
            ask(question)
        return time.perf_counter() - started
