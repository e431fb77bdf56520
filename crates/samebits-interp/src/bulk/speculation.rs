//! When the speculative pass, which ignores the NaN rule, is worth trying. The bits are the same either way.

use super::routine::Pass;

/// The most blocks that go straight to the exact pass before speculation is tried again.
const MAX_PAUSE: u32 = 31;

/// After several blocks in a row have needed the exact NaN pass, the engine skips the speculative one.
#[derive(Clone, Copy, Default)]
pub(super) struct Speculation {
    failures_in_a_row: u32,
    pause: u32,
}

impl Speculation {
    /// The passes to try on the next block, until one succeeds.
    pub fn next_passes(&mut self) -> &'static [Pass] {
        if self.pause == 0 {
            return &[Pass::Speculative, Pass::Exact];
        }
        self.pause -= 1;
        &[Pass::Exact]
    }

    pub fn failed(&mut self) {
        self.pause = self.failures_in_a_row;
        self.failures_in_a_row = MAX_PAUSE.min(self.failures_in_a_row + 1);
    }

    pub fn succeeded(&mut self, pass: Pass) {
        if pass == Pass::Speculative {
            self.failures_in_a_row = 0;
        }
    }
}
