"""Checks that rispy and pandas read whole the RIS and CSV that `imrad label` wrote, against its JSONL.

The argument is the three files' path without its extension.
"""

import json
import re
import sys

import pandas
import rispy

stem = sys.argv[1]
with open(f"{stem}.jsonl", encoding="utf-8") as lines:
    records = [json.loads(line) for line in lines]
with open(f"{stem}.ris", encoding="utf-8") as file:
    entries = rispy.load(file)
rows = pandas.read_csv(f"{stem}.csv", dtype=str, keep_default_na=False).to_dict("records")
assert records

for record, entry, row in zip(records, entries, rows, strict=True):
    assert not any(cell.lstrip().startswith(("=", "@")) for cell in row.values())
    row = {name: re.sub("^'(?=[-+=@])", "", cell) for name, cell in row.items()}
    for name, cell in list(row.items()):
        if continued := re.fullmatch(r"imrad_continued_\d+_(.*)", name):
            row[continued[1]] += cell
    assert (row["title"], row["abstract"]) == (record["title"] or "", record["abstract"] or "")
    assert row["imrad_model"] == record["imrad_model"] and f"imrad_model: {row['imrad_model']}" in entry["notes"]
    assert bool(entry.get("title") or entry.get("primary_title")) == bool(record["title"])
    assert bool(entry.get("abstract") or entry.get("notes_abstract")) == bool(record["abstract"])
    assert (record["doi"] or "") in entry.get("doi", "")
    assert len(entry.get("authors") or entry.get("first_authors") or []) == len(record["authors"])
    note = "".join(note for note in entry["notes"] if note.startswith("imrad_abstract: "))
    for sentence in record["sentences"]:
        if sentence["role"]:
            assert sentence["text"] in row[f"imrad_{sentence['role']}"] and sentence["text"] in note
