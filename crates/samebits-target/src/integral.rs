//! Lowering the subroutines that have only integers.
//!
//! The slow paths of the math functions are such, and are most of a lowered kernel. They are the same for nearly every
//! machine, so each is lowered once in a process.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use samebits_fpenv::DenormalMode;
use samebits_graph::{Kernel, Op, OpSet, Subroutine};
use samebits_legalize::legalize;
use samebits_opt::Optimizer;
use samebits_types::ScalarMode;

use crate::{Error, Target};

/// Room for every math function in every format, a few times over.
const MOST_REMEMBERED: usize = 1024;

/// A subroutine, its name, which `==` leaves out, and the ops on each integer type.
type Key = (Subroutine, String, Vec<OpSet>);
type Lowered = Arc<OnceLock<Result<Subroutine, Error>>>;

/// `kernel`, with each such subroutine at any depth optimised, and in the ops of `target`.
pub(crate) fn lower(kernel: Kernel, target: &Target) -> Result<Kernel, Error> {
    kernel.replace_subroutines(|callee| match callee.is_integral() {
        true => remembered(callee, target),
        false if callee.node_kinds().any(|node| node.op() == Op::Call) => {
            Ok(Subroutine::new(lower(callee.kernel().clone(), target)?)?)
        }
        false => Ok(callee.clone()),
    })
}

fn remembered(callee: &Subroutine, target: &Target) -> Result<Subroutine, Error> {
    static KNOWN: LazyLock<Mutex<HashMap<Key, Lowered>>> = LazyLock::new(Mutex::default);
    // Machines differ in ops that such a subroutine does not use, and that must not set them apart.
    let used = OpSet::from_iter(callee.node_kinds().map(|node| node.op().into()));
    let optional =
        OpSet::of(&[Op::Bswap, Op::Fma, Op::Sqrt, Op::Floor, Op::Ceil, Op::Trunc, Op::Rint]);
    let ops = |element: ScalarMode| target.ops(element) - (optional - used);
    let key = ScalarMode::data_types().filter(|it| it.float().is_none()).map(ops).collect();
    let lowered = {
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() >= MOST_REMEMBERED {
            known.clear();
        }
        Arc::clone(known.entry((callee.clone(), callee.name().into(), key)).or_default())
    };
    let lower = || {
        let is_legal =
            |node: &samebits_graph::Node| samebits_legalize::lacking_type(node, ops).is_none();
        let optimised = Optimizer::default().run(callee.kernel())?;
        let is_done = optimised.node_kinds().all(is_legal);
        Ok(Subroutine::new(if is_done {
            optimised
        } else {
            legalize(&optimised, ops, DenormalMode::IEEE)?
        })?)
    };
    lowered.get_or_init(lower).clone()
}
