"""Adds a generator to the tiny ELECTRA, and the losses that transformers gives the pair on fixed masks and samples.

python tests/parity/pretraining.py tests/fixtures/tiny-electra
"""

import json
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import ElectraConfig, ElectraForMaskedLM, ElectraForPreTraining

MASK, RECORDS, LENGTH, MASKED = 4, 3, 20, 6

folder = Path(sys.argv[1])
torch.manual_seed(2)
discriminator = ElectraForPreTraining.from_pretrained(folder).eval()
third = {"hidden_size": 12, "num_attention_heads": 1, "intermediate_size": 17}
generator = ElectraForMaskedLM(ElectraConfig.from_pretrained(folder, **third)).eval()
with torch.no_grad():
    for parameter in generator.parameters():
        parameter.add_(0.15 * torch.randn_like(parameter))
    # So that some samples equal their original.
    generator.generator_lm_head.bias[30] += 4
generator.electra.embeddings = discriminator.electra.embeddings
generator.generator_lm_head.weight = discriminator.electra.embeddings.word_embeddings.weight

ids = torch.randint(5, generator.config.vocab_size, (RECORDS, LENGTH))
ids[:, ::2] = 30
is_masked = torch.rand(RECORDS, LENGTH).argsort() < MASKED
restored = generator(ids.masked_fill(is_masked, MASK), labels=ids.masked_fill(~is_masked, -100))
draws, logits = torch.rand(RECORDS * MASKED), restored.logits[is_masked]
samples = (logits.softmax(-1).cumsum(-1) <= draws[:, None]).sum(-1)
filled = ids.masked_scatter(is_masked, samples)
replaced = filled != ids
detected = discriminator(filled, labels=replaced)
(restored.loss + 50 * detected.loss).backward()

flagged = detected.logits > 0
counts = [logits.argmax(-1) == ids[is_masked], replaced, flagged, replaced & flagged]
expected = {
    "ids": ids.flatten().tolist(),
    "lengths": [LENGTH] * RECORDS,
    "places": is_masked.flatten().nonzero().flatten().tolist(),
    "draws": draws.tolist(),
    "losses": [restored.loss.item(), detected.loss.item()],
    "counts": [int(found.sum()) for found in counts],
    "embedding_gradient": [round(value, 6) for value in generator.generator_lm_head.weight.grad.flatten().tolist()],
}
(folder / "pretraining.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")
own = {name: value for name, value in generator.named_parameters() if ".embeddings." not in name}
save_file(own, folder / "generator.safetensors")
