//! Multi-head self-attention within the segments of a packed batch.

mod scores;
mod softmax;
mod streaming;

use burn::tensor::Tensor;
use imrad_kernels::Precision;
use imrad_kernels::attention::Attention;

use super::buffer::{Buffer, apply};
use scores::{Heads, Sum};

pub fn attention(qkv: Tensor<2>, lengths: &[usize], settings: Attention) -> Tensor<2> {
    if !qkv.is_autodiff() && settings.precision == Precision::F32 && settings.dropout.is_none() {
        return streaming::attend(&Buffer::new(qkv), lengths, settings.heads).into_tensor();
    }
    apply([qkv.into_dispatch()], |[qkv], _| {
        let ([tokens, width], heads) = (qkv.dims(), Heads::new(&qkv, lengths, &settings));
        let [queries, keys, values] = [0, 1, 2].map(|part| part * width / 3);
        let kept_scale = settings.dropout.as_ref().map_or(1.0, |dropout| dropout.scale());
        let score_scale = ((width / 3 / settings.heads) as f32).sqrt().recip();
        let weights = heads.scores((&qkv, queries), (&qkv, keys), score_scale);
        softmax::forward(&weights, &heads, &qkv, settings.dropout.as_ref());
        let out = qkv.empty([tokens, width / 3]);
        heads.mix(Sum::KeptOverKeys, &weights, (&qkv, values), (&out, 0), kept_scale);
        (out, move |gradient: Buffer| {
            let own = qkv.empty([tokens, width]);
            heads.mix(Sum::KeptOverQueries, &weights, (&gradient, 0), (&own, values), kept_scale);
            let changes = heads.scores((&gradient, 0), (&qkv, values), kept_scale);
            softmax::backward(&weights, &changes, &heads);
            heads.mix(Sum::OverKeys, &changes, (&qkv, keys), (&own, queries), score_scale);
            heads.mix(Sum::OverQueries, &changes, (&qkv, queries), (&own, keys), score_scale);
            [own]
        })
    })
}
