//! Dropout, with the masks that the CPU draws.

use burn::tensor::Tensor;
use cubecl::prelude::*;
use imrad_kernels::Dropout;
use imrad_kernels::dropout::MULTIPLIERS;

use super::buffer::{Buffer, apply};
use super::units::{CUBE, units, vector_size};

pub fn dropout(x: Tensor<2>, dropout: Dropout) -> Tensor<2> {
    apply([x.into_dispatch()], |[x], _| {
        let (keys, [rows, width]) = (keys(&x, std::slice::from_ref(&dropout)), x.dims());
        let drop = move |x: Buffer| {
            let (client, size, out) = (x.client(), vector_size(&[width]), x.empty([rows, width]));
            let (count, threshold, scale) = (units(client, rows * width / size), dropout.threshold(), dropout.scale());
            drop_values::launch(
                client,
                count,
                CUBE,
                size,
                x.arg(),
                keys.arg(),
                out.arg(),
                rows,
                width,
                threshold,
                scale,
            );
            out
        };
        (drop(x), move |gradient| [drop(gradient)])
    })
}

/// The keys of each row of `x`, for each mask in turn.
pub fn keys(x: &Buffer, masks: &[Dropout]) -> Buffer {
    let keys = (0..x.dims()[0]).flat_map(|row| masks.iter().flat_map(move |mask| mask.key(row)));
    x.upload(keys.map(|key| key as usize))
}

#[cube]
pub fn is_dropped(keys: &[u32], row: usize, column: usize, threshold: u32) -> bool {
    let mut bits = keys[2 * row] + keys[2 * row + 1] * column as u32;
    bits = (bits ^ (bits >> 16)) * comptime![MULTIPLIERS[0]];
    bits = (bits ^ (bits >> 15)) * comptime![MULTIPLIERS[1]];
    bits < threshold
}

#[cube(launch)]
fn drop_values<N: Size>(
    x: &[Vector<f32, N>],
    keys: &[u32],
    out: &mut [Vector<f32, N>],
    rows: usize,
    width: usize,
    threshold: u32,
    scale: f32,
) {
    let place = ABSOLUTE_POS * N::value();
    if place < rows * width {
        let mut values = x[ABSOLUTE_POS];
        #[unroll]
        for lane in 0..N::value() {
            let dropped = is_dropped(keys, place / width, place % width + lane, threshold);
            values.insert(lane, select(dropped, 0f32, values.extract(lane) * scale));
        }
        out[ABSOLUTE_POS] = values;
    }
}
