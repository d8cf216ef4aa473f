"""Saves an encoder beside the hidden states that transformers computes with it.

python tests/parity/reference.py tiny tests/fixtures/tiny-electra
python tests/parity/reference.py sentence-transformers/all-MiniLM-L6-v2 FOLDER
"""

import json
import string
import sys
from pathlib import Path

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import AutoModel, ElectraConfig, ElectraForPreTraining

TEXTS = [
    "We randomised 80 adults to yoga or rest.",
    "Pain fell by 30% (p < 0.05) in the naïve group; sleep did not change.",
    "Yes",
]
WORDS = "the of and in to we was were is by with may should aim common fell rose randomised measured"


def save_tiny(folder: Path) -> None:
    """A random ELECTRA whose embeddings are narrower than its layers."""
    characters = list(string.ascii_lowercase + string.digits)
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,;%()<", *characters]
    tokens += [f"##{character}" for character in characters] + WORDS.split()
    tokenizer = Tokenizer(models.WordPiece({token: index for index, token in enumerate(tokens)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.add_special_tokens(tokens[:5])

    torch.manual_seed(1)
    config = ElectraConfig(
        vocab_size=len(tokens),
        embedding_size=20,
        hidden_size=36,
        num_hidden_layers=2,
        num_attention_heads=3,
        intermediate_size=50,
        max_position_embeddings=96,
    )
    model = ElectraForPreTraining(config)
    with torch.no_grad():
        # Biases start at 0 and norms at 1, which would hide a mix-up among them.
        for parameter in model.parameters():
            parameter.add_(0.15 * torch.randn_like(parameter))
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)

    # The same model, as older versions of transformers saved it.
    legacy = folder.with_name(f"{folder.name}-legacy")
    legacy.mkdir(exist_ok=True)
    torch.save(model.state_dict(), legacy / "pytorch_model.bin")
    (legacy / "vocab.txt").write_text("\n".join(tokens) + "\n")


def save_downloaded(name: str, folder: Path) -> None:
    AutoModel.from_pretrained(name).save_pretrained(folder)
    Tokenizer.from_pretrained(name).save(str(folder / "tokenizer.json"))


def save_expected(folder: Path) -> None:
    model = AutoModel.from_pretrained(folder).eval()
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    cases = []
    for text in TEXTS:
        words = tokenizer.encode(text, add_special_tokens=False).ids
        ids = [tokenizer.token_to_id("[CLS]"), *words, tokenizer.token_to_id("[SEP]")]
        with torch.no_grad():
            states = model(torch.tensor([ids])).last_hidden_state
        cases.append({"text": text, "ids": ids, "states": [round(value, 6) for value in states.flatten().tolist()]})
    (folder / "expected.json").write_text(json.dumps(cases, separators=(",", ":")) + "\n")


def main() -> None:
    name, folder = sys.argv[1], Path(sys.argv[2])
    if name == "tiny":
        save_tiny(folder)
    else:
        save_downloaded(name, folder)
    save_expected(folder)


if __name__ == "__main__":
    main()
