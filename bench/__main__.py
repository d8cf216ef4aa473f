import subprocess
import sys
from pathlib import Path

from . import entities, gpu, label, page, search, train
from .work import THREADS, Work

GROUPS = {
    "page": page.rows,
    "label": label.rows,
    "train": train.rows,
    "search": search.rows,
    "entities": entities.rows,
    "gpu": gpu.rows,
}


def main() -> None:
    file, folder, *names = sys.argv[1:]
    if not set(names) <= GROUPS.keys():
        sys.exit(f"the groups are {', '.join(GROUPS)}")
    work = Work(Path(file), Path(folder))
    cpu = subprocess.getoutput("grep -m1 'model name' /proc/cpuinfo").partition(": ")[2]
    print(f"{cpu}, {THREADS} threads\n\n| Work | imrad | Peer | Ratio |\n| --- | ---: | ---: | ---: |")
    for name in names or [name for name in GROUPS if name != "gpu"]:
        for row in GROUPS[name](work):
            print(row, flush=True)


main()
