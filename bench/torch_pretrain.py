"""A step of replaced token detection in PyTorch and transformers. Prints the seconds that a step takes."""

import json
import sys
import time
from pathlib import Path

import numpy
import torch
from transformers import ElectraConfig, ElectraForMaskedLM, ElectraForPreTraining

MASK = 4

job = json.loads(Path(sys.argv[1]).read_text())
torch.set_num_threads(job["threads"])
config = job["config"]
narrowed = {
    key: round(config[key] * job["width"]) for key in ("hidden_size", "num_attention_heads", "intermediate_size")
}
discriminator = ElectraForPreTraining(ElectraConfig(**config)).train()
generator = ElectraForMaskedLM(ElectraConfig(**config | narrowed)).train()
generator.electra.embeddings = discriminator.electra.embeddings
generator.generator_lm_head.weight = discriminator.electra.embeddings.word_embeddings.weight
parameters = list(torch.nn.ModuleList([generator, discriminator]).parameters())
optimizer = torch.optim.AdamW(parameters, lr=1e-4, eps=1e-6, fused=True)
records = numpy.memmap(job["shard"], numpy.uint16, "r").reshape(-1, job["length"])


def step(number: int) -> None:
    batch = torch.from_numpy(records[number * job["batch"] :][: job["batch"]].astype(numpy.int64))
    for ids in batch.split(job["pass"]):
        masked = torch.rand(ids.shape) < 0.15
        # Only the masked places go through the output layer, as in ours.
        states = generator.electra(ids.masked_fill(masked, MASK)).last_hidden_state[masked]
        logits = generator.generator_lm_head(generator.generator_predictions(states))
        running = logits.detach().softmax(-1).cumsum(-1)
        samples = torch.searchsorted(running, torch.rand(len(running), 1)).clamp(max=running.shape[1] - 1)
        filled = ids.masked_scatter(masked, samples)
        loss = torch.nn.functional.cross_entropy(logits, ids[masked])
        (loss + 50 * discriminator(filled, labels=filled != ids).loss).backward()
    torch.nn.utils.clip_grad_norm_(parameters, 1.0)
    optimizer.step()
    optimizer.zero_grad()


step(0)
started = time.perf_counter()
for number in range(job["steps"]):
    step(number)
print((time.perf_counter() - started) / job["steps"])
