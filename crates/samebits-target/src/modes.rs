//! Choosing the denormal mode that a machine is put in.

use samebits_fpenv::{DenormalMode, DenormalModes};
use samebits_graph::{Kernel, Op};
use samebits_types::ScalarFloatMode;

use crate::{Error, Target};

impl Target {
    /// Checks that `dynamic` can stand for `mode` on this machine.
    pub fn check_run_time_mode(&self, mode: DenormalMode) -> Result<(), Error> {
        if self.denormal_modes().is_none_or(|modes| modes.contains(&mode)) {
            Ok(())
        } else {
            Err(Error::NoSuchMode(self.name().into(), mode))
        }
    }

    /// What `modes` are on this machine. If it has only one, `dynamic` is that.
    pub fn resolve(&self, modes: DenormalModes) -> DenormalModes {
        match self.denormal_modes() {
            Some(&[only]) => modes.resolve(only),
            _ => modes,
        }
    }

    /// The modes in which the machine runs `kernel`. Software makes up for any difference.
    pub(crate) fn hardware_modes(&self, kernel: &Kernel, prefers_software: bool) -> DenormalModes {
        let wanted = kernel.attributes().denormals();
        let formats = arithmetic_formats(kernel);
        let has = |mode| self.check_run_time_mode(mode).is_ok();
        let is_dynamic = formats.iter().any(|&format| wanted.of(format).is_dynamic());
        // A run-time mode is found by asking the machine, so then no format can be left out.
        let counts = |format: &&ScalarFloatMode| is_dynamic || self.ops(**format).has(Op::Add);
        let mut modes = formats.iter().filter(counts).map(|&format| wanted.of(format));
        let first = modes.next().unwrap_or(if formats.is_empty() {
            wanted.general()
        } else {
            DenormalMode::IEEE
        });
        let is_native = modes.all(|mode| mode == first)
            && self
                .denormal_modes()
                .unwrap_or_default()
                .iter()
                .all(|&chosen| has(first.resolve(chosen)));
        let can_be_asked = |&format: &ScalarFloatMode| {
            !wanted.of(format).is_dynamic() || self.ops(format).has(Op::Mul)
        };
        match self.denormal_modes() {
            None if !prefers_software && formats.iter().all(can_be_asked) => wanted,
            Some(_) if is_native && !prefers_software => first.into(),
            _ if is_dynamic => DenormalMode::DYNAMIC.into(),
            Some(&[first, ..]) if !has(DenormalMode::IEEE) => first.into(),
            _ => DenormalMode::IEEE.into(),
        }
    }
}

fn arithmetic_formats(kernel: &Kernel) -> Vec<ScalarFloatMode> {
    let mut is_used = [false; ScalarFloatMode::ALL.len()];
    for node in kernel.node_kinds().filter(|node| node.is_float_arithmetic()) {
        [node.operand_element(), node.ty().element()]
            .iter()
            .filter_map(|element| element.float())
            .for_each(|format| is_used[format.index()] = true);
    }
    ScalarFloatMode::ALL.iter().copied().filter(|format| is_used[format.index()]).collect()
}
