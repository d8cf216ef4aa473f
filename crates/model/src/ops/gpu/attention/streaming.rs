//! Attention in one dispatch that stores no scores, for labelling in f32.

use cubecl::prelude::*;
use imrad_kernels::rows::ranges;

use crate::ops::gpu::buffer::Buffer;
use crate::ops::gpu::units::{CUBE, UNITS, vector_size};

/// Units that share out the keys of one token's head. One alone would leave most of a GPU idle.
const SHARERS: usize = 8;

pub fn attend(qkv: &Buffer, lengths: &[usize], heads: usize) -> Buffer {
    let (tokens, hidden) = (qkv.dims()[0], qkv.dims()[1] / 3);
    let segments = ranges(lengths).flat_map(|segment| std::iter::repeat_n([segment.start, segment.end], segment.len()));
    let (segments, out, size) = (qkv.upload(segments.flatten()), qkv.empty([tokens, hidden]), hidden / heads);
    let (count, lanes) =
        (CubeCount::Static((tokens * SHARERS).div_ceil(UNITS) as u32, heads as u32, 1), vector_size(&[size]));
    stream::launch(
        qkv.client(),
        count,
        CUBE,
        lanes,
        qkv.arg(),
        segments.arg(),
        out.arg(),
        tokens,
        hidden / lanes,
        size,
    );
    out
}

/// A unit goes through its keys, rescaling as the largest score grows. `hidden` counts vectors.
#[cube(launch)]
fn stream<N: Size>(
    qkv: &[Vector<f32, N>],
    segments: &[u32],
    out: &mut [Vector<f32, N>],
    tokens: usize,
    hidden: usize,
    #[comptime] size: usize,
) {
    let lanes = N::value();
    let vectors = comptime![size / lanes];
    let (unit, head) = (UNIT_POS as usize, CUBE_POS_Y as usize * vectors);
    // Units past the last token repeat it, so that all reach the barriers.
    let (token, sharer) = (min(ABSOLUTE_POS_X as usize / SHARERS, tokens - 1), unit % SHARERS);
    let mut query = Array::<Vector<f32, N>>::new(vectors);
    let mut mean = Array::<Vector<f32, N>>::new(vectors);
    #[unroll]
    for index in 0..vectors {
        query[index] = qkv[3 * token * hidden + head + index] * Vector::new(comptime![(size as f32).sqrt().recip()]);
        mean[index] = Vector::new(0f32);
    }
    let mut largest = f32::new(-1e30f32);
    let mut sum = 0f32;
    for other in range_stepped(segments[2 * token] as usize + sharer, segments[2 * token + 1] as usize, SHARERS) {
        let key = (3 * other + 1) * hidden + head;
        let mut terms = Vector::<f32, N>::new(0f32);
        #[unroll]
        for index in 0..vectors {
            terms += query[index] * qkv[key + index];
        }
        let mut score = 0f32;
        #[unroll]
        for lane in 0..lanes {
            score += terms.extract(lane);
        }
        let now_largest = max(largest, score);
        let (fading, weight) = (fade(largest, now_largest), f32::exp(score - now_largest));
        largest = now_largest;
        sum = sum * fading + weight;
        #[unroll]
        for index in 0..vectors {
            mean[index] = mean[index] * Vector::new(fading) + Vector::new(weight) * qkv[key + hidden + index];
        }
    }

    let mut largests = Shared::<[f32]>::new_slice(UNITS);
    let mut sums = Shared::<[f32]>::new_slice(UNITS);
    let mut parts = Shared::<[Vector<f32, N>]>::new_slice(UNITS);
    largests[unit] = largest;
    sums[unit] = sum;
    sync_cube();
    let first = unit - sharer;
    let mut top = largest;
    #[unroll]
    for other in 0..SHARERS {
        top = max(top, largests[first + other]);
    }
    let mut total = 0f32;
    #[unroll]
    for other in 0..SHARERS {
        total += sums[first + other] * fade(largests[first + other], top);
    }
    #[unroll]
    for index in 0..vectors {
        parts[unit] = mean[index] * Vector::new(fade(largest, top) / total);
        sync_cube();
        if sharer == 0 {
            let mut whole = Vector::<f32, N>::new(0f32);
            #[unroll]
            for other in 0..SHARERS {
                whole += parts[first + other];
            }
            out[token * hidden + head + index] = whole;
        }
        sync_cube();
    }
}

/// What turns a weight that is relative to `old` into one that is relative to `new`.
#[cube]
fn fade(old: f32, new: f32) -> f32 {
    f32::exp(max(old - new, -80f32))
}
