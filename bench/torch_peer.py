"""PyTorch's bare encoder, in a process of its own. Prints the seconds that its work took."""

import json
import math
import sys
import time
from pathlib import Path

import torch
from transformers import AutoModel

Window = list[int]


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    torch.set_num_threads(job["threads"])
    device = torch.accelerator.current_accelerator(check_available=True) if job["gpu"] else torch.device("cpu")
    if device is None:
        sys.exit("PyTorch finds no GPU")
    dropout = {"hidden_dropout_prob": job["dropout"], "attention_probs_dropout_prob": job["dropout"]}
    model = AutoModel.from_pretrained(job["encoder"], **dropout).to(device).train(job["train"])
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)

    def step(windows: list[Window]) -> None:
        for ids in inputs(windows, job["padding"]):
            ids = ids.to(device)
            with (
                torch.set_grad_enabled(job["train"]),
                torch.autocast(device.type, torch.bfloat16, job["bf16"]),
            ):
                total = model(ids, attention_mask=ids > 0).last_hidden_state[:, :, 0].mean()
            if job["train"]:
                total.backward()
        if job["train"]:
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
        total.item()

    # A GPU's libraries choose their kernels anew for each shape.
    for windows in job["steps"][: None if job["gpu"] else 1]:
        step(windows)
    started = time.perf_counter()
    for windows in job["steps"]:
        step(windows)
    print(time.perf_counter() - started)


def inputs(windows: list[Window], padding: str) -> list[torch.Tensor]:
    """A step's windows as one padded batch, or one by one: as they are, or padded to a few lengths."""
    groups = [windows] if padding == "batch" else [[window] for window in windows]
    multiple = 1 if padding == "none" else 32
    lengths = [multiple * math.ceil(max(map(len, group)) / multiple) for group in groups]
    return [
        torch.tensor([window + [0] * (length - len(window)) for window in group])
        for group, length in zip(groups, lengths, strict=True)
    ]


if __name__ == "__main__":
    main()
