"""The page beside onnxruntime-web in int8. page.js drives the browser."""

import json
import subprocess
from collections.abc import Iterator

from .encoders import encoder
from .work import Row, Work


def rows(work: Work) -> Iterator[Row]:
    def case(shape: str, length: str, count: int) -> dict[str, object]:
        encoder(work, shape)
        abstracts = [{"text": item.text, "windows": item.windows} for item in work.lengths[length][:count]]
        return {"shape": shape, "length": length, "abstracts": abstracts}

    cases = [
        case("MiniLM", "usual", 40),
        case("MiniLM", "short", 60),
        case("MiniLM", "long", 8),
        case("shipped", "usual", 40),
        case("ELECTRA-small", "usual", 12),
        case("ELECTRA-base", "usual", 4),
    ]
    command = ["node", "bench/page.js", str(work.folder), str(work.write_json("job.json", cases))]
    for line in subprocess.check_output(command, text=True).splitlines():
        yield Row(**json.loads(line))
