//! Functions whose IR is read, and that the test also calls as they are.

#[cfg_attr(not(test), unsafe(no_mangle))]
pub fn rust_blend(x: f32, y: f32) -> f32 {
    if x > y { (x * 0.1).floor() % y } else { x.mul_add(y, 2.0).abs().sqrt() }
}

#[cfg_attr(not(test), unsafe(no_mangle))]
pub fn rust_saturate(x: f32, y: f32) -> f32 {
    f32::from(x as i16) + f32::from(y as u8) + (x as i64) as f32 + y.round_ties_even()
}

#[cfg_attr(not(test), unsafe(no_mangle))]
pub fn rust_classify(x: f32, y: f32) -> f32 {
    match x.classify() {
        std::num::FpCategory::Subnormal => 1.0,
        std::num::FpCategory::Normal if x.total_cmp(&y).is_lt() => y.signum(),
        std::num::FpCategory::Infinite => y.round(),
        _ => f32::from_bits(x.to_bits().rotate_left(9).swap_bytes()),
    }
}

#[cfg_attr(not(test), unsafe(no_mangle))]
pub fn rust_checked(x: f32, y: f32) -> f32 {
    let (a, b) = (x.to_bits() as i32, y.to_bits() as i32);
    let product = (a >> 12).checked_mul(b >> 19).unwrap_or(a.cmp(&b) as i32);
    (product.saturating_sub(b) ^ a.leading_zeros() as i32).max(b.wrapping_abs()) as f32
}
