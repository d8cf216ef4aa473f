//! A cube's tile of a matrix product, in f32 or on a GPU's matrix units in bf16.
//!
//! burn's own product takes neither segments of unequal length nor operands that it rounds as it reads them.

use cubecl::ir::{ElemType, FloatKind};
use cubecl::prelude::*;
use imrad_kernels::Precision;

/// Units side by side in a tile, in f32.
const ABREAST: usize = 16;

/// What a product's shader is compiled for.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub struct Tile {
    pub rows: usize,
    pub columns: usize,
    /// How much of each sum is staged at once.
    depth: usize,
    units: usize,
    /// The side of a matrix unit's operands, or 0 in f32.
    side: usize,
    /// Units that work one matrix unit.
    plane: usize,
    /// Whether each operand's rows run along the sums. If not, it is read transposed.
    along: [bool; 2],
    /// Whether negative values of the left operand count as 0.
    rectified: bool,
}

/// The side of the largest square that the matrix units multiply in bf16.
pub fn matrix_side(client: &Client) -> Option<usize> {
    let (hardware, types) =
        (&client.properties().hardware, [FloatKind::BF16, FloatKind::BF16, FloatKind::F32].map(ElemType::Float));
    let units = client.features().matmul.cmma.iter();
    let fitting =
        units.filter(|unit| [unit.a_type, unit.b_type, unit.cd_type] == types && [unit.n, unit.k] == [unit.m; 2]);
    let sides = fitting.map(|unit| unit.m as usize).filter(|side| [8, 16].contains(side));
    sides.max().filter(|_| hardware.plane_size_min == hardware.plane_size_max)
}

impl Tile {
    /// Keeps a GPU busy with one abstract, within WebGPU's least limits.
    pub const SMALL: Self = Self::plain(32, 64, 32, 128);
    /// For one head of one segment.
    pub const MEDIUM: Self = Self::plain(64, 64, 16, 128);
    pub const LARGE: Self = Self::plain(128, 128, 16, 256);

    const fn plain(rows: usize, columns: usize, depth: usize, units: usize) -> Self {
        Self { rows, columns, depth, units, side: 0, plane: 32, along: [true; 2], rectified: false }
    }

    /// A GPU with no matrix units for bf16 uses f32.
    pub fn with(self, precision: Precision, client: &Client) -> Self {
        let plane = client.properties().hardware.plane_size_max as usize;
        match (precision, matrix_side(client)) {
            (Precision::Bf16, Some(side)) => {
                Self { depth: 32, units: self.units / self.plane * plane, side, plane, ..self }
            }
            _ => self,
        }
    }

    pub fn along(self, along: [bool; 2]) -> Self {
        Self { along, ..self }
    }

    pub fn rectified(self, rectified: bool) -> Self {
        Self { rectified, ..self }
    }

    pub fn cube(self) -> CubeDim {
        CubeDim::new_1d(self.units as u32)
    }

    /// The type in which operands are staged.
    pub fn staged(self) -> ElemType {
        ElemType::Float(if self.side == 0 { FloatKind::F32 } else { FloatKind::BF16 })
    }

    /// Sums that each unit ends with.
    pub fn each(self) -> usize {
        self.rows * self.columns / self.units
    }

    /// Rows and columns of the output for each unit, or in bf16 squares for each plane.
    fn share(self) -> [usize; 2] {
        match self.side {
            0 => [self.rows * ABREAST / self.units, self.columns / ABREAST],
            side => [self.rows / (self.units / self.plane / 2) / side, self.columns / 2 / side],
        }
    }

    fn stage(self, operand: usize) -> Stage {
        let (count, along) = ([self.rows, self.columns][operand], self.along[operand]);
        let [lines, width] = if along { [count, self.depth] } else { [self.depth, count] };
        // Sixteen more bytes than a line needs spread a column over the memory banks.
        let pitch = width + if self.side == 0 { 4 } else { 8 };
        Stage { lines, width, pitch, along, units: self.units, rectified: self.rectified && operand == 0 }
    }
}

/// How a slab of one operand lies in shared memory: the same way round as in its matrix.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
struct Stage {
    lines: usize,
    width: usize,
    pitch: usize,
    along: bool,
    units: usize,
    rectified: bool,
}

/// Where an operand lies in its buffer. A row may be read to the end of its last vector, which must hold zeros.
#[derive(CubeType, Clone, Copy)]
pub struct Operand {
    pub start: usize,
    pub stride: usize,
    /// The rows or the columns of the product that it gives.
    pub count: usize,
    /// The first of them in this tile.
    pub first: usize,
}

/// Reads this unit's part of the slab from term `from`, padded with zeros.
#[cube]
fn fetch<N: Size>(
    matrix: &[Vector<f32, N>],
    operand: &Operand,
    from: usize,
    terms: usize,
    held: &mut Array<Vector<f32, N>>,
    #[comptime] stage: Stage,
) {
    let size = N::value();
    #[unroll]
    for turn in 0..comptime![stage.lines * stage.width / stage.units / size] {
        let place = (comptime![turn * stage.units] + UNIT_POS as usize) * size;
        let (line, within) = (place / stage.width, place % stage.width);
        let mut value = Vector::<f32, N>::new(0f32);
        if stage.along {
            let (row, column) = (operand.first + line, from + within);
            if row < operand.count && column < terms {
                value = matrix[(operand.start + row * operand.stride + column) / size];
            }
        } else {
            let (row, column) = (from + line, operand.first + within);
            if row < terms && column < operand.count {
                value = matrix[(operand.start + row * operand.stride + column) / size];
            }
        }
        held[turn] = value;
    }
}

#[cube]
fn put<S: Float, N: Size>(held: &Array<Vector<f32, N>>, staged: &mut [Vector<S, N>], #[comptime] stage: Stage) {
    let size = N::value();
    #[unroll]
    for turn in 0..comptime![stage.lines * stage.width / stage.units / size] {
        let place = (comptime![turn * stage.units] + UNIT_POS as usize) * size;
        let mut value = held[turn];
        if stage.rectified {
            value = max(value, Vector::new(0f32));
        }
        staged[(place / stage.width * stage.pitch + place % stage.width) / size] = Vector::cast_from(value);
    }
}

/// The `index`th row or column of unit `own`, of `units` that share them. Neighbours read different memory banks.
#[cube]
fn spread(own: usize, #[comptime] index: usize, #[comptime] units: usize, #[comptime] run: usize) -> usize {
    (own + comptime![index / run * units]) * run + comptime![index % run]
}

/// One vector's worth of terms from `term`, for each of a unit's `count` rows or columns.
#[cube]
fn gather<S: Float, N: Size>(
    staged: &[Vector<S, N>],
    own: usize,
    term: usize,
    #[comptime] count: usize,
    #[comptime] units: usize,
    #[comptime] stage: Stage,
) -> Array<f32> {
    let size = N::value();
    let mut values = Array::<f32>::new(comptime![count * size]);
    #[unroll]
    for index in 0..count {
        let place = if stage.along {
            spread(own, index, units, 1usize) * stage.pitch + term
        } else {
            (term + comptime![index % size]) * stage.pitch + spread(own, comptime![index / size * size], units, size)
        };
        let vector = staged[place / size];
        #[unroll]
        for lane in 0..size {
            let slot = comptime![if stage.along {
                index * size + lane
            } else {
                (index / size * size + lane) * size + index % size
            }];
            values[slot] = f32::cast_from(vector.extract(lane));
        }
    }
    values
}

#[cube]
fn add_in_f32<S: Float, N: Size>(
    left: &[Vector<S, N>],
    right: &[Vector<S, N>],
    sums: &mut Array<f32>,
    #[comptime] tile: Tile,
) {
    let (size, unit) = (N::value(), UNIT_POS as usize);
    let (rows, columns) = (comptime![tile.share()[0]], comptime![tile.share()[1]]);
    for term in range_stepped(0usize, tile.depth, size) {
        let a = gather(left, unit / ABREAST, term, rows, comptime![tile.units / ABREAST], comptime![tile.stage(0)]);
        let b = gather(right, unit % ABREAST, term, columns, ABREAST, comptime![tile.stage(1)]);
        #[unroll]
        for lane in 0..size {
            #[unroll]
            for index in 0..comptime![rows * columns] {
                sums[index] +=
                    a[comptime![index / columns * size + lane]] * b[comptime![index % columns * size + lane]];
            }
        }
    }
}

#[cube]
fn square<S: Float, N: Size>(
    staged: &[Vector<S, N>],
    first: usize,
    #[comptime] term: usize,
    #[comptime] operand: usize,
    #[comptime] tile: Tile,
) -> cmma::Matrix<S> {
    let stage = comptime![tile.stage(operand)];
    let start = if stage.along { first * stage.pitch + term } else { first + comptime![term * stage.pitch] };
    let ident = comptime![[cmma::MatrixIdent::A, cmma::MatrixIdent::B][operand]];
    let layout = comptime![if stage.along == (operand == 0) {
        cmma::MatrixLayout::RowMajor
    } else {
        cmma::MatrixLayout::ColMajor
    }];
    let mut square = cmma::Matrix::<S>::from_value(ident, tile.side, tile.side, tile.side, layout, S::cast_from(0f32));
    cmma::load(&mut square, &staged[start / N::value()..staged.len()], comptime![stage.pitch as u32]);
    square
}

#[cube]
fn add_in_bf16<S: Float, N: Size>(
    left: &[Vector<S, N>],
    right: &[Vector<S, N>],
    squares: &Sequence<cmma::Matrix<f32>>,
    #[comptime] tile: Tile,
) {
    let (rows, columns, plane) =
        (comptime![tile.share()[0]], comptime![tile.share()[1]], UNIT_POS as usize / tile.plane);
    #[unroll]
    for step in 0..comptime![tile.depth / tile.side] {
        let term = comptime![step * tile.side];
        let mut lefts = Sequence::<cmma::Matrix<S>>::new();
        #[unroll]
        for row in 0..rows {
            lefts.push(square(left, (plane / 2 * rows + row) * tile.side, term, 0usize, tile));
        }
        #[unroll]
        for column in 0..columns {
            let b = square(right, (plane % 2 * columns + column) * tile.side, term, 1usize, tile);
            #[unroll]
            for row in 0..rows {
                let sum = &squares[comptime![row * columns + column]];
                cmma::execute(&lefts[row], &b, sum, sum);
            }
        }
    }
}

/// Hands out each plane's squares to its units.
#[cube]
fn unpack(squares: &Sequence<cmma::Matrix<f32>>, sums: &mut Array<f32>, #[comptime] tile: Tile) {
    let area = comptime![tile.side * tile.side];
    let mut values = Shared::<[f32]>::new_aligned_slice(comptime![tile.units / tile.plane * area], 32usize);
    let (start, lane) = (UNIT_POS as usize / tile.plane * area, UNIT_POS as usize % tile.plane);
    #[unroll]
    for index in 0..squares.len() {
        cmma::store(
            &mut values[start..start + area],
            &squares[index],
            comptime![tile.side as u32],
            cmma::MatrixLayout::RowMajor,
        );
        sync_cube();
        #[unroll]
        for turn in 0..comptime![area / tile.plane] {
            sums[comptime![index * area / tile.plane + turn]] = values[start + comptime![turn * tile.plane] + lane];
        }
        sync_cube();
    }
}

/// This unit's sums of `terms` products each. [`place`] says where each belongs.
#[cube]
pub fn multiply<S: Float, N: Size>(
    left: &[Vector<f32, N>],
    a: &Operand,
    right: &[Vector<f32, N>],
    b: &Operand,
    terms: usize,
    #[comptime] tile: Tile,
) -> Array<f32> {
    let (size, stage_a, stage_b) = (N::value(), comptime![tile.stage(0)], comptime![tile.stage(1)]);
    let mut staged_a =
        Shared::<[Vector<S, N>]>::new_aligned_slice(comptime![stage_a.lines * stage_a.pitch / size], 32usize);
    let mut staged_b =
        Shared::<[Vector<S, N>]>::new_aligned_slice(comptime![stage_b.lines * stage_b.pitch / size], 32usize);
    let mut held_a = Array::<Vector<f32, N>>::new(comptime![tile.rows * tile.depth / tile.units / size]);
    let mut held_b = Array::<Vector<f32, N>>::new(comptime![tile.columns * tile.depth / tile.units / size]);
    let mut sums = Array::<f32>::new(comptime![tile.each()]);
    #[unroll]
    for index in 0..comptime![tile.each()] {
        sums[index] = 0f32;
    }
    let mut squares = Sequence::<cmma::Matrix<f32>>::new();
    #[unroll]
    for _ in 0..comptime![if tile.side == 0 { 0 } else { tile.share()[0] * tile.share()[1] }] {
        let (ident, layout) = (cmma::MatrixIdent::Accumulator, cmma::MatrixLayout::Undefined);
        squares.push(cmma::Matrix::<f32>::from_value(ident, tile.side, tile.side, tile.side, layout, 0f32));
    }

    fetch(left, a, 0usize, terms, &mut held_a, stage_a);
    fetch(right, b, 0usize, terms, &mut held_b, stage_b);
    for from in range_stepped(0usize, terms, tile.depth) {
        put(&held_a, &mut staged_a, stage_a);
        put(&held_b, &mut staged_b, stage_b);
        sync_cube();
        // The next slab is on its way while this one is multiplied.
        fetch(left, a, from + tile.depth, terms, &mut held_a, stage_a);
        fetch(right, b, from + tile.depth, terms, &mut held_b, stage_b);
        if comptime![tile.side == 0] {
            add_in_f32(&staged_a, &staged_b, &mut sums, tile);
        } else {
            add_in_bf16(&staged_a, &staged_b, &squares, tile);
        }
        sync_cube();
    }
    if comptime![tile.side > 0] {
        unpack(&squares, &mut sums, tile);
    }
    sums
}

/// The row and the column, within the tile, of this unit's `index`th sum.
#[cube]
pub fn place<N: Size>(#[comptime] index: usize, #[comptime] tile: Tile) -> (usize, usize) {
    let (rows, columns, unit) = (comptime![tile.share()[0]], comptime![tile.share()[1]], UNIT_POS as usize);
    let mut row = 0usize;
    let mut column = 0usize;
    if comptime![tile.side == 0] {
        let size = N::value();
        let runs = comptime![tile.along.map(|along| if along { 1 } else { size })];
        row += spread(unit / ABREAST, comptime![index / columns], comptime![tile.units / ABREAST], comptime![runs[0]]);
        column += spread(unit % ABREAST, comptime![index % columns], ABREAST, comptime![runs[1]]);
    } else {
        let turns = comptime![tile.side * tile.side / tile.plane];
        let (plane, within) = (unit / tile.plane, comptime![index % turns * tile.plane] + unit % tile.plane);
        row += (plane / 2 * rows + comptime![index / turns / columns]) * tile.side + within / tile.side;
        column += (plane % 2 * columns + comptime![index / turns % columns]) * tile.side + within % tile.side;
    }
    (row, column)
}
