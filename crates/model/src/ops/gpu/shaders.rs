//! The shaders, in CubeCL. They ask for nothing beyond WebGPU's least limits.

use cubecl::prelude::*;

/// Units in a cube, but for `linear`.
pub const UNITS: usize = 64;
/// A cube of `linear` fills this much of the output, and each unit 4 by 4 of that.
pub const TILE_ROWS: usize = 32;
pub const TILE_COLUMNS: usize = 64;
const TILE_DEPTH: usize = 16;
/// A staged row is one longer than it needs to be, which spreads a column over the memory banks.
const STRIDE: usize = TILE_DEPTH + 1;
const TILE_UNITS: usize = TILE_ROWS * TILE_COLUMNS / 16;

/// Copies `count` rows of a `[rows, inputs]` matrix, from row `first` and column `start`, padding with zeros.
#[cube]
fn stage(
    matrix: &[f32],
    staged: &mut [f32],
    first: usize,
    rows: usize,
    start: usize,
    inputs: usize,
    #[comptime] count: usize,
) {
    #[unroll]
    for turn in 0..count * TILE_DEPTH / TILE_UNITS {
        let place = turn * TILE_UNITS + UNIT_POS as usize;
        let (row, column) = (place / TILE_DEPTH, place % TILE_DEPTH);
        let mut value = 0f32;
        if first + row < rows && start + column < inputs {
            value = matrix[(first + row) * inputs + start + column];
        }
        staged[row * STRIDE + column] = value;
    }
}

#[cube(launch)]
#[allow(clippy::too_many_arguments, reason = "a shader takes its buffers and sizes one by one")]
pub fn linear(
    x: &[f32],
    weight: &[f32],
    bias: &[f32],
    out: &mut [f32],
    rows: usize,
    inputs: usize,
    outputs: usize,
    #[comptime] gelu: bool,
) {
    let mut staged_x = Shared::<[f32]>::new_slice(TILE_ROWS * STRIDE);
    let mut staged_weight = Shared::<[f32]>::new_slice(TILE_COLUMNS * STRIDE);
    let (first_row, first_column) = (CUBE_POS_Y as usize * TILE_ROWS, CUBE_POS_X as usize * TILE_COLUMNS);
    let (own_row, own_column) = (UNIT_POS_Y as usize, UNIT_POS_X as usize);
    let mut sums = Array::<f32>::new(16usize);
    let mut weights = Array::<f32>::new(4usize);
    #[unroll]
    for index in 0..16usize {
        sums[index] = 0f32;
    }
    for start in range_stepped(0usize, inputs, TILE_DEPTH) {
        stage(x, &mut staged_x, first_row, rows, start, inputs, TILE_ROWS);
        stage(weight, &mut staged_weight, first_column, outputs, start, inputs, TILE_COLUMNS);
        sync_cube();
        for step in 0..TILE_DEPTH {
            #[unroll]
            for column in 0..4usize {
                weights[column] = staged_weight[(own_column + column * TILE_COLUMNS / 4) * STRIDE + step];
            }
            #[unroll]
            for row in 0..4usize {
                let value = staged_x[(own_row + row * TILE_ROWS / 4) * STRIDE + step];
                #[unroll]
                for column in 0..4usize {
                    sums[4 * row + column] += value * weights[column];
                }
            }
        }
        sync_cube();
    }
    #[unroll]
    for index in 0..16usize {
        let row = first_row + own_row + index / 4 * TILE_ROWS / 4;
        let column = first_column + own_column + index % 4 * TILE_COLUMNS / 4;
        if row < rows && column < outputs {
            let mut value = sums[index] + bias[column];
            if gelu {
                value *= 0.5 * (1.0 + Erf::erf(value * std::f32::consts::FRAC_1_SQRT_2));
            }
            out[row * outputs + column] = value;
        }
    }
}

/// A unit takes one head of one token through its segment, rescaling as the largest score grows.
#[cube(launch)]
pub fn attention(
    qkv: &[f32],
    segments: &[i32],
    out: &mut [f32],
    tokens: usize,
    hidden: usize,
    #[comptime] size: usize,
) {
    let (token, head) = (ABSOLUTE_POS_X as usize, CUBE_POS_Y as usize * size);
    if token < tokens {
        let mut query = Array::<f32>::new(size);
        let mut mean = Array::<f32>::new(size);
        #[unroll]
        for index in 0..size {
            query[index] = qkv[3 * token * hidden + head + index] * comptime![(size as f32).sqrt().recip()];
            mean[index] = 0f32;
        }
        let mut largest = f32::new(-1e30f32);
        let mut sum = 0f32;
        for other in segments[2 * token] as usize..segments[2 * token + 1] as usize {
            let key = (3 * other + 1) * hidden + head;
            let mut score = 0f32;
            #[unroll]
            for index in 0..size {
                score += query[index] * qkv[key + index];
            }
            let now_largest = max(largest, score);
            let (fading, weight) = (f32::exp(max(largest - now_largest, -80f32)), f32::exp(score - now_largest));
            largest = now_largest;
            sum = sum * fading + weight;
            #[unroll]
            for index in 0..size {
                mean[index] = mean[index] * fading + weight * qkv[key + hidden + index];
            }
        }
        #[unroll]
        for index in 0..size {
            out[token * hidden + head + index] = mean[index] / sum;
        }
    }
}

/// The sum of every unit's `own`.
#[cube]
fn cube_sum(own: f32) -> f32 {
    let mut parts = Shared::<[f32]>::new_slice(UNITS);
    parts[UNIT_POS as usize] = own;
    sync_cube();
    let mut sum = 0f32;
    for unit in 0..UNITS {
        sum += parts[unit];
    }
    sync_cube();
    sum
}

/// A cube takes one row.
#[cube(launch)]
pub fn add_norm(
    x: &[f32],
    residual: &[f32],
    weight: &[f32],
    bias: &[f32],
    out: &mut [f32],
    width: usize,
    epsilon: f32,
) {
    let (row, unit) = (CUBE_POS_X as usize * width, UNIT_POS as usize);
    let mut sum = 0f32;
    for column in range_stepped(unit, width, UNITS) {
        sum += x[row + column] + residual[row + column];
    }
    let mean = cube_sum(sum) / width as f32;
    let mut squares = 0f32;
    for column in range_stepped(unit, width, UNITS) {
        let centred = x[row + column] + residual[row + column] - mean;
        squares += centred * centred;
    }
    let deviation = f32::sqrt(cube_sum(squares) / width as f32 + epsilon);
    for column in range_stepped(unit, width, UNITS) {
        out[row + column] =
            (x[row + column] + residual[row + column] - mean) / deviation * weight[column] + bias[column];
    }
}

#[cube(launch)]
pub fn maximum(x: &[f32], spans: &[i32], out: &mut [f32], width: usize) {
    let (span, column) = (CUBE_POS_Y as usize, ABSOLUTE_POS_X as usize);
    if column < width {
        let start = spans[2 * span] as usize;
        let mut largest = x[start * width + column];
        for row in start + 1..spans[2 * span + 1] as usize {
            largest = max(largest, x[row * width + column]);
        }
        out[span * width + column] = largest;
    }
}
