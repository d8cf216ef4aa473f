"""Loads a folder from `imrad export`, and saves in it the tokens of a text whose words are single morphemes."""

import json
import sys
from pathlib import Path

from transformers import AutoModelForPreTraining, AutoTokenizer, ElectraForPreTraining

TEXT = "서울 제품 3 다리"

folder = Path(sys.argv[1])
model, found = AutoModelForPreTraining.from_pretrained(folder, output_loading_info=True)
assert isinstance(model, ElectraForPreTraining) and not any(found.values()), found
inputs = AutoTokenizer.from_pretrained(folder)(TEXT, return_tensors="pt")
assert model(**inputs).logits.isfinite().all()
(folder / "expected.json").write_text(json.dumps({"text": TEXT, "ids": inputs["input_ids"][0].tolist()}))
