//! From scores to weights and back, in place. A cube takes one row.
//!
//! A weight that dropout takes out is stored negated, so the backward pass needs no mask.

use cubecl::prelude::*;
use imrad_kernels::Dropout;

use super::scores::{Heads, PADDING};
use crate::ops::gpu::buffer::Buffer;
use crate::ops::gpu::dropout::{is_dropped, keys};
use crate::ops::gpu::units::{CUBE, UNITS, cubes, over_cube};

pub fn forward(scores: &Buffer, heads: &Heads, qkv: &Buffer, dropout: Option<&Dropout>) {
    let (client, rows) = (scores.client(), heads.tokens.len() / 2 * heads.count);
    let masks = |dropout: &Dropout| Vec::from_iter((0..heads.count).map(|head| dropout.at(head)));
    let keys = dropout.map_or(heads.tokens.clone(), |dropout| keys(qkv, &masks(dropout)));
    let (count, threshold) = (cubes(client, rows), dropout.map_or(0, Dropout::threshold));
    weigh::launch(client, count, CUBE, scores.arg(), heads.tokens.arg(), keys.arg(), rows, heads.count, threshold);
}

/// Turns `changes` from the gradient of the kept weights into that of the scores.
pub fn backward(weights: &Buffer, changes: &Buffer, heads: &Heads) {
    let (client, rows) = (weights.client(), heads.tokens.len() / 2 * heads.count);
    unweigh::launch(
        client,
        cubes(client, rows),
        CUBE,
        weights.arg(),
        changes.arg(),
        heads.tokens.arg(),
        rows,
        heads.count,
    );
}

/// The start and the length of this cube's row, whose padding it clears.
#[cube]
fn row(scores: &mut [f32], tokens: &[u32], heads: usize) -> (usize, usize) {
    let len = tokens[CUBE_POS / heads * 2 + 1] as usize;
    let pitch = len.div_ceil(PADDING) * PADDING;
    let start = tokens[CUBE_POS / heads * 2] as usize + CUBE_POS % heads * pitch;
    if len + (UNIT_POS as usize) < pitch {
        scores[start + len + UNIT_POS as usize] = 0f32;
    }
    (start, len)
}

#[cube(launch)]
fn weigh(scores: &mut [f32], tokens: &[u32], keys: &[u32], rows: usize, heads: usize, threshold: u32) {
    if CUBE_POS < rows {
        let (start, len) = row(scores, tokens, heads);
        let mut largest = f32::new(-1e30f32);
        for column in range_stepped(UNIT_POS as usize, len, UNITS) {
            largest = max(largest, scores[start + column]);
        }
        let largest = over_cube(largest, true);
        let mut sum = 0f32;
        for column in range_stepped(UNIT_POS as usize, len, UNITS) {
            sum += f32::exp(scores[start + column] - largest);
        }
        let share = 1.0 / over_cube(sum, false);
        for column in range_stepped(UNIT_POS as usize, len, UNITS) {
            let mut weight = f32::exp(scores[start + column] - largest) * share;
            if threshold > 0 {
                weight = select(is_dropped(keys, CUBE_POS, column, threshold), -weight, weight);
            }
            scores[start + column] = weight;
        }
    }
}

#[cube(launch)]
fn unweigh(weights: &[f32], changes: &mut [f32], tokens: &[u32], rows: usize, heads: usize) {
    if CUBE_POS < rows {
        let (start, len) = row(changes, tokens, heads);
        let mut sum = 0f32;
        for column in range_stepped(UNIT_POS as usize, len, UNITS) {
            sum += max(weights[start + column], 0f32) * changes[start + column];
        }
        let mean = over_cube(sum, false);
        for column in range_stepped(UNIT_POS as usize, len, UNITS) {
            let weight = weights[start + column];
            changes[start + column] = max(weight, 0f32) * changes[start + column] - f32::abs(weight) * mean;
        }
    }
}
