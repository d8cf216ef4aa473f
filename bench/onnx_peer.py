"""ONNX Runtime's bare encoder, in a process of its own. Prints the seconds of its fastest mode."""

import contextlib
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy

from .avx2 import only_avx2


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    # The library reads the CPU's features once, by the end of its first run.
    with only_avx2() if job["avx2"] else contextlib.nullcontext():
        seconds(job["model"], job["windows"][:1], threads=1, sessions=1)
    modes = [(job["threads"], 1), (1, job["threads"])] if job["bulk"] else [(job["threads"], 1)]
    print(min(seconds(job["model"], job["windows"], threads, sessions) for threads, sessions in modes))


def seconds(model: str, windows: list[list[int]], threads: int, sessions: int) -> float:
    """Runs `sessions` windows at once, each on `threads` threads, with no padding."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options)

    def run(ids: numpy.ndarray) -> None:
        session.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})

    inputs = [numpy.array([window], dtype=numpy.int64) for window in windows]
    run(inputs[0])
    started = time.perf_counter()
    with ThreadPoolExecutor(sessions) as pool:
        list(pool.map(run, inputs) if sessions > 1 else map(run, inputs))
    return time.perf_counter() - started


if __name__ == "__main__":
    main()
