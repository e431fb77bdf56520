//! Choosing the settings that two functions are compared in.

use crate::layout::{Layout, added_noalias};
use crate::setting::{Callee, Calls, MINUS_ONE, Owner, Setting, Survey};
use crate::{Function, MAX_OPEN_ROUNDS, ParseError, Role};

/// They pass the usual factors of unrolling and vectorising, each with and without a remainder. Time may run out after the first.
const FIRST_COUNTS: [u64; 5] = [1, 2, 0, 9, LONG_COUNT];
const LATER_COUNTS: [u64; 7] = [3, 4, 5, 7, 8, 16, 17];
const LONG_COUNT: u64 = 33;
/// How many of the functions' own constants are passed too, and the greatest that is.
const MAX_LIMITS: usize = 3;
const MAX_LIMIT: u64 = 1024;
/// The rounds of a loop whose counts are free. Each access in it may then be at any element.
const FEW_ROUNDS: u32 = 4;
const SOME_ROUNDS: u32 = 16;

/// The most pairs of buffers that are made to overlap.
const MAX_OVERLAPS: usize = 6;

/// The bytes of a first range. It is a whole number of most elements.
const RANGE_BYTES: u64 = 48;
/// The end of a range is looked for among this many parameters.
const RANGE_PARAMETERS: usize = 5;

/// Which function cannot be read, and why.
pub type Refusal = (Role, ParseError);

/// A setting that is still to be surveyed.
#[derive(Clone)]
struct Sketch {
    counts: Vec<(usize, u64)>,
    rounds: u32,
    range: Option<(usize, u64)>,
    layout: Layout,
}

/// The pairs of kernels that stand for two functions, smallest first. Each is read when it is asked for.
pub struct Settings<'f> {
    functions: [&'f Function; 2],
    first: Option<[Function; 2]>,
    sketches: std::vec::IntoIter<Sketch>,
    added_noalias: Option<String>,
}

/// Puts an original and its replacement in the same settings, where each has a [kernel](Function::kernel).
///
/// In the first setting every integer is free, and loops are followed for some rounds. Each later one fixes the counts.
pub fn settings<'f>(
    original: &'f Function,
    replacement: &'f Function,
) -> Result<Settings<'f>, Refusal> {
    let functions = [original, replacement];
    let plain =
        Sketch { counts: Vec::new(), rounds: FEW_ROUNDS, range: None, layout: Layout::Apart };
    let apart = surveys(functions, &plain);
    let range = range_of(original, apart.as_ref().ok().map(|[a, _]| a));
    let free = |rounds| Sketch {
        rounds,
        range: range.map(|(end, _)| (end, RANGE_BYTES)),
        ..plain.clone()
    };
    let [a, b] = if range.is_some() { surveys(functions, &free(FEW_ROUNDS)) } else { apart }?;
    let has_counts = range.is_some() || !a.counts.is_empty() || !b.counts.is_empty();
    let mut counts = [&a.counts[..], &b.counts].concat();
    counts.sort_unstable();
    counts.dedup();
    let rounds = match () {
        () if a.buffers.is_empty() => &[MAX_OPEN_ROUNDS, SOME_ROUNDS, FEW_ROUNDS][..],
        () if counts.is_empty() => &[SOME_ROUNDS, FEW_ROUNDS],
        () => &[FEW_ROUNDS],
    };
    let mut first = Ok(None);
    for &rounds in rounds {
        first = pair(functions, &free(rounds));
        if first.is_ok() {
            break;
        }
    }

    let greatest = |&count: &usize| a.parameters[count].map_or(0, |data| data.mask() >> 1);
    let fixed = |value: &dyn Fn(usize) -> u64, layout| {
        let values = counts.iter().enumerate().map(|(at, it)| (*it, value(at).min(greatest(it))));
        let counts = Vec::from_iter(values);
        let longest = counts.iter().map(|count| count.1 as u32).max().unwrap_or(0);
        let range = range.map(|(end, size)| (end, value(0) * size));
        Sketch { counts, rounds: SOME_ROUNDS.max(longest.max(value(0) as u32) + 2), range, layout }
    };
    let of_count = |count: u64| {
        // Several counts may be the sides of a matrix, a stride, or the ends of a range.
        let is_mixed = counts.len() > 1 && matches!(count, 2 | 5 | 9 | LONG_COUNT..);
        let other = if count < 9 { count + 1 } else { 1 + u64::from(count == 9) };
        let alone = |long| fixed(&|at| if at == long { count } else { other }, Layout::Apart);
        let mixed = (0..counts.len().min(4)).filter(|_| is_mixed).map(alone);
        // All of them long would take the time of the others.
        let equal = (has_counts && !(is_mixed && count == LONG_COUNT))
            .then(|| fixed(&|_| count, Layout::Apart));
        Vec::from_iter(mixed.chain(equal))
    };
    let laid_out = |count: u64, layouts: Vec<Layout>| {
        Vec::from_iter(
            layouts.into_iter().filter(|_| range.is_none()).map(|it| fixed(&|_| count, it)),
        )
    };
    let mut limits = [&a.limits[..], &b.limits].concat();
    limits.retain(|limit| (LONG_COUNT..=MAX_LIMIT).contains(&(limit + 1)));
    limits.sort_unstable();
    limits.dedup();
    let beyond = limits.iter().rev().take(MAX_LIMITS).rev().map(|limit| limit + 2);

    let mut sketches = Vec::from_iter(FIRST_COUNTS.into_iter().flat_map(of_count));
    sketches
        .extend(a.callees.iter().any(|it| it.1.most > 0).then(|| fixed(&|_| 2, Layout::Written)));
    sketches.extend(laid_out(2, Layout::overlaps(&a, MAX_OVERLAPS)));
    sketches.extend(laid_out(0, vec![Layout::Null]));
    sketches.extend(laid_out(3, Layout::others(&a)));
    sketches.extend(LATER_COUNTS.into_iter().flat_map(of_count));
    sketches.extend(laid_out(17, Layout::overlaps(&a, has_counts.into())));
    // An index shows in which way it is extended.
    let negative = Sketch {
        counts: counts.iter().map(|&it| (it, MINUS_ONE)).collect(),
        ..fixed(&|_| 0, Layout::Apart)
    };
    sketches.extend((!counts.is_empty()).then_some(negative));
    sketches.extend((counts.len() > 1).then(|| fixed(&|_| LONG_COUNT, Layout::Apart)));
    sketches.extend(beyond.flat_map(of_count));
    let added_noalias = added_noalias(&a, &b);
    let mut all =
        Settings { functions, first: None, sketches: sketches.into_iter(), added_noalias };
    // With a count fixed, an access or a length may be known that is not otherwise.
    all.first = first.or_else(|refusal| all.next().map(Some).ok_or(refusal))?;
    Ok(all)
}

/// The pointer parameter that ends a range from the one before it, and the size of an element. It is one that is never
/// accessed itself, but makes the accesses of that other go further.
fn range_of(function: &Function, apart: Option<&Survey>) -> Option<(usize, u64)> {
    let buffer = |survey: &Survey, number| {
        survey.buffers.iter().find(|it| it.owner == Owner::Parameter(number)).cloned()
    };
    (1..RANGE_PARAMETERS).find_map(|end| {
        let before = match apart {
            Some(apart) => {
                buffer(apart, end).filter(|it| it.size == 0).and(buffer(apart, end - 1))?.size
            }
            None => 0,
        };
        let setting =
            Setting { rounds: FEW_ROUNDS, range: Some((end, RANGE_BYTES)), ..Setting::default() };
        let start = buffer(&function.survey(&setting).ok()?, end - 1)?;
        (start.size > before).then(|| (end, start.element_size()))
    })
}

impl Settings<'_> {
    /// A parameter that only the replacement says is `noalias`, although it may overlap another that matters.
    pub fn added_noalias(&self) -> Option<&str> {
        self.added_noalias.as_deref()
    }

    /// At most this many are left.
    pub fn remaining(&self) -> usize {
        self.sketches.len() + usize::from(self.first.is_some())
    }
}

/// It passes over a setting that is too large for either function.
impl Iterator for Settings<'_> {
    type Item = [Function; 2];

    fn next(&mut self) -> Option<Self::Item> {
        let functions = self.functions;
        self.first.take().or_else(|| self.sketches.find_map(|it| pair(functions, &it).ok()?))
    }
}

fn both<T>(
    [a, b]: [&Function; 2],
    setting: Setting,
    read: impl Fn(&Function, Setting) -> Result<T, ParseError>,
) -> Result<[T; 2], Refusal> {
    // A replacement that goes on where the original has ended is followed until it leaves a buffer.
    let rounds =
        if setting.rounds < SOME_ROUNDS { 2 * setting.rounds + 2 } else { setting.rounds + 1 };
    let longer = Setting { rounds, ..setting.clone() };
    Ok([
        read(a, setting).map_err(|it| (Role::Original, it))?,
        read(b, longer).map_err(|it| (Role::Replacement, it))?,
    ])
}

fn surveys(functions: [&Function; 2], sketch: &Sketch) -> Result<[Survey; 2], Refusal> {
    let setting = Setting {
        counts: sketch.counts.clone(),
        rounds: sketch.rounds,
        range: sketch.range,
        ..Setting::default()
    };
    let [a, b] = both(functions, setting, |function, setting| function.survey(&setting))?;
    match a.parameters == b.parameters {
        true => Ok([a, b]),
        false => Err((
            Role::Replacement,
            functions[1].refusal("its parameters are not those of the original"),
        )),
    }
}

/// It is `None` if the functions have no pointers for the layout.
fn pair(functions: [&Function; 2], sketch: &Sketch) -> Result<Option<[Function; 2]>, Refusal> {
    let [a, b] = surveys(functions, sketch)?;
    let (callees, mut buffers) = (callees(&a, &b), a.buffers);
    for other in b.buffers {
        // Only the original says what a caller must pass.
        match buffers.iter_mut().find(|own| own.owner == other.owner) {
            Some(own) => own.is_written |= other.is_written,
            None => buffers.push(other),
        }
    }
    if !sketch.layout.apply(&mut buffers) {
        return Ok(None);
    }
    let setting = Setting {
        counts: sketch.counts.clone(),
        rounds: sketch.rounds,
        range: sketch.range,
        is_complete: sketch.counts.is_empty()
            && buffers.is_empty()
            && !a.is_partial
            && !b.is_partial,
        callees_write: matches!(sketch.layout, Layout::Written | Layout::Inside(..))
            && callees.iter().any(|it| it.1.most > 0),
        buffers,
        callees,
    };
    both(functions, setting, Function::in_setting).map(Some)
}

/// The callees of either side, with room for the calls of each if either takes them for events.
fn callees(a: &Survey, b: &Survey) -> Vec<(Callee, Calls)> {
    let mut all = a.callees.clone();
    for (callee, calls, count) in &b.callees {
        match all.iter_mut().find(|own| own.0 == *callee) {
            Some(own) => {
                (own.1, own.2) =
                    (own.1.joined(*calls, own.1.most.max(calls.most)), own.2.max(*count))
            }
            None => all.push((callee.clone(), *calls, *count)),
        }
    }
    all.into_iter()
        .map(|(callee, calls, count)| (callee, Calls { most: calls.most * count, ..calls }))
        .collect()
}
