//! Rows of logits over a whole vocabulary: their cross-entropy, and samples from them.

use rten_simd::Isa;

use crate::matrix::{Matrix, MatrixMut};
use crate::simd::{extremes, sum};
use crate::softmax::exponentiate;
use crate::threads::{self, BLOCK_ROWS};

/// Probabilities that are added at once, on the way to a sample.
const STRETCH: usize = 128;

/// Minus the log-probability of each row's target, and the gradient of each by its row.
pub fn surprisal(logits: Matrix, targets: &[u32]) -> [Vec<f32>; 2] {
    #[inline(always)]
    fn block(isa: impl Isa, logits: Matrix, targets: &[u32], mut slopes: MatrixMut) -> Vec<f32> {
        let mut losses = Vec::with_capacity(targets.len());
        for (row, &target) in targets.iter().enumerate() {
            let (logits, slopes) = (logits.row(row), slopes.row(row));
            slopes.copy_from_slice(logits);
            let total = exponentiate(isa, slopes, 1.0);
            losses.push(extremes(isa, logits).1 - logits[target as usize] + total.ln());
            let share = total.recip();
            slopes.iter_mut().for_each(|slope| *slope *= share);
            slopes[target as usize] -= 1.0;
        }
        losses
    }
    let ([slopes], losses) = threads::build(logits.rows, [logits.columns], |rows, [slopes]| {
        let (logits, targets) = (logits.slice_rows(rows.clone()), &targets[rows]);
        vectorised!(block(logits, targets, slopes))
    });
    [losses.concat(), slopes]
}

/// The gradient of the logits, from the second result of [`surprisal`] and the gradient of its first.
pub fn surprisal_backward(mut slopes: Vec<f32>, gradient: Matrix) -> Vec<f32> {
    let columns = slopes.len() / gradient.rows;
    for (row, factor) in slopes.chunks_mut(columns).zip(gradient.values) {
        row.iter_mut().for_each(|slope| *slope *= factor);
    }
    slopes
}

/// For each row, the column where its running probability passes its draw from 0..1, and its likeliest column.
pub fn sample(logits: Matrix, draws: &[f32]) -> Vec<[u32; 2]> {
    #[inline(always)]
    fn block(isa: impl Isa, logits: Matrix, draws: &[f32]) -> Vec<[u32; 2]> {
        let (mut picks, mut odds) = (Vec::with_capacity(draws.len()), vec![0.0; logits.columns]);
        for (row, draw) in draws.iter().enumerate() {
            let logits = logits.row(row);
            odds.copy_from_slice(logits);
            let (mut left, mut start) = (draw * exponentiate(isa, &mut odds, 1.0), 0);
            while start + STRETCH < odds.len() {
                let stretch = sum(isa, &odds[start..][..STRETCH]);
                if stretch > left {
                    break;
                }
                (left, start) = (left - stretch, start + STRETCH);
            }
            let passes = |odds: &f32| {
                left -= odds;
                left < 0.0
            };
            let drawn = odds[start..].iter().position(passes).map_or(odds.len() - 1, |offset| start + offset);
            let largest = extremes(isa, logits).1;
            picks.push([drawn, logits.iter().position(|&logit| logit == largest).unwrap_or(0)].map(|at| at as u32));
        }
        picks
    }
    let pick = |rows: std::ops::Range<usize>| {
        let (logits, draws) = (logits.slice_rows(rows.clone()), &draws[rows]);
        vectorised!(block(logits, draws))
    };
    threads::map(threads::pieces(logits.rows, BLOCK_ROWS), pick).concat()
}
