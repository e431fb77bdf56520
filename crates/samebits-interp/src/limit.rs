//! The limits that a call can reach.

use samebits_graph::{Effect, Loop, Step};

use crate::Error;
use crate::error::require;

/// A call holds a buffer twice, and its text in hex is twice as long again. A slot has three bytes
/// of bookkeeping for each of its own.
const COPIES: u128 = 4;

/// Less than this is not worth asking the system about.
const SMALL: u128 = 1 << 24;

/// Fails if the system has too little memory for a call on `bytes` of data. Without this check, the
/// process would abort or be killed once it came to use the memory.
pub fn check_room(bytes: u128) -> Result<(), Error> {
    let needed = bytes.saturating_mul(COPIES);
    // Reserved memory is not touched, so asking costs nothing.
    let can_reserve = |size| {
        let mut probe = Vec::<u8>::new();
        std::hint::black_box(&mut probe).try_reserve_exact(size).is_ok()
    };
    require!(
        bytes < SMALL || usize::try_from(needed).is_ok_and(can_reserve),
        Limit,
        "a call on {bytes} bytes needs {needed} bytes of memory, which is more than this machine has"
    );
    Ok(())
}

/// Whether `trips` runs of a loop's `body` must take more than `left` steps, with nothing that could
/// end the call sooner. Such a call fails at once, rather than after it has taken them all.
pub(crate) fn must_run_out(l: &Loop, body: &[Step<'_>], trips: u128, left: u64) -> bool {
    let is_over = |steps: usize| trips * (1 + l.carried.len() + steps) as u128 > left.into();
    let may_end_call =
        |effect: &Effect| !matches!(effect, Effect::Anchor(_) | Effect::For(_) | Effect::If(_));
    // The first test takes constant time, and nearly every loop stops there.
    is_over(body.len())
        && !l.body.walk().any(|statement| may_end_call(statement.effect()))
        && is_over(body.iter().filter(|step| matches!(step, Step::Node(_))).count())
}
