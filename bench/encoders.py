"""Each encoder shape in the three forms that are timed: transformers', int8 ONNX, and ours."""

import contextlib
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from transformers import AutoModel, ElectraConfig, ElectraModel

from .work import IMRAD, MINILM, Work

# Embedding, hidden and feed-forward sizes, and heads. Speed does not depend on the weights, which are random.
ELECTRA = {"ELECTRA-small": (128, 256, 1024, 4), "ELECTRA-base": (768, 768, 3072, 12)}
INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


@dataclass
class Encoder:
    pretrained: str
    onnx: Path
    checkpoint: Path


def encoder(work: Work, shape: str = "MiniLM") -> Encoder:
    if shape == "shipped":
        return replace(encoder(work), checkpoint=Path("models/roles.safetensors"))
    made = Encoder(pretrained(work, shape), work.folder / shape / "int8.onnx", checkpoint(work, shape))
    if not made.onnx.exists():
        if shape in ELECTRA:
            export(made)
        else:
            shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"), made.onnx)
    return made


def pretrained(work: Work, shape: str) -> str:
    folder = work.folder / shape
    folder.mkdir(exist_ok=True)
    if shape in ELECTRA and not (folder / "tokenizer.json").exists():
        save_electra(shape, folder)
    return str(folder) if shape in ELECTRA else MINILM


def checkpoint(work: Work, shape: str = "MiniLM") -> Path:
    run, file = work.folder / shape / "run", work.folder / shape / "int8.safetensors"
    if not file.exists():
        shutil.rmtree(run, ignore_errors=True)
        data = work.write_labelled(work.usual[:8])
        options = ["--encoder", pretrained(work, shape), "--train", str(data), "--epochs", "1", "--device", "cpu"]
        subprocess.run([IMRAD, "train", *options, "--out", run], check=True, capture_output=True)
        subprocess.run([IMRAD, "quantize", run, "-o", file], check=True, capture_output=True)
        shutil.rmtree(run)
    return file


def save_electra(shape: str, folder: Path) -> None:
    embedding, hidden, inner, heads = ELECTRA[shape]
    sizes = ElectraConfig(
        embedding_size=embedding, hidden_size=hidden, intermediate_size=inner, num_attention_heads=heads
    )
    ElectraModel(sizes).save_pretrained(folder)
    shutil.copy(hf_hub_download(MINILM, "tokenizer.json"), folder)


class Positional(torch.nn.Module):  # type: ignore[misc]
    """The exporter passes inputs by position, which transformers does not allow."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = AutoModel.from_pretrained(name, attn_implementation="eager")

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(INPUTS, inputs, strict=True))).last_hidden_state


def export(made: Encoder) -> None:
    floats = made.onnx.with_name("f32.onnx")
    ones = torch.ones(1, 16, dtype=torch.long)
    with contextlib.redirect_stdout(sys.stderr):
        torch.onnx.export(
            Positional(made.pretrained).eval(),
            tuple(ones.clone() for _ in INPUTS),
            floats,
            input_names=INPUTS,
            dynamic_axes={name: {1: "tokens"} for name in INPUTS},
            dynamo=False,
        )
    quantize_dynamic(floats, made.onnx)
    floats.unlink()
