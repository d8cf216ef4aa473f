//! Float matrices to the few bits that a checkpoint stores.

use imrad_kernels::Matrix;
use imrad_kernels::int8::Quantized;
use imrad_kernels::int8::narrow::{self, GROUP, Packed};
use safetensors::Dtype;

use crate::Error;
use crate::tensors::{Stored, Tensors};

/// A quantised matrix `name` has the scale of each row in `name` + this.
pub(crate) const SCALE: &str = "_scale";
/// Where a matrix of fewer than 8 bits has a scale of 0, that row is the next of the int8 matrix `name` + this.
pub(crate) const WIDE: &str = "_wide";

/// A row stays in int8 if its squared error would be this many times the median row's.
const WIDE_ERROR: f32 = 4.0;
/// At most one row in so many does. A matrix with fewer rows costs so little that all of them do.
const ROWS_FOR_A_WIDE_ONE: usize = 32;

impl Tensors<'_> {
    /// The same tensors, with each float matrix in `bits(name)` bits, from 2 to 8. An odd width stays in 8.
    pub fn quantize(self, bits: impl Fn(&str) -> usize) -> Result<Self, Error> {
        let mut tensors = Self::default();
        for (name, stored) in self.0 {
            match (&stored.shape[..], bits(&name)) {
                (&[rows, columns], bits) if !stored.is_quantized() => {
                    let floats = stored.to_floats()?;
                    let matrix = Matrix::new(&floats, columns);
                    if bits < 8 && columns.is_multiple_of(GROUP) && rows >= ROWS_FOR_A_WIDE_ONE {
                        tensors.insert_narrow(name, matrix, bits);
                    } else {
                        tensors.insert_int8(name, matrix);
                    }
                }
                _ => drop(tensors.0.insert(name, stored)),
            }
        }
        Ok(tensors)
    }

    fn insert_int8(&mut self, name: String, matrix: Matrix) {
        let Quantized { values, scales } = Quantized::new(matrix);
        self.insert_scaled(name, Dtype::I8, vec![matrix.rows, matrix.columns], bytemuck::cast_vec(values), &scales);
    }

    fn insert_narrow(&mut self, name: String, matrix: Matrix, bits: usize) {
        let (Packed { bytes, mut scales, errors }, mut wide) = (narrow::pack(matrix, bits), Vec::new());
        for row in wide_rows(&errors) {
            scales[row] = 0.0;
            wide.extend_from_slice(matrix.row(row));
        }
        if !wide.is_empty() {
            self.insert_int8(format!("{name}{WIDE}"), Matrix::new(&wide, matrix.columns));
        }
        self.insert_scaled(name, Dtype::U8, vec![matrix.rows, matrix.columns / GROUP, bits], bytes, &scales);
    }

    fn insert_scaled(&mut self, name: String, dtype: Dtype, shape: Vec<usize>, bytes: Vec<u8>, scales: &[f32]) {
        self.0.insert(format!("{name}{SCALE}"), Stored::owning(scales, vec![scales.len()]));
        self.0.insert(name, Stored { dtype, shape, bytes: bytes.into() });
    }
}

/// An encoder has a few rows with one huge weight, beside which few levels leave nothing of the rest.
fn wide_rows(errors: &[f32]) -> Vec<usize> {
    let mut rows = Vec::from_iter(0..errors.len());
    rows.sort_by(|&a, &b| errors[b].total_cmp(&errors[a]));
    let median = errors[rows[rows.len() / 2]];
    rows.truncate(errors.len() / ROWS_FOR_A_WIDE_ONE);
    rows.retain(|&row| errors[row] > WIDE_ERROR * median);
    rows.sort();
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;
    use crate::loader::{Loader, Start};
    use crate::ops::Host;

    #[test]
    fn rows_with_a_huge_weight_keep_their_small_ones() {
        let (mut random, shape) = (fastrand::Rng::with_seed(1), [128, 512]);
        let mut weights = Vec::from_iter((0..128 * 512).map(|_| 2.0 * random.f32() - 1.0));
        (weights[3 * 512], weights[90 * 512 + 7]) = (20.0, -30.0);
        let floats = Tensors([("w".into(), Stored::owning(&weights, shape.into()))].into());
        let mut tensors = floats.quantize(|_| 4).unwrap();
        assert_eq!(tensors.0["w_wide"].shape, [2, 512]);
        let load = |tensors| Loader::new(tensors, &Device::flex()).float("w", shape, Start::Constant(0.0));
        let loaded = Host::new(load(tensors.clone()).unwrap().val());
        assert!(loaded.values().iter().zip(&weights).all(|(loaded, weight)| (loaded - weight).abs() < 0.15));

        tensors.0.remove("w_wide");
        assert!(load(tensors).unwrap_err().to_string().contains("lack `w_wide`"));
    }
}
