//! Bodies that attract each other in a plane. The motion is chaotic, so one wrong bit would change the whole state.

use glam::DVec2;
use samebits_libm::{atan2, hypot, sin, sum};

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

const BODIES: usize = 37;
const STEPS: u32 = 500;
const STEP: f64 = 0.01;

/// The hash of every position and velocity at the end.
#[unsafe(no_mangle)]
pub extern "C" fn simulate() -> u64 {
    let masses: [f64; BODIES] = std::array::from_fn(|i| (1.5 + sin(i as f64)) / BODIES as f64);
    let mut positions: [DVec2; BODIES] =
        std::array::from_fn(|i| DVec2::from_angle(2.4 * i as f64) * (0.2 + 0.03 * i as f64));
    let mut velocities = positions.map(|it| it.perp().normalize() * 0.7);
    for _ in 0..STEPS {
        let (xs, ys) = (positions.map(|it| it.x), positions.map(|it| it.y));
        for (position, velocity) in positions.iter_mut().zip(&mut velocities) {
            let (mut pulls_x, mut pulls_y) = ([0.0; BODIES], [0.0; BODIES]);
            let DVec2 { x, y } = *position;
            kernels::slices::pull(&xs, &ys, &masses, x, y, &mut pulls_x, &mut pulls_y);
            // A spiral wave pushes each body in and out.
            let wave = 0.1 * sin(2.0 * atan2(y, x) - hypot(x, y));
            *velocity += (DVec2::new(sum(&pulls_x), sum(&pulls_y)) + *position * wave) * STEP;
            *position += *velocity * STEP;
        }
    }
    let numbers = positions.iter().chain(&velocities).flat_map(DVec2::to_array);
    // FNV-1a
    let bytes = numbers.flat_map(f64::to_le_bytes);
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
