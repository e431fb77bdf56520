//! Every `PolyInt` operation against plain arithmetic at concrete X.

use quickcheck::{Gen, QuickCheck, Testable};
use samebits_types::{Coefficient, Poly, PolyInt, PolyRange};

fn check(property: impl Testable) {
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 1)).tests(1500).quickcheck(property);
}

type Raw = (i8, i8, i8);

/// Small coefficients make equalities and multiples common, and raw ones make overflow common.
fn poly<const N: usize>(raw: Raw, small: bool) -> PolyInt<N, i8> {
    let raw = [raw.0, raw.1, raw.2];
    PolyInt::new(std::array::from_fn(|i| if small { raw[i] % 5 } else { raw[i] }))
}

fn points<const N: usize>() -> Vec<Vec<u64>> {
    let values: Vec<u64> = match N {
        2 => (0..=256).chain([100_000]).collect(),
        _ => (0..10).chain([100_000]).collect(),
    };
    (1..N).fold(vec![vec![]], |points, _| {
        points.iter().flat_map(|p| values.iter().map(|&v| [&p[..], &[v]].concat())).collect()
    })
}

fn at<const N: usize, C: Coefficient>(p: PolyInt<N, C>, x: &[u64]) -> i128 {
    let c = p.coefficients().map(Into::<i128>::into);
    c[0] + c[1..].iter().zip(x).map(|(c, &x)| c * x as i128).sum::<i128>()
}

fn comparisons<const N: usize>(a: Raw, b: Raw, small: bool) {
    let (a, b) = (poly::<N>(a, small), poly::<N>(b, small));
    let values: Vec<_> = points::<N>().iter().map(|x| (at(a, x), at(b, x))).collect();
    let some = |holds: fn(&i128, &i128) -> bool| values.iter().any(|(a, b)| holds(a, b));
    let all = |holds: fn(&i128, &i128) -> bool| values.iter().all(|(a, b)| holds(a, b));
    assert_eq!((a.maybe_lt(b), a.known_lt(b)), (some(i128::lt), all(i128::lt)));
    assert_eq!((a.maybe_le(b), a.known_le(b)), (some(i128::le), all(i128::le)));
    assert_eq!((a.maybe_gt(b), a.known_gt(b)), (some(i128::gt), all(i128::gt)));
    assert_eq!((a.maybe_ge(b), a.known_ge(b)), (some(i128::ge), all(i128::ge)));
    assert_eq!((a.maybe_ne(b), a.known_eq(b)), (some(i128::ne), all(i128::eq)));
    assert_eq!(a.known_ne(b), !a.maybe_eq(b));
    assert!(a.maybe_eq(b) || !some(i128::eq));
    assert!(N == 3 || a.maybe_eq(b) == some(i128::eq));
    assert_eq!(a.ordered(b), all(i128::le) || all(i128::ge));
    assert_eq!(a.ordered_min(b).is_some(), a.ordered(b));
    assert_eq!(a.ordered_max(b).is_some(), a.ordered(b));

    let origin = values[0].0;
    assert_eq!(
        a.min_value().map(i128::from),
        Some(origin).filter(|&o| values.iter().all(|v| v.0 >= o))
    );
    assert_eq!(
        a.max_value().map(i128::from),
        Some(origin).filter(|&o| values.iter().all(|v| v.0 <= o))
    );
    assert_eq!(a.to_constant().is_some(), values.iter().all(|v| v.0 == origin));
    for (x, &(va, vb)) in points::<N>().iter().zip(&values) {
        assert!(at(a.lower_bound(b), x) <= va.min(vb) && at(a.upper_bound(b), x) >= va.max(vb));
        assert!(a.ordered_min(b).is_none_or(|p| at(p, x) == va.min(vb)));
        assert!(a.ordered_max(b).is_none_or(|p| at(p, x) == va.max(vb)));
    }
}

fn arithmetic<const N: usize>(a: Raw, b: Raw, k: i8, small: bool) {
    let (a, b) = (poly::<N>(a, small), poly::<N>(b, small));
    let (ca, cb) = (a.coefficients(), b.coefficients());
    let fits = |f: &dyn Fn(i8, i8) -> Option<i8>| (0..N).all(|i| f(ca[i], cb[i]).is_some());
    assert_eq!(a.checked_add(b).is_some(), fits(&i8::checked_add));
    assert_eq!(a.checked_sub(b).is_some(), fits(&i8::checked_sub));
    assert_eq!(a.checked_neg().is_some(), fits(&|a, _| a.checked_neg()));
    assert_eq!(a.checked_mul(k).is_some(), fits(&|a, _| a.checked_mul(k)));
    assert_eq!(a.checked_shl(2).is_some(), fits(&|a, _| a.checked_mul(4)));
    assert_eq!(a.convert::<u8>().is_some(), ca.iter().all(|&c| c >= 0));
    for x in &points::<N>() {
        let (va, vb) = (at(a, x), at(b, x));
        let gives = |p: Option<PolyInt<N, i8>>, value| p.is_none_or(|p| at(p, x) == value);
        assert!(gives(a.checked_add(b), va + vb) && gives(a.checked_sub(b), va - vb));
        assert!(gives(a.checked_neg(), -va) && gives(a.checked_shl(2), va * 4));
        assert!(gives(a.checked_mul(k), va * k as i128) && gives(a.checked_mul(b), va * vb));
        assert!(a.convert::<u8>().is_none_or(|p| at(p, x) == va));
        assert_eq!(a.eval(x), i8::try_from(va).ok());
    }
}

fn division<const N: usize>(a: Raw, b: Raw, k: i8, small: bool) {
    let (a, b, k) = (poly::<N>(a, small), poly::<N>(b, true), k % 9);
    let points = points::<N>();
    let divides = k != 0 && points.iter().all(|x| at(a, x) % k as i128 == 0);
    assert_eq!(a.is_multiple_of(k), divides);
    if b != 0.into() {
        assert_eq!((b * k).exact_div(b), Some(k.into()));
    }

    let quotients: Vec<_> = points.iter().map(|x| at(a, x).checked_div(at(b, x))).collect();
    let has_one_sign = b.known_gt(0) || b.known_lt(0);
    if small && N < 3 && has_one_sign && a.constant_div_rem(b).is_none() {
        assert!(quotients.iter().any(|q| *q != quotients[0]), "{a} / {b}");
    }
    for (x, quotient) in points.iter().zip(quotients) {
        let (va, vb) = (at(a, x), at(b, x));
        assert!(a.exact_div(k).is_none_or(|q| at(q, x) * k as i128 == va));
        assert!(a.exact_div(b).is_none_or(|q| at(q, x) * vb == va));
        assert!(!a.is_multiple_of(b) || va.checked_rem(vb).unwrap_or(va) == 0);
        if let Some((q, r)) = a.constant_div_rem(b) {
            assert_eq!((Some(q as i128), at(r, x)), (quotient, va % vb));
        }
    }
}

fn alignment<const N: usize>(a: Raw, k: u8, small: bool) {
    let (a, k) = (poly::<N>(a, small), (k % 8 + 1) as i8);
    let (points, wide) = (points::<N>(), k as i128);
    let residue = at(a, &points[0]).rem_euclid(wide);
    let is_constant = points.iter().all(|x| at(a, x).rem_euclid(wide) == residue);
    assert_eq!(a.misalignment(k), is_constant.then_some(residue as i8));
    if small {
        assert_eq!([a.align_up(k).is_some(), a.align_down(k).is_some()], [is_constant; 2]);
    }
    let twos = points.iter().map(|x| at(a, x).trailing_zeros()).min().unwrap();
    assert_eq!(a.known_alignment(), 1u64.checked_shl(twos));
    for x in &points {
        let value = at(a, x);
        let down = value.div_euclid(wide) * wide;
        let up = if down == value { down } else { down + wide };
        assert!(a.align_down(k).is_none_or(|p| at(p, x) == down));
        assert!(a.align_up(k).is_none_or(|p| at(p, x) == up));
        assert!(a.aligned_lower_bound(k).is_none_or(|p| at(p, x) <= down && at(p, x) % wide == 0));
        assert!(a.aligned_upper_bound(k).is_none_or(|p| at(p, x) >= up && at(p, x) % wide == 0));
    }
}

fn ranges<const N: usize>(a: (Raw, Raw), b: (Raw, Raw), small: bool) {
    let range = |(start, size)| PolyRange::new(poly::<N>(start, small), poly::<N>(size, small));
    let (a, b) = (range(a), range(b));
    let (mut overlaps, mut encloses, mut contains) = (vec![], vec![], vec![]);
    for x in &points::<N>() {
        let span = |r: PolyRange<N, i8>| at(r.start(), x)..at(r.start(), x) + at(r.size(), x);
        let (a, b) = (span(a), span(b));
        overlaps.push(a.start.max(b.start) < a.end.min(b.end));
        encloses.push(a.start <= b.start && b.end <= a.end);
        contains.push(a.contains(&b.start));
    }
    assert_eq!(a.known_overlaps(b), !overlaps.contains(&false));
    assert_eq!(a.known_encloses(b), !encloses.contains(&false));
    assert_eq!(a.known_contains(b.start()), !contains.contains(&false));
    assert!(a.maybe_overlaps(b) || !overlaps.contains(&true));
    assert!(a.maybe_contains(b.start()) || !contains.contains(&true));
    if N == 1 {
        assert_eq!((a.maybe_overlaps(b), a.maybe_contains(b.start())), (overlaps[0], contains[0]));
    }
}

macro_rules! at_each_degree {
    ($($test:ident: $property:ident as $signature:ty;)*) => {$(
        #[test]
        fn $test() {
            check($property::<1> as $signature);
            check($property::<2> as $signature);
            check($property::<3> as $signature);
        }
    )*};
}

at_each_degree! {
    comparisons_match_evaluation: comparisons as fn(Raw, Raw, bool);
    arithmetic_matches_evaluation: arithmetic as fn(Raw, Raw, i8, bool);
    division_matches_evaluation: division as fn(Raw, Raw, i8, bool);
    alignment_matches_evaluation: alignment as fn(Raw, u8, bool);
    ranges_match_evaluation: ranges as fn((Raw, Raw), (Raw, Raw), bool);
}

#[test]
fn two_plus_two_x_against_four_is_undecided() {
    let size = Poly::new([2, 2]);
    assert!(size.maybe_le(4) && size.maybe_gt(4) && size.maybe_eq(4));
    assert!(!size.known_le(4) && !size.known_gt(4) && !size.ordered(4));
}

#[test]
fn an_equality_needs_a_nonnegative_integer_solution() {
    assert!(Poly::new([2, 2]).known_ne(5));
    assert!(Poly::new([2, 2]).known_ne(0));
    assert!(PolyInt::<3, i64>::new([1, 4, 6]).known_ne(8));
    assert!(PolyInt::<3, i64>::new([1, 4, 6]).maybe_eq(11));
}

#[test]
fn extreme_coefficients_do_not_wrap() {
    let top = PolyInt::<2, u64>::new([u64::MAX, u64::MAX]);
    assert!(
        top.known_gt(0) && top.checked_mul(u64::MAX).is_none() && top.eval(&[u64::MAX]).is_none()
    );
    assert!(PolyRange::new(top, top).known_contains(top));
    assert_eq!(top.constant_div_rem(PolyInt::new([1, u64::MAX])), None);
    assert_eq!(Poly::from(i64::MIN).exact_div(-1), None);
    assert_eq!(Poly::from(i64::MAX).align_up(2), None);
    assert_eq!(Poly::from(4).align_up(0), None);
}

#[test]
#[should_panic = "overflowed"]
fn an_operator_does_not_wrap() {
    let _ = PolyInt::<2, u8>::new([1, 200]) * 2;
}

#[test]
fn it_is_no_larger_than_its_coefficients() {
    assert_eq!([size_of::<PolyInt<1, u16>>(), size_of::<PolyInt<2, u16>>()], [2, 4]);
}

#[test]
fn it_displays_like_a_formula() {
    assert_eq!(Poly::new([4, 4]).to_string(), "4 + 4X");
    assert_eq!(Poly::from(-3).to_string(), "-3");
    assert_eq!(PolyInt::<3, i8>::new([0, -1, 2]).to_string(), "0 - X1 + 2X2");
}
