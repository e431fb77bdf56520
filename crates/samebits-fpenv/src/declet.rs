//! Densely packed decimal: three digits in ten bits.
//!
//! A digit below 8 has three bits, and an 8 or 9 has only its last. Bit 3 of a declet tells whether
//! any digit is large, bits 2 and 1 which one, and if those are both set, bits 6 and 5 which ones.

/// The number below 1000 that a declet stands for. All 1,024 of them stand for one.
fn decode(declet: u16) -> u16 {
    let [first, second, third] = [8, 5, 1].map(|shift| declet >> shift & 3);
    const LARGE: u16 = 4;
    let tops = match (declet >> 3 & 1, third, second) {
        (0, ..) => [first, second, third],
        (_, 0, _) => [first, second, LARGE],
        (_, 1, _) => [first, LARGE, second],
        (_, 2, _) => [LARGE, second, first],
        (_, _, 0) => [LARGE, LARGE, first],
        (_, _, 1) => [LARGE, first, LARGE],
        (_, _, 2) => [first, LARGE, LARGE],
        _ => [LARGE; 3],
    };
    tops.into_iter()
        .zip([7, 4, 0])
        .fold(0, |number, (top, last)| number * 10 + top * 2 + (declet >> last & 1))
}

/// The canonical declet of a number. Where several decode to it, that is the least.
fn encode(number: u16) -> u16 {
    static DECLETS: std::sync::LazyLock<[u16; 1000]> = std::sync::LazyLock::new(|| {
        let mut declets = [0; 1000];
        (0..1024).rev().for_each(|declet| declets[usize::from(decode(declet))] = declet);
        declets
    });
    DECLETS[usize::from(number)]
}

/// The number that the low `count` declets of `bits` stand for.
pub(crate) fn decode_all(bits: u128, count: u32) -> u128 {
    (0..count)
        .rev()
        .fold(0, |number, i| number * 1000 + u128::from(decode((bits >> (10 * i)) as u16 & 0x3ff)))
}

/// The last `3 * count` digits of `number`, as declets.
pub(crate) fn encode_all(number: u128, count: u32) -> u128 {
    (0..count)
        .map(|i| u128::from(encode((number / 1000u128.pow(i) % 1000) as u16)) << (10 * i))
        .sum()
}
