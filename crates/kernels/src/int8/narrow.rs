//! Weights that are stored in fewer than 8 bits, and widened to int8 as they load.
//!
//! Eight values of `bits` bits lie in `bits` bytes, the first lowest. A value is the top bits of its int8, whose next
//! bit is set and whose others are clear. So the levels are even about zero, and none is -128.

use super::Quantized;
use crate::matrix::Matrix;
use crate::threads;

/// The values that share some bytes.
pub const GROUP: usize = 8;

pub struct Packed {
    pub bytes: Vec<u8>,
    /// For each row.
    pub scales: Vec<f32>,
    /// The sum of each row's squared errors.
    pub errors: Vec<f32>,
}

/// `bits` is from 2 to 7, and [`GROUP`] divides the columns.
pub fn pack(matrix: Matrix, bits: usize) -> Packed {
    let half = (1 << (bits - 1)) as f32;
    let level = |value: f32, step: f32| (value / step).floor().clamp(-half, half - 1.0);
    let pack_row = |row: usize| {
        let row = matrix.row(row);
        let widest = row.iter().fold(1e-30, |widest: f32, value| widest.max(value.abs() / (half - 0.5)));
        let error =
            |step: f32| row.iter().map(|&value| (value - (level(value, step) + 0.5) * step).powi(2)).sum::<f32>();
        // With few levels it pays to clip the largest values.
        let steps = (12..=42).map(|share| widest * share as f32 / 40.0).map(|step| (error(step), step));
        let (error, step) = steps.min_by(|a, b| a.0.total_cmp(&b.0)).expect("some steps");
        let bytes = row.chunks(GROUP).flat_map(|group| {
            let push = |word: u64, &value: &f32| word << bits | level(value, step) as i64 as u64 & ((1 << bits) - 1);
            group.iter().rev().fold(0, push).to_le_bytes().into_iter().take(bits)
        });
        (Vec::from_iter(bytes), step * half / 128.0, error)
    };
    let (rows, scales, errors): (Vec<_>, _, _) = threads::map(0..matrix.rows, pack_row).into_iter().collect();
    Packed { bytes: rows.concat(), scales, errors }
}

/// The matrix that [`pack`] gave.
pub fn unpack(mut bytes: Vec<u8>, bits: usize, scales: Vec<f32>) -> Quantized {
    let groups = bytes.len() / bits;
    // Each group is then one load, the last too.
    bytes.reserve_exact(GROUP);
    bytes.extend([0; GROUP]);
    // Moves the upper of each two runs of `count` values up to their own bytes.
    let spread = |word: u64, count: usize, repeat: u64| {
        let low = ((1 << (count * bits)) - 1) * repeat;
        word & low | (word >> (count * bits) & low) << (8 * count)
    };
    let mut values = vec![0; groups * GROUP];
    for (index, group) in values.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
        let word = u64::from_le_bytes(*bytes[index * bits..].first_chunk().expect("padded"));
        let word = spread(spread(spread(word, 4, 1), 2, 0x1_0000_0001), 1, 0x1_0001_0001_0001);
        *group = bytemuck::cast((word << (8 - bits) | 0x8080_8080_8080_8080 >> bits).to_le_bytes());
    }
    Quantized { values, scales }
}
