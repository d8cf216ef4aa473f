//! Operations that pick or combine rows. A unit takes one column of some rows.

use std::ops::Range;

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::buffer::{Buffer, apply};
use super::units::{CUBE, units, vector_size};

/// The most rows that a unit sums. More are summed in rounds.
const STRETCH: usize = 96;

/// The sum of the rows.
pub fn column_sums(mut x: Buffer) -> Buffer {
    while let [rows, width] = x.dims()
        && rows > 1
    {
        let (client, size, out) = (x.client(), vector_size(&[width]), x.empty([rows.div_ceil(STRETCH), width]));
        sum_stretches::launch(
            client,
            units(client, out.len() / size),
            CUBE,
            size,
            x.arg(),
            out.arg(),
            rows,
            width / size,
        );
        x = out;
    }
    x
}

#[cube(launch)]
fn sum_stretches<N: Size>(x: &[Vector<f32, N>], out: &mut [Vector<f32, N>], rows: usize, width: usize) {
    let (first, column) = (ABSOLUTE_POS / width * STRETCH, ABSOLUTE_POS % width);
    if first < rows {
        let mut sum = Vector::<f32, N>::new(0f32);
        // Eight reads are on their way at once.
        for start in range_stepped(first, min(first + STRETCH, rows), 8usize) {
            #[unroll]
            for offset in 0..8usize {
                let values = x[min(start + offset, rows - 1) * width + column];
                sum += select(start + offset < rows, values, Vector::new(0f32));
            }
        }
        out[ABSOLUTE_POS] = sum;
    }
}

pub fn maximum(x: Tensor<2>, spans: &[Range<usize>]) -> Tensor<2> {
    apply([x.into_dispatch()], |[x], _| {
        let (width, bounds) = (x.dims()[1], x.upload(spans.iter().flat_map(|span| [span.start, span.end])));
        let out = x.empty([spans.len(), width]);
        let (len, count) = (out.len(), units(x.client(), out.len()));
        take_largest::launch(x.client(), count.clone(), CUBE, x.arg(), bounds.arg(), out.arg(), len, width);
        (out, move |gradient: Buffer| {
            let own = x.zeros(x.dims());
            give_to_largest::launch(
                x.client(),
                count,
                CUBE,
                x.arg(),
                bounds.arg(),
                gradient.arg(),
                own.arg(),
                len,
                width,
            );
            [own]
        })
    })
}

/// The place of the first largest value in this unit's column of its span.
#[cube]
fn largest_place(x: &[f32], bounds: &[u32], width: usize) -> usize {
    let (span, column) = (ABSOLUTE_POS / width, ABSOLUTE_POS % width);
    let start = bounds[2 * span] as usize;
    let mut place = start * width + column;
    let mut largest = x[place];
    for row in start + 1..bounds[2 * span + 1] as usize {
        let value = x[row * width + column];
        if value > largest {
            place = row * width + column;
            largest = value;
        }
    }
    place
}

#[cube(launch)]
fn take_largest(x: &[f32], bounds: &[u32], out: &mut [f32], len: usize, width: usize) {
    if ABSOLUTE_POS < len {
        out[ABSOLUTE_POS] = x[largest_place(x, bounds, width)];
    }
}

#[cube(launch)]
fn give_to_largest(x: &[f32], bounds: &[u32], gradient: &[f32], own: &mut [f32], len: usize, width: usize) {
    if ABSOLUTE_POS < len {
        own[largest_place(x, bounds, width)] = gradient[ABSOLUTE_POS];
    }
}

pub fn lookup(table: Tensor<2>, ids: &[u32]) -> Tensor<2> {
    let ids = Vec::from_iter(ids.iter().map(|&id| id as usize));
    apply([table.into_dispatch()], |[table], _| {
        let shape = table.dims();
        let out = table.empty([ids.len(), shape[1]]);
        add_rows(&table, &out, &Vec::from_iter(ids.iter().copied().enumerate()));
        (out, move |gradient: Buffer| {
            let (own, mut moves) = (gradient.zeros(shape), Vec::from_iter(ids.into_iter().zip(0..)));
            moves.sort_unstable();
            add_rows(&gradient, &own, &moves);
            [own]
        })
    })
}

/// Each move is a row of `out` and a row of `x`, in order. Sets each row that is named to the sum of its moves.
fn add_rows(x: &Buffer, out: &Buffer, moves: &[(usize, usize)]) {
    let (table, width) = (x.upload(moves.iter().flat_map(|&(to, from)| [to, from])), x.dims()[1]);
    let count = units(x.client(), moves.len() * width);
    sum_moves::launch(x.client(), count, CUBE, x.arg(), table.arg(), out.arg(), moves.len(), width);
}

/// The first move to a row does them all.
#[cube(launch)]
fn sum_moves(x: &[f32], moves: &[u32], out: &mut [f32], count: usize, width: usize) {
    let (first, column) = (ABSOLUTE_POS / width, ABSOLUTE_POS % width);
    if first < count {
        let to = moves[2 * first];
        if first == 0 || moves[2 * (max(first, 1usize) - 1)] != to {
            let mut sum = 0f32;
            for index in first..count {
                if moves[2 * index] != to {
                    break;
                }
                sum += x[moves[2 * index + 1] as usize * width + column];
            }
            out[to as usize * width + column] = sum;
        }
    }
}
