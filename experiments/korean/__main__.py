"""python -m experiments.korean DATA OUT. A second run goes on from where the first stopped."""

import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import baselines, splits

HERE = Path(__file__).parent
SEEDS = (1, 2, 3)
VOCABULARY_SIZE = 8000
# In long records alone, a run this short may never find that neighbours tell a token.
RECORD_LENGTHS = (128, 16)
# Each row's corpus, and its tokenizer.
ROWS = {
    "No pre-training, MWP": (None, "mwp"),
    "Wikipedia, MWP": ("wikipedia", "mwp"),
    "Patents, MWP": ("patents", "mwp"),
    "Patents, MSP": ("patents", "msp"),
}
# Each set's heading, its recipe, and the scores that are shown.
SETS = {
    "klue": ("KLUE NER", "entities", ["f1"]),
    "naver": ("NAVER NER", "entities", ["f1"]),
    "korquad": ("KorQuAD", "answers", ["exact_match", "f1"]),
    "ynat": ("YNAT", "headlines", ["accuracy"]),
    "patents": ("Patents' IPC", "patents", ["accuracy"]),
}
data, out = (Path(folder).resolve() for folder in sys.argv[1:])


def imrad(*arguments: str | Path) -> str:
    """On one thread, since jobs side by side make better use of the cores than a tiny model can."""
    command = [os.environ["IMRAD"], *map(str, arguments), "--threads=1"]
    done = subprocess.run(command, cwd=out, capture_output=True, encoding="utf-8")
    with (out / "log.txt").open("a", encoding="utf-8") as log:
        log.write(f"$ imrad {' '.join(command[1:])}\n{done.stderr}{done.stdout}\n")
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def make(name: str, *arguments: str | Path) -> None:
    if not (out / name).exists():
        print(f"Making {name}", file=sys.stderr)
        imrad(*arguments, "-o", name)


def prepare() -> None:
    (out / "sets").mkdir(parents=True, exist_ok=True)
    splits.prepare(data, out / "sets")
    train, dev, test = (next(data.glob(f"patents-{part}.jsonl*")) for part in splits.PARTS)
    without = [f"--without={file}" for file in ("sets/held-out.jsonl", dev, test)]
    make("patents.txt", "corpus", train, *without)
    make("wikipedia.txt", "corpus", "sets/wikipedia.txt", *without)
    # One vocabulary serves both corpora, so that the rows differ only in what they were pre-trained on.
    for method in ("mwp", "msp"):
        make(
            f"{method}.json", "vocab", "patents.txt", "wikipedia.txt", f"--method={method}", f"--size={VOCABULARY_SIZE}"
        )


def pretrain(row: str) -> list[str]:
    """The flags that start a run from this row's encoder."""
    corpus, method = ROWS[row]
    if corpus is None:
        return ["--encoder=tiny", f"--set=vocabulary={method}.json"]
    run, shards = f"runs/{corpus}-{method}", []
    for length in RECORD_LENGTHS:
        make(
            f"shards/{corpus}-{method}-{length}",
            "pack",
            f"{corpus}.txt",
            f"--vocab={method}.json",
            f"--length={length}",
        )
        shards.append(f"--train=shards/{corpus}-{method}-{length}")
    print(f"Pre-training {run}", file=sys.stderr)
    imrad("train", HERE / "../../trainer/recipes/electra-tiny.toml", *shards, f"--out={run}", "--resume")
    return [f"--encoder={run}"]


def fine_tune(row: str, encoder: list[str], name: str, seed: int) -> list[float]:
    corpus, method = ROWS[row]
    _, recipe, keys = SETS[name]
    run = f"runs/{corpus or 'random'}-{method}-{name}-{seed}"
    scores = out / run / "test.json"
    if not scores.exists():
        print(f"Fine-tuning {run}", file=sys.stderr)
        files = [f"--train=sets/{name}.train", f"--dev=sets/{name}.dev"]
        imrad("train", HERE / f"{recipe}.toml", *encoder, *files, f"--seed={seed}", f"--out={run}", "--resume")
        scores.write_text(imrad("eval", run, f"sets/{name}.test", "--json"), encoding="utf-8")
    return [json.loads(scores.read_text(encoding="utf-8"))[key] for key in keys]


def spread(runs: list[list[float]]) -> str:
    kinds = zip(*runs, strict=True)
    return " / ".join(f"{statistics.mean(scores):.1f} ± {statistics.stdev(scores):.1f}" for scores in kinds)


def main() -> None:
    prepare()
    with ThreadPoolExecutor(int(os.environ.get("JOBS", os.cpu_count() or 1))) as pool:
        encoders = dict(zip(ROWS, pool.map(pretrain, ROWS), strict=True))
        jobs = [(row, name, seed) for seed in SEEDS for name in SETS for row in ROWS]
        results = dict(
            zip(jobs, pool.map(lambda job: fine_tune(job[0], encoders[job[0]], *job[1:]), jobs), strict=True)
        )
    table = [["", *(heading for heading, _, _ in SETS.values())], ["---", *["---:"] * len(SETS)]]
    table += [[row, *(spread([results[row, name, seed] for seed in SEEDS]) for name in SETS)] for row in ROWS]
    simple = {
        name: baselines.accuracies(out / f"sets/{name}.train", out / f"sets/{name}.test")
        for name in ("ynat", "patents")
    }
    table += [[row, *(f"{simple[name][row]:.1f}" if name in simple else "" for name in SETS)] for row in simple["ynat"]]
    text = "".join(f"| {' | '.join(cells)} |\n" for cells in table)
    text += "\nTest scores of a tiny model on stand-in data, over three seeds. They are not the paper's.\n"
    (out / "table.md").write_text(text, encoding="utf-8")
    print(text, end="")


main()
