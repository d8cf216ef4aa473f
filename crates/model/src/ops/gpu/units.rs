//! How the shaders that multiply no matrices share out their work.

use cubecl::calculate_cube_count_elemwise;
use cubecl::prelude::*;

/// Units in a cube.
pub const UNITS: usize = 64;
pub const CUBE: CubeDim = CubeDim::new_1d(UNITS as u32);

/// At least `count` units. A shader skips those whose `ABSOLUTE_POS` is past it.
pub fn units(client: &Client, count: usize) -> CubeCount {
    calculate_cube_count_elemwise(client, count, CUBE)
}

/// At least `count` cubes. A shader skips those whose `CUBE_POS` is past it.
pub fn cubes(client: &Client, count: usize) -> CubeCount {
    units(client, count * UNITS)
}

/// How many values a unit moves at once, where rows have these widths.
pub fn vector_size(widths: &[usize]) -> usize {
    if widths.iter().all(|width| width.is_multiple_of(4)) { 4 } else { 1 }
}

/// The sum of every unit's `own`, or the largest.
#[cube]
pub fn over_cube(own: f32, #[comptime] largest: bool) -> f32 {
    let mut parts = Shared::<[f32]>::new_slice(UNITS);
    parts[UNIT_POS as usize] = own;
    sync_cube();
    let mut all = parts[0];
    #[unroll]
    for unit in 1..UNITS {
        if largest {
            all = max(all, parts[unit]);
        } else {
            all += parts[unit];
        }
    }
    sync_cube();
    all
}
