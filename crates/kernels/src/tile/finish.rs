//! What an integer tile does with its sums while they are still in registers.

use std::cell::Cell;

use rten_simd::Isa;
use rten_simd::ops::{BitOps, NumOps};

use super::WIDEST;
use crate::gelu;
use crate::simd::{max, mul_add};

/// What a row's integers stand for: `low + step * q`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Levels {
    pub low: f32,
    pub step: f32,
}

#[derive(Clone, Copy)]
pub(crate) enum Finish<'a> {
    Nothing,
    /// Turns sums into a linear layer's values. `columns` has the scale, the sum and the bias of each.
    Restore {
        rows: &'a [Levels],
        columns: [&'a [f32]; 3],
        gelu: bool,
    },
    /// Multiplies each sum by a factor of its row and one of its column. `columns` covers whole panels.
    Scale {
        rows: &'a [f32],
        columns: &'a [f32],
    },
    /// Notes the largest sum in each column, for a product of one panel.
    Largest(&'a Cell<[f32; WIDEST]>),
}

impl Finish<'_> {
    /// The vectors that [`Self::apply`] needs for the panel that starts at `column`.
    #[inline(always)]
    pub(super) fn open<I: Isa, const VECTORS: usize>(self, isa: I, column: usize) -> [[I::F32; 3]; VECTORS] {
        let ops = isa.f32();
        let mut state = [[ops.splat(f32::NEG_INFINITY); 3]; VECTORS];
        if let Self::Restore { columns, .. } = self {
            for (index, state) in state.iter_mut().enumerate() {
                for (vector, values) in state.iter_mut().zip(columns) {
                    let values = values.get(column + index * ops.len()..).unwrap_or_default();
                    *vector = if values.len() >= ops.len() { ops.load(values) } else { ops.load_pad(values).0 };
                }
            }
        } else if let Self::Scale { columns, .. } = self {
            for (index, [factor, ..]) in state.iter_mut().enumerate() {
                *factor = ops.load(&columns[column + index * ops.len()..]);
            }
        }
        state
    }

    /// `sums` is the strip that starts at row `first`. Rows past the end repeat the last.
    #[inline(always)]
    pub(super) fn apply<I: Isa, const ROWS: usize, const VECTORS: usize>(
        self,
        isa: I,
        state: &mut [[I::F32; 3]; VECTORS],
        first: usize,
        sums: &mut [[I::F32; VECTORS]; ROWS],
    ) {
        let ops = isa.f32();
        match self {
            Self::Nothing => {}
            Self::Restore { rows, gelu, .. } => {
                for (row, sums) in sums.iter_mut().enumerate() {
                    let levels = rows[(first + row).min(rows.len() - 1)];
                    let (low, step) = (ops.splat(levels.low), ops.splat(levels.step));
                    for (value, &[scale, sum, bias]) in sums.iter_mut().zip(&*state) {
                        *value = mul_add(isa, *value, ops.mul(step, scale), mul_add(isa, low, sum, bias));
                    }
                }
                if gelu {
                    for sums in sums {
                        for value in sums {
                            *value = gelu::rough(isa, *value);
                        }
                    }
                }
            }
            Self::Scale { rows, .. } => {
                for (row, sums) in sums.iter_mut().enumerate() {
                    let of_row = ops.splat(rows[(first + row).min(rows.len() - 1)]);
                    for (value, &[of_column, ..]) in sums.iter_mut().zip(&*state) {
                        *value = ops.mul(ops.mul(*value, of_row), of_column);
                    }
                }
            }
            Self::Largest(_) => {
                for sums in sums {
                    for (value, [largest, ..]) in sums.iter().zip(&mut *state) {
                        *largest = max(isa, *value, *largest);
                    }
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn close<I: Isa, const VECTORS: usize>(self, isa: I, state: [[I::F32; 3]; VECTORS]) {
        if let Self::Largest(out) = self {
            let (ops, mut columns) = (isa.f32(), out.get());
            for (index, [largest, ..]) in state.into_iter().enumerate() {
                ops.store(largest, &mut columns[index * ops.len()..]);
            }
            out.set(columns);
        }
    }
}
