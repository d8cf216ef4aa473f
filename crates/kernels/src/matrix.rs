//! Borrowed matrices.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use rten_simd::Isa;
use rten_simd::ops::BitOps;

/// A view of a matrix, stored by rows or (once transposed) by columns.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub(crate) values: &'a [f32],
    pub rows: usize,
    pub columns: usize,
    /// From one stored row to the next.
    pub(crate) stride: usize,
    pub(crate) transposed: bool,
}

impl<'a> Matrix<'a> {
    /// Views `values` as rows of `columns` values.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        assert!(columns > 0 && values.len().is_multiple_of(columns), "{} values in rows of {columns}", values.len());
        Self { values, rows: values.len() / columns, columns, stride: columns, transposed: false }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [f32] {
        assert!(!self.transposed && row < self.rows);
        &self.values[row * self.stride..][..self.columns]
    }

    /// Starts to fetch a row, which need not exist. Short rows far apart defeat the CPU's own prefetching.
    #[inline(always)]
    pub(crate) fn prefetch_row(&self, isa: impl Isa, row: usize) {
        for column in (0..self.columns).step_by(16) {
            isa.f32().prefetch(self.values.as_ptr().wrapping_add(row * self.stride + column));
        }
    }

    pub(crate) fn transpose(self) -> Self {
        Self { rows: self.columns, columns: self.rows, transposed: !self.transposed, ..self }
    }

    #[inline(always)]
    pub(crate) fn slice_rows(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.rows);
        let start = rows.start * if self.transposed { 1 } else { self.stride };
        Self { values: &self.values[start.min(self.values.len())..], rows: rows.len(), ..self }
    }

    pub(crate) fn slice_columns(self, columns: Range<usize>) -> Self {
        self.transpose().slice_rows(columns).transpose()
    }
}

/// A row-major matrix to write to. Unlike a slice, it splits by columns as well as by rows.
pub(crate) struct MatrixMut<'a> {
    start: *mut f32,
    rows: usize,
    columns: usize,
    stride: usize,
    borrow: PhantomData<&'a mut [f32]>,
}

// SAFETY: a view is the only way to its elements, as `&mut [f32]` is.
unsafe impl Send for MatrixMut<'_> {}

impl<'a> MatrixMut<'a> {
    /// Views `values` as `rows` rows.
    pub fn new(values: &'a mut [f32], rows: usize) -> Self {
        // SAFETY: every value is initialised, and a view writes nothing but floats.
        unsafe { Self::uncleared(&mut *(std::ptr::from_mut(values) as *mut [MaybeUninit<f32>]), rows) }
    }

    /// # Safety
    /// No row may be borrowed before a product has written it.
    pub unsafe fn uncleared(values: &'a mut [MaybeUninit<f32>], rows: usize) -> Self {
        let columns = values.len().checked_div(rows).unwrap_or(0);
        Self { start: values.as_mut_ptr().cast(), rows, columns, stride: columns, borrow: PhantomData }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [f32] {
        assert!(row < self.rows);
        // SAFETY: the row lies within the view, which is borrowed for as long as the slice lives.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(row * self.stride), self.columns) }
    }

    /// [`Self::row`], for one that may not have been written.
    #[inline(always)]
    pub fn uncleared_row(&mut self, row: usize) -> &mut [MaybeUninit<f32>] {
        assert!(row < self.rows);
        // SAFETY: as in `row`.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(row * self.stride).cast(), self.columns) }
    }

    /// Writes each column from a row of `from`, whose rows are `stride` apart.
    #[inline(always)]
    pub fn write_transposed(&mut self, from: &[f32], stride: usize) {
        let Self { start, rows, columns, .. } = *self;
        assert!(columns == 0 || (columns - 1) * stride + rows <= from.len());
        let source = |row: usize, column: usize| from.as_ptr().wrapping_add(column * stride + row);
        let place = |row: usize, column: usize| start.wrapping_add(row * self.stride + column);
        // SAFETY: by the assert and the loops' bounds, every value lies within its matrix.
        unsafe {
            for row in (0..rows - rows % 4).step_by(4) {
                for column in (0..columns - columns % 4).step_by(4) {
                    let square = [0, 1, 2, 3].map(|at| source(row, column + at).cast::<[f32; 4]>().read());
                    for (at, values) in transposed(square).into_iter().enumerate() {
                        place(row + at, column).cast::<[f32; 4]>().write(values);
                    }
                }
            }
            for row in 0..rows {
                for column in if row < rows - rows % 4 { columns - columns % 4 } else { 0 }..columns {
                    place(row, column).write(source(row, column).read());
                }
            }
        }
    }

    pub fn reborrow(&mut self) -> MatrixMut<'_> {
        MatrixMut { ..*self }
    }

    /// Splits off the first `count` rows.
    pub fn take_rows(&mut self, count: usize) -> Self {
        assert!(count <= self.rows);
        let taken = Self { rows: count, ..*self };
        self.start = self.start.wrapping_add(count * self.stride);
        self.rows -= count;
        taken
    }

    /// Splits off the first `count` columns.
    pub fn take_columns(&mut self, count: usize) -> Self {
        assert!(count <= self.columns);
        let taken = Self { columns: count, ..*self };
        self.start = self.start.wrapping_add(count);
        self.columns -= count;
        taken
    }

    /// The first element and the distance between rows.
    pub fn raw(&mut self) -> (*mut f32, usize) {
        (self.start, self.stride)
    }
}

#[inline(always)]
fn transposed(square: [[f32; 4]; 4]) -> [[f32; 4]; 4] {
    #[cfg(target_arch = "x86_64")]
    {
        let [mut a, mut b, mut c, mut d] = bytemuck::cast(square);
        // SAFETY: every x86-64 has SSE.
        unsafe { std::arch::x86_64::_MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d) };
        bytemuck::cast([a, b, c, d])
    }
    #[cfg(not(target_arch = "x86_64"))]
    [0, 1, 2, 3].map(|at| square.map(|values| values[at]))
}
