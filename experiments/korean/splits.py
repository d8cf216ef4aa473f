"""Cuts each labelled set into train, dev and test, and gathers the text that pre-training must not see."""

import csv
import gzip
import io
import json
import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
PARTS = ("train", "dev", "test")


def read(folder: Path, name: str) -> str:
    zipped = folder / f"{name}.gz"
    return (gzip.decompress(zipped.read_bytes()) if zipped.exists() else (folder / name).read_bytes()).decode()


def lines(text: str) -> list[str]:
    """`splitlines` would also cut at the separators that a JSON string may hold."""
    return [line for line in text.split("\n") if line.strip()]


def cut(items: Sequence[Item], dev: float, test: float) -> list[list[Item]]:
    shuffled = random.Random(1).sample(items, len(items))
    first, second = round(len(items) * (1 - dev - test)), round(len(items) * (1 - test))
    return [shuffled[:first], shuffled[first:second], shuffled[second:]]


def prepare(data: Path, out: Path) -> None:
    """Writes `SET.PART` for each set and part, `held-out.jsonl`, and `wikipedia.txt` without KorQuAD's articles."""
    held_out: list[str] = []

    def write(name: str, parts: list[str]) -> None:
        for part, text in zip(PARTS, parts, strict=True):
            (out / f"{name}.{part}").write_text(text + "\n", encoding="utf-8")

    def write_documents(name: str, parts: list[list[dict[str, str]]]) -> None:
        write(name, ["\n".join(json.dumps(row, ensure_ascii=False) for row in rows) for rows in parts])
        held_out.extend(row[key] for row in parts[1] + parts[2] for key in row if key != "label")

    train, test = (read(data, f"klue-ner-{name}.tsv").strip().split("\n\n") for name in ("train-first5000", "dev"))
    klue = [*cut(train, 0.1, 0)[:2], test]
    write("klue", ["\n\n".join(sentences) for sentences in klue])
    held_out += ["".join(re.findall(r"^(.)\t", sentence, re.MULTILINE)) for sentence in klue[1] + klue[2]]

    naver = cut(lines(read(data, "naver-ner-9000.tsv")), 0.05, 0.2)
    write("naver", ["\n".join(sentences) for sentences in naver])
    held_out += [line.partition("\t")[0] for line in naver[1] + naver[2]]

    articles = json.loads(read(data, "KorQuAD_v1.0_dev.json"))["data"]
    korquad = cut(articles, 0.05, 0.2)
    write("korquad", [json.dumps({"data": part}, ensure_ascii=False) for part in korquad])
    held_out += [paragraph["context"] for article in korquad[1] + korquad[2] for paragraph in article["paragraphs"]]

    rows = csv.DictReader(io.StringIO(read(data, "ynat.csv")))
    write_documents("ynat", cut([{"title": row["title"], "label": row["topic_idx"]} for row in rows], 0.05, 0.15))

    # The other fields give away a patent's source, and with it much of its class.
    patents = [map(json.loads, lines(read(data, f"patents-{part}.jsonl"))) for part in PARTS]
    keys = {"title": "title", "abstract": "abstract", "label": "ipc_subclass"}
    classed = [[row for row in rows if row["ipc_subclass"]] for rows in patents]
    write_documents(
        "patents", [[{ours: row[theirs] for ours, theirs in keys.items()} for row in rows] for rows in classed]
    )

    (out / "held-out.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in held_out))
    # KorQuAD's passages are from another revision of Wikipedia, so their sentences alone would not find them.
    titles = {article["title"].replace("_", " ") for article in articles}
    pages = re.finditer(r'<doc [^\n]*title="([^\n]*)">.*?</doc>\n?', read(data, "wikipedia.txt"), re.DOTALL)
    (out / "wikipedia.txt").write_text("".join(page[0] for page in pages if page[1] not in titles), encoding="utf-8")
