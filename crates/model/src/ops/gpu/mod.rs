//! Inference on a GPU: one dispatch for each operation.
//!
//! The number of tokens is an argument of each shader, so a new abstract never compiles a new one.

mod shaders;

use std::ops::Range;

use burn::backend::Cube;
use burn::tensor::{DType, Int, Tensor};
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use cubecl::prelude::{BufferArg, Client, CubeCount, CubeDim};
use imrad_kernels::rows::ranges;

use shaders::{TILE_COLUMNS, TILE_ROWS, UNITS};

fn buffer<const D: usize>(tensor: Tensor<D>) -> BufferArg {
    into_contiguous(tensor.try_into_primitive::<Cube>().expect("a GPU tensor")).into_buffer_arg()
}

/// The start and the end of each span, in turn.
fn bounds(spans: impl Iterator<Item = Range<usize>>, like: &Tensor<2>) -> BufferArg {
    let bounds = Vec::from_iter(spans.flat_map(|span| [span.start as i32, span.end as i32]));
    let bounds = Tensor::<1, Int>::from_data(&bounds[..], (&like.device(), DType::I32));
    bounds.try_into_primitive::<Cube>().expect("a GPU tensor").into_buffer_arg()
}

fn grid(x: usize, y: usize) -> CubeCount {
    CubeCount::Static(x as u32, y as u32, 1)
}

/// Gives `launch` the input and a new matrix of the given shape to fill.
fn run(x: Tensor<2>, shape: [usize; 2], launch: impl FnOnce(&Client, BufferArg, BufferArg)) -> Tensor<2> {
    let x = into_contiguous(x.try_into_primitive::<Cube>().expect("a GPU tensor"));
    let out = empty_device_contiguous_dtype(x.client.clone(), x.device.clone(), shape.into(), x.dtype);
    launch(&out.client, x.into_buffer_arg(), out.clone().into_buffer_arg());
    Tensor::from_primitive::<Cube>(out)
}

pub fn linear(x: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>, gelu: bool) -> Tensor<2> {
    let ([rows, inputs], [outputs, _]) = (x.dims(), weight.dims());
    let count = grid(outputs.div_ceil(TILE_COLUMNS), rows.div_ceil(TILE_ROWS));
    let units = CubeDim::new_2d(TILE_COLUMNS as u32 / 4, TILE_ROWS as u32 / 4);
    run(x, [rows, outputs], |client, x, out| {
        shaders::linear::launch(
            client,
            count,
            units,
            x,
            buffer(weight),
            buffer(bias),
            out,
            rows,
            inputs,
            outputs,
            gelu,
        );
    })
}

pub fn attention(qkv: Tensor<2>, lengths: &[usize], heads: usize) -> Tensor<2> {
    let (tokens, hidden) = (qkv.dims()[0], qkv.dims()[1] / 3);
    let segments =
        bounds(ranges(lengths).flat_map(|segment| std::iter::repeat_n(segment.clone(), segment.len())), &qkv);
    let (count, units) = (grid(tokens.div_ceil(UNITS), heads), CubeDim::new_1d(UNITS as u32));
    run(qkv, [tokens, hidden], |client, qkv, out| {
        shaders::attention::launch(client, count, units, qkv, segments, out, tokens, hidden, hidden / heads);
    })
}

pub fn add_norm(x: Tensor<2>, residual: Tensor<2>, weight: Tensor<1>, bias: Tensor<1>, epsilon: f32) -> Tensor<2> {
    let [rows, width] = x.dims();
    let (count, units) = (grid(rows, 1), CubeDim::new_1d(UNITS as u32));
    run(x, [rows, width], |client, x, out| {
        shaders::add_norm::launch(
            client,
            count,
            units,
            x,
            buffer(residual),
            buffer(weight),
            buffer(bias),
            out,
            width,
            epsilon,
        );
    })
}

pub fn maximum(x: Tensor<2>, spans: &[Range<usize>]) -> Tensor<2> {
    let (width, limits) = (x.dims()[1], bounds(spans.iter().cloned(), &x));
    let (count, units) = (grid(width.div_ceil(UNITS), spans.len()), CubeDim::new_1d(UNITS as u32));
    run(x, [spans.len(), width], |client, x, out| shaders::maximum::launch(client, count, units, x, limits, out, width))
}
