//! Small numeric functions, whose LLVM IR `diff` must be able to check.
#![crate_type = "lib"]

#[no_mangle]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut s = 0.0;
    for i in 0..a.len() {
        s += a[i] * b[i];
    }
    s
}

#[no_mangle]
pub fn sum(a: &[f64]) -> f64 {
    a.iter().sum()
}

#[no_mangle]
pub fn scale(a: &mut [f32], k: f32) {
    for x in a.iter_mut() {
        *x *= k;
    }
}

#[no_mangle]
pub fn axpy(y: &mut [f32], x: &[f32], k: f32) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += k * x;
    }
}

#[no_mangle]
pub fn horner(c: &[f64; 4], x: f64) -> f64 {
    c.iter().rev().fold(0.0, |s, c| s * x + c)
}

#[no_mangle]
pub fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

#[no_mangle]
pub fn powi(x: f64, n: u32) -> f64 {
    let (mut r, mut b, mut n) = (1.0, x, n);
    while n > 0 {
        if n & 1 == 1 {
            r *= b;
        }
        b *= b;
        n >>= 1;
    }
    r
}

#[no_mangle]
pub fn norm(v: &[f64; 3]) -> f64 {
    (v[0].powi(2) + v[1].powi(2) + v[2].powi(2)).sqrt()
}

#[no_mangle]
pub fn maxabs(a: &[f32]) -> f32 {
    a.iter().map(|x| x.abs()).fold(0.0, f32::max)
}

#[no_mangle]
pub fn newton(a: f32) -> f32 {
    let mut x = a;
    for _ in 0..5 {
        x = 0.5 * (x + a / x);
    }
    x.clamp(0.0, 1e10)
}
