"""python -m bench.korean DATA WORK: the steps of pre-training beside their peers, on the Korean patents in DATA."""

import gzip
import json
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from .korean_peers import kss_sentences, paragraphs
from .work import HAS_BF16, HAS_INT16, IMRAD, THREADS, Row

RECIPES = Path(__file__).parent / "../trainer/recipes"
data, work = Path(sys.argv[1]), Path(sys.argv[2]) / "korean"


def imrad(command: str) -> tuple[float, float]:
    """Its seconds, and the peak of its own memory in MB. Pages of mapped files are the system's to drop."""
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(
        [IMRAD, *command.split()], cwd=work, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as job:
        while job.poll() is None:
            found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{job.pid}/status").read_text())
            peak = max(peak, int(found[1]) if found else 0)
            time.sleep(0.002 if time.perf_counter() < started + 1 else 0.02)
        assert job.returncode == 0, job.communicate()
    return time.perf_counter() - started, peak * 1024 / 1e6


def peer(module: str, *arguments: str) -> float:
    files = [str(work / name) if "." in name else name for name in arguments]
    return float(subprocess.check_output([sys.executable, "-m", module, *files], stderr=subprocess.DEVNULL).split()[-1])


def megabytes(name: str) -> float:
    return (work / name).stat().st_size / 1e6


def agreement() -> str:
    """Of sentences by their Hangul, so that cleaning plays no part."""
    patents = gzip.decompress((data / "patents-test.jsonl.gz").read_bytes()).decode().strip().split("\n")
    texts = [" ".join(text.split()) for line in patents for field in paragraphs(line)[1:] for text in field]
    sample = random.Random(1).sample([text for text in texts if 10 < len(text) < 3000], 1000)
    (work / "sample.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in sample))
    imrad("corpus sample.jsonl -o sample.txt")
    found = [(work / "sample.txt").read_text().split("\n"), [part for text in sample for part in kss_sentences(text)]]
    plain = re.compile(r"\[[^\[\]]{1,9}\]|[^가-힣]")
    ours, theirs = ({plain.sub("", part) for part in parts if len(part) > 10} - {""} for parts in found)
    both = len(ours & theirs)
    return f"{both} sentences are among both our {len(ours)} and KSS's {len(theirs)}."


def steps(size: str, width: float, batch: int, count: int) -> Iterator[Row]:
    def ours(precision: str) -> float:
        options = f"--set=batch={batch} --set=steps={2 * count} --precision={precision} --device=cpu"
        imrad(f"train {RECIPES}/electra-{size}.toml --train=shards-1 {options} --out={size}-{precision}")
        return float(json.loads((work / f"{size}-{precision}/outcome.json").read_text())["seconds"]) / 2 / count

    times = {precision: ours(precision) for precision in ["f32"] + ["bf16"] * HAS_BF16 + ["int16"] * HAS_INT16}
    imrad(f"export {size}-f32 -o {size}")
    job = {
        "config": json.loads((work / size / "config.json").read_text()),
        "shard": str(work / "shards-1/00000.tokens"),
    }
    job |= {"width": width, "batch": batch, "steps": count, "length": 512, "threads": THREADS}
    peers = []
    for records in (1, batch):
        (work / "job.json").write_text(json.dumps(job | {"pass": records}))
        peers.append(peer("bench.torch_pretrain", "job.json"))
    for precision, seconds in times.items():
        name = f"A step of ELECTRA-{size}, {batch} records: ours in {precision}, the peer in f32"
        yield Row(name, 1000 * seconds, 1000 * min(peers), "ms")


def main() -> None:
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    patents = gzip.decompress((data / "patents-train.jsonl.gz").read_bytes())
    memory = {}
    for times in (1, 10):
        (work / f"patents-{times}.jsonl").write_bytes(patents * times)
    print(f"{THREADS} threads\n\n| Work | imrad | Peer | Ratio |\n| --- | ---: | ---: | ---: |")

    _, memory["corpus", 1] = imrad("corpus patents-1.jsonl -o corpus-1.txt")
    _, memory["corpus", 10] = imrad("corpus patents-10.jsonl -o corpus-10.txt")
    # Neither side writes, so that the disk is not what is timed.
    seconds, _ = imrad("corpus patents-10.jsonl -o /dev/null")
    theirs = peer("bench.korean_peers", "corpus", "patents-10.jsonl", "/dev/null")
    print(
        Row(f"`imrad corpus`, {megabytes('patents-10.jsonl'):.0f} MB", 1000 * seconds, 1000 * theirs, "ms"), flush=True
    )

    _, memory["vocab", 1] = imrad("vocab corpus-1.txt --method=mwp")
    _, memory["vocab", 10] = imrad("vocab corpus-10.txt --method=mwp -o vocab-10.json")
    seconds, memory["pack", 1] = imrad("pack corpus-1.txt -o shards-1")
    _, memory["pack", 10] = imrad("pack corpus-10.txt -o shards-10")
    for times in (1, 10):
        options = f"--set=layers=1 --set=batch=2 --set=steps=20 --device=cpu --out=run-{times}"
        _, memory["train", times] = imrad(f"train --task=pretrain --train=shards-{times} {options}")
    imrad("export run-1 -o electra")
    theirs = peer("bench.korean_peers", "pack", "corpus-1.txt", "peer.tokens", "electra/tokenizer.json")
    print(Row(f"`imrad pack`, {megabytes('corpus-1.txt'):.0f} MB", seconds, theirs, "s"), flush=True)

    for size, width, batch, count in [("small", 1 / 4, 8, 2), ("base", 1 / 3, 4, 1)]:
        print(*steps(size, width, batch, count), sep="\n", flush=True)

    print("\n| Peak memory | The patents | Ten copies |\n| --- | ---: | ---: |")
    for verb in ("corpus", "vocab", "pack", "train"):
        print(f"| `imrad {verb}` | {memory[verb, 1]:.0f} MB | {memory[verb, 10]:.0f} MB |")
    print(f"\n{agreement()}")


main()
