//! When a hasty pass is worth trying. The bits are the same either way.

use super::routine::Pass;

/// The most blocks that go straight to the careful pass before haste is tried again.
const MAX_PAUSE: u32 = 31;

/// Where block after block shows a NaN, each hasty pass is wasted, so ever more of them are left out.
#[derive(Clone, Copy, Default)]
pub(super) struct Haste {
    failures_in_a_row: u32,
    pause: u32,
}

impl Haste {
    /// The passes to try on the next block, until one succeeds.
    pub fn next_passes(&mut self) -> &'static [Pass] {
        if self.pause == 0 {
            return &[Pass::Hasty, Pass::Careful];
        }
        self.pause -= 1;
        &[Pass::Careful]
    }

    pub fn failed(&mut self) {
        self.pause = self.failures_in_a_row;
        self.failures_in_a_row = MAX_PAUSE.min(self.failures_in_a_row + 1);
    }

    pub fn succeeded(&mut self, pass: Pass) {
        if pass == Pass::Hasty {
            self.failures_in_a_row = 0;
        }
    }
}
