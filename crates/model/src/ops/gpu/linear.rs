//! `x · weightᵀ + bias`, with GELU if asked.

use burn::tensor::{Device, Tensor, TensorData};
use cubecl::prelude::*;
use imrad_kernels::Precision;

use super::buffer::{Buffer, apply};
use super::gelu::below;
use super::product::{Operand, Tile, matrix_side, multiply, place};
use super::rows::column_sums;
use super::units::vector_size;

/// A product with fewer tiles than this splits its sums among several cubes.
const ENOUGH_TILES: usize = 256;
/// But each keeps at least this many terms.
const FEWEST_TERMS: usize = 512;

pub fn linear(x: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>, gelu: bool, precision: Precision) -> Tensor<2> {
    // The backward pass needs the values before GELU.
    if gelu && (x.is_autodiff() || weight.is_autodiff()) {
        return super::gelu::gelu(linear(x, weight, bias, false, precision));
    }
    apply([x.into_dispatch(), weight.into_dispatch(), bias.into_dispatch()], |[x, weight, bias], tracked| {
        let (client, [rows, inputs], [outputs, _]) = (x.client(), x.dims(), weight.dims());
        let tile =
            if tracked || precision != Precision::F32 { Tile::LARGE } else { Tile::SMALL }.with(precision, client);
        let out = x.empty([rows, outputs]);
        forward::launch(
            client,
            grid([rows, outputs], 1, tile),
            tile.cube(),
            vector_size(&[inputs]),
            x.arg(),
            weight.arg(),
            bias.arg(),
            out.arg(),
            rows,
            inputs,
            outputs,
            gelu,
            tile,
            tile.staged(),
        );
        (out, move |gradient| {
            [product(&gradient, true, &weight, tile), product(&gradient, false, &x, tile), column_sums(gradient)]
        })
    })
}

/// bf16 if the GPU has matrix units for it. Drivers differ, so they must also get a known product right.
pub fn fastest_precision(device: &Device) -> Precision {
    const SIZE: usize = 40;
    // bf16 holds these small whole numbers exactly.
    let values = Vec::from_iter((0..SIZE * SIZE).map(|place| (place % 7) as f32));
    let x = Tensor::<2>::from_data(TensorData::new(values, [SIZE, SIZE]), device);
    let square = |precision| {
        let out = linear(x.clone(), x.clone(), Tensor::zeros([SIZE], device), false, precision);
        out.try_into_data().ok().map(|values| Vec::from_iter(values.iter::<f32>()))
    };
    let has_units = matrix_side(Buffer::new(x.clone()).client()).is_some();
    if has_units && square(Precision::Bf16) == square(Precision::F32) { Precision::Bf16 } else { Precision::F32 }
}

fn grid([rows, columns]: [usize; 2], parts: usize, tile: Tile) -> CubeCount {
    CubeCount::Static(columns.div_ceil(tile.columns) as u32, rows.div_ceil(tile.rows) as u32, parts as u32)
}

/// `left · right` if `along`, or else `leftᵀ · right`, in any shape.
fn product(left: &Buffer, along: bool, right: &Buffer, tile: Tile) -> Buffer {
    let ([terms, columns], stride, tile) = (right.dims(), left.dims()[1], tile.along([along, false]));
    let rows = left.len() / terms;
    let tiles = rows.div_ceil(tile.rows) * columns.div_ceil(tile.columns);
    let part = terms.div_ceil((ENOUGH_TILES / tiles).max(1)).next_multiple_of(4).max(FEWEST_TERMS);
    let parts = terms.div_ceil(part);
    let out = left.empty([parts, rows * columns]);
    parts_of_product::launch(
        left.client(),
        grid([rows, columns], parts, tile),
        tile.cube(),
        vector_size(&[stride, columns]),
        left.arg(),
        right.arg(),
        out.arg(),
        rows,
        terms,
        columns,
        part,
        along,
        tile,
        tile.staged(),
    );
    column_sums(out)
}

#[cube(launch)]
fn forward<S: Float, N: Size>(
    x: &[Vector<f32, N>],
    weight: &[Vector<f32, N>],
    bias: &[f32],
    out: &mut [f32],
    rows: usize,
    inputs: usize,
    outputs: usize,
    #[comptime] gelu: bool,
    #[comptime] tile: Tile,
    #[define(S)] _staged: ElemType,
) {
    let a = Operand { start: 0, stride: inputs, count: rows, first: CUBE_POS_Y as usize * tile.rows };
    let b = Operand { start: 0, stride: inputs, count: outputs, first: CUBE_POS_X as usize * tile.columns };
    let sums = multiply::<S, N>(x, &a, weight, &b, inputs, tile);
    #[unroll]
    for index in 0..comptime![tile.each()] {
        let (row, column) = place::<N>(index, tile);
        let (row, column) = (a.first + row, b.first + column);
        if row < rows && column < outputs {
            let mut value = sums[index] + bias[column];
            if gelu {
                value *= below(value);
            }
            out[row * outputs + column] = value;
        }
    }
}

/// Each layer of cubes sums `part` terms, into a matrix of its own.
#[cube(launch)]
fn parts_of_product<S: Float, N: Size>(
    left: &[Vector<f32, N>],
    right: &[Vector<f32, N>],
    out: &mut [f32],
    rows: usize,
    terms: usize,
    columns: usize,
    part: usize,
    #[comptime] along: bool,
    #[comptime] tile: Tile,
    #[define(S)] _staged: ElemType,
) {
    let (from, first) = (CUBE_POS_Z as usize * part, CUBE_POS_Y as usize * tile.rows);
    let stride = if along { terms } else { rows };
    let a = Operand { start: if along { from } else { from * rows }, stride, count: rows, first };
    let b =
        Operand { start: from * columns, stride: columns, count: columns, first: CUBE_POS_X as usize * tile.columns };
    let sums = multiply::<S, N>(left, &a, right, &b, min(part, terms - from), tile);
    #[unroll]
    for index in 0..comptime![tile.each()] {
        let (row, column) = place::<N>(index, tile);
        let (row, column) = (a.first + row, b.first + column);
        if row < rows && column < columns {
            out[(CUBE_POS_Z as usize * rows + row) * columns + column] = sums[index];
        }
    }
}
