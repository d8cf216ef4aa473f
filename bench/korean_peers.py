"""What a researcher would write in Python for a corpus and for its records, on a process for each core.

python -m bench.korean_peers corpus|pack INPUT OUTPUT [TOKENIZER].
Prints the seconds that the work took, without imports.
"""

import itertools
import json
import multiprocessing
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy
from kss import split_sentences
from mecab import MeCab
from tokenizers import Tokenizer

NOT_TEXT = {"id", "ipc_subclass"}
FORMULA = re.compile(r"\[이미지\]|\[(?:수학식|화학식|반응식|구조식|식|표)? ?\d+\]|\$[^$]*[\\^_][^$]*\$")
HANJA = re.compile(r"\([\u3400-\u9fff ,]*\)")
SPECIAL = re.compile(r"【[^】]*】|[\x00-\x1f•※†‡\u2500-\u27bf\ue000-\uf8ff]")
LENGTH = 512


def paragraphs(line: str) -> list[list[str]]:
    """For each field of one patent."""
    values = (value for key, value in json.loads(line).items() if key not in NOT_TEXT and value)
    return [("\n".join(value) if isinstance(value, list) else value).split("\n") for value in values]


def corpus() -> Callable[[list[str]], bytes]:
    # The compiled backend itself, without the checks around it, which take longer than it does.
    from kss_cython import split_sentences_fast

    def work(lines: list[str]) -> bytes:
        out = []
        for field in (field for line in lines for field in paragraphs(line)):
            for text in field:
                text = " ".join(SPECIAL.sub(" ", HANJA.sub("", FORMULA.sub(" ", text))).split())
                out += [sentence for sentence in split_sentences_fast(text) if len(sentence) > 10]
            out.append("")
        return "\n".join(out).encode()

    return work


def pack() -> Callable[[list[str]], bytes]:
    mecab, tokenizer = MeCab(), Tokenizer.from_file(sys.argv[4])

    def work(lines: list[str]) -> bytes:
        spaced = [" ".join(mecab.morphs(line)) if line.strip() else "[SEP]" for line in lines]
        encoded = tokenizer.encode_batch_fast(spaced, add_special_tokens=False)
        ids = numpy.fromiter(itertools.chain.from_iterable(line.ids for line in encoded), numpy.uint16)
        rows = numpy.pad(ids, (0, -len(ids) % (LENGTH - 2))).reshape(-1, LENGTH - 2)
        return bytes(numpy.pad(rows, ((0, 0), (1, 1)), constant_values=(2, 3)).tobytes())

    return work


def kss_sentences(text: str) -> list[str]:
    """By KSS's best backend."""
    return list(split_sentences(text, backend="mecab", num_workers=1))


def run(lines: list[str]) -> bytes:
    return WORK(lines)


if __name__ == "__main__":
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    WORK = {"corpus": corpus, "pack": pack}[sys.argv[1]]()
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        started = time.perf_counter()
        with Path(sys.argv[2]).open(encoding="utf-8") as source, Path(sys.argv[3]).open("wb") as target:
            target.writelines(pool.imap(run, iter(lambda: source.readlines(1 << 17), [])))
        print(time.perf_counter() - started)
