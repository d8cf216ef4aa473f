// The peer's page: onnxruntime-web's smallest build, on one thread, with no tokenizer and no head.
import { InferenceSession, Tensor, env } from "onnxruntime-web/wasm";

env.wasm.numThreads = 1;
const loading = InferenceSession.create(new URLSearchParams(location.search).get("model") ?? "");

/** @param {number[][]} windows */
export async function encode(windows) {
  const session = await loading;
  for (const ids of windows) {
    /** @param {(id: number) => number} value */
    const tensor = (value) => new Tensor("int64", BigInt64Array.from(ids, (id) => BigInt(value(id))), [1, ids.length]);
    await session.run({ input_ids: tensor((id) => id), attention_mask: tensor(() => 1), token_type_ids: tensor(() => 0) });
  }
}
