"""The abstracts that both sides get, and the table's rows."""

import gzip
import itertools
import json
import math
import os
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
IMRAD = os.environ["IMRAD"]
THREADS = len(os.sched_getaffinity(0))
CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()
HAS_BF16 = "avx512_bf16" in CPU_FLAGS
HAS_INT16 = "avx2" in CPU_FLAGS and not HAS_BF16
OPENER, SEPARATOR, WINDOW = 101, 102, 512


@dataclass
class Row:
    """Two measurements of which less is better."""

    work: str
    ours: float
    peer: float
    unit: str

    def __str__(self) -> str:
        ours, peer = (f"{value:.{0 if value >= 100 else 1}f} {self.unit}" for value in (self.ours, self.peer))
        return f"| {self.work} | {ours} | {peer} | {self.peer / self.ours:.2f}x |"


@dataclass
class Sentence:
    line: str
    ids: list[int]


@dataclass
class Abstract:
    sentences: list[Sentence]

    @property
    def text(self) -> str:
        return " ".join(sentence.line.partition("\t")[2] for sentence in self.sentences)

    @property
    def windows(self) -> list[list[int]]:
        """The peer's input: our tokens, in the fewest windows of equal length."""
        ids = [token for sentence in self.sentences for token in (*sentence.ids, SEPARATOR)]
        size = math.ceil(len(ids) / math.ceil(len(ids) / (WINDOW - 1)))
        return [[OPENER, *ids[start : start + size]] for start in range(0, len(ids), size)]


class Work:
    """Real abstracts from a file in PubMed RCT's format, and a folder for what is made from them."""

    def __init__(self, file: Path, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        tokenizer = Tokenizer.from_pretrained(MINILM)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        content = file.read_bytes()
        blocks = (gzip.decompress(content) if file.suffix == ".gz" else content).decode().split("\n\n")[:1000]
        self.usual = [
            Abstract(
                [
                    Sentence(line, tokenizer.encode(line.partition("\t")[2], add_special_tokens=False).ids)
                    for line in block.splitlines()
                    if "\t" in line
                ]
            )
            for block in blocks
            if "\t" in block
        ]
        self.lengths = {"short": self.cut(60), "usual": self.usual, "long": self.cut(1500)}

    def cut(self, tokens: int) -> list[Abstract]:
        """Runs of sentences, each from the start of an abstract, with about this many tokens."""
        runs = []
        for index in range(len(self.usual)):
            following = itertools.islice(itertools.cycle(self.usual), index, None)
            run, count = [], 1
            for sentence in (sentence for abstract in following for sentence in abstract.sentences):
                if count > 1 and count + len(sentence.ids) / 2 > tokens:
                    break
                run.append(sentence)
                count += len(sentence.ids) + 1
            runs.append(Abstract(run))
        return runs

    def write_json(self, name: str, value: object) -> Path:
        (self.folder / name).write_text(json.dumps(value))
        return self.folder / name

    def write_labelled(self, abstracts: list[Abstract]) -> Path:
        blocks = ("\n".join(sentence.line for sentence in abstract.sentences) for abstract in abstracts)
        (self.folder / "labelled.txt").write_text("\n\n".join(blocks))
        return self.folder / "labelled.txt"
