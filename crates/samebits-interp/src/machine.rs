//! The simulated machine.

use std::sync::Arc;

use samebits_fpenv::{DenormalMode, FloatRules, FpEnv};
use samebits_graph::Kernel;
use samebits_types::ByteOrder;

use crate::error::require;
use crate::{Error, Math};

/// The greatest vscale, which is a vector of 2,048 bits.
pub const MAX_VSCALE: u32 = 16;

/// Everything about a run that a kernel does not say itself.
#[derive(Clone)]
pub struct Machine {
    pub(crate) byte_order: Option<ByteOrder>,
    pub(crate) host_order: Option<ByteOrder>,
    pub(crate) rules: FloatRules,
    pub(crate) denormal: DenormalMode,
    pub(crate) vscale: u32,
    pub(crate) step_limit: u64,
    pub(crate) memory_limit: usize,
    pub(crate) traces: bool,
    pub(crate) math: Option<Arc<dyn Math>>,
}

impl Default for Machine {
    fn default() -> Self {
        Self {
            byte_order: None,
            host_order: None,
            rules: FloatRules::PORTABLE,
            denormal: DenormalMode::IEEE,
            vscale: 1,
            step_limit: Self::DEFAULT_STEP_LIMIT,
            memory_limit: Self::DEFAULT_MEMORY_LIMIT,
            traces: false,
            #[cfg(feature = "core-math")]
            math: Some(Arc::new(crate::CorrectlyRounded)),
            #[cfg(not(feature = "core-math"))]
            math: None,
        }
    }
}

impl Machine {
    /// The steps that one call may take unless [`with_step_limit`](Self::with_step_limit) says.
    pub const DEFAULT_STEP_LIMIT: u64 = 1 << 28;
    /// The bytes that one call may use unless [`with_memory_limit`](Self::with_memory_limit) says.
    pub const DEFAULT_MEMORY_LIMIT: usize = 1 << 30;

    /// Sets the byte order. By default it is the kernel's, and little for a portable one.
    #[must_use]
    pub fn with_byte_order(self, order: ByteOrder) -> Self {
        Self { byte_order: Some(order), ..self }
    }

    /// Sets the order of portable `host` accesses. By default each has the order that it states.
    #[must_use]
    pub fn with_host_order(self, order: Option<ByteOrder>) -> Self {
        Self { host_order: order, ..self }
    }

    /// Models some hardware's tininess and NaNs. The default is [`FloatRules::PORTABLE`].
    #[must_use]
    pub fn with_rules(self, rules: FloatRules) -> Self {
        Self { rules, ..self }
    }

    /// Sets what `dynamic` stands for. The default is `ieee,ieee`.
    #[must_use]
    pub fn with_denormal(self, denormal: DenormalMode) -> Self {
        Self { denormal, ..self }
    }

    /// Sets the vector length in units of 128 bits, from 1, the default, to [`MAX_VSCALE`].
    #[must_use]
    pub fn with_vscale(self, vscale: u32) -> Self {
        Self { vscale, ..self }
    }

    /// Limits the work of one call. A step is about one operation on one lane or on 16 elements of an
    /// array, or one iteration.
    #[must_use]
    pub fn with_step_limit(self, steps: u64) -> Self {
        Self { step_limit: steps, ..self }
    }

    /// Limits the bytes of one call's buffers and slots, and separately those of its values and of each array.
    #[must_use]
    pub fn with_memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// Records every access to global memory in [`Outcome::trace`](crate::Outcome::trace).
    #[must_use]
    pub fn with_trace(self, traces: bool) -> Self {
        Self { traces, ..self }
    }

    /// Sets what the math ops give, to model a machine that has instructions for them.
    #[must_use]
    pub fn with_math(self, math: impl Math + 'static) -> Self {
        Self { math: Some(Arc::new(math)), ..self }
    }

    /// The vector length in units of 128 bits.
    pub fn vscale(&self) -> u32 {
        self.vscale
    }

    /// How it detects tininess and chooses NaNs.
    pub fn rules(&self) -> FloatRules {
        self.rules
    }

    /// The float environment in which `kernel` runs here.
    pub fn environment(&self, kernel: &Kernel) -> FpEnv {
        FpEnv::new(kernel.attributes().denormals().resolve(self.denormal), self.rules)
    }

    /// Checks that `kernel` can run here, and gives the byte order that it will see.
    pub(crate) fn admit(&self, kernel: &Kernel) -> Result<ByteOrder, Error> {
        let (name, vscale) = (kernel.name(), self.vscale);
        require!(
            (1..=MAX_VSCALE).contains(&vscale),
            Unsupported,
            "vscale is from 1 to {MAX_VSCALE}, not {vscale}"
        );
        require!(
            !self.denormal.is_dynamic(),
            Unsupported,
            "the run-time denormal mode cannot itself be `dynamic`"
        );
        for (_, node) in kernel.nodes().filter(|(_, node)| node.op().is_math()) {
            let format = node.ty().element().float();
            let is_known = format
                .zip(self.math.as_ref())
                .is_some_and(|(format, math)| crate::math::has(&**math, node.op(), format));
            require!(
                is_known,
                Unsupported,
                "this machine has no `{}` on {}; lower it first",
                node.op(),
                node.ty()
            );
        }
        let needed = kernel.attributes().layout().byte_order();
        let order = self.byte_order.or(needed).unwrap_or(ByteOrder::Little);
        require!(
            needed.is_none_or(|needed| needed == order),
            Unsupported,
            "`{name}` is {}-endian and the machine is {order}-endian; raise it to portable form first",
            order.opposite()
        );
        Ok(order)
    }

    /// Fails if its model of math has, since the results then mean nothing.
    pub(crate) fn check_math(&self) -> Result<(), Error> {
        let failure = self.math.as_ref().and_then(|math| math.failure());
        require!(failure.is_none(), Unsupported, "{}", failure.unwrap_or_default());
        Ok(())
    }

    pub(crate) fn out_of_steps(&self) -> Error {
        Error::over(
            crate::Limit::Steps,
            format!("the call took more than its limit of {} steps", self.step_limit),
        )
    }

    pub(crate) fn check_memory(
        &self,
        what: impl std::fmt::Display,
        bytes: u128,
    ) -> Result<(), Error> {
        let limit = self.memory_limit;
        if bytes > limit as u128 {
            let message = format!("{what} need {bytes} bytes, which is over the limit of {limit}");
            return Err(Error::over(crate::Limit::Memory, message));
        }
        crate::check_room(bytes)
    }
}

impl std::fmt::Debug for Machine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Machine");
        fields.field("byte_order", &self.byte_order).field("host_order", &self.host_order);
        fields.field("rules", &self.rules).field("denormal", &self.denormal);
        if let Some(identity) = self.math.as_ref().and_then(|math| math.identity()) {
            fields.field("math", &identity);
        }
        fields.field("vscale", &self.vscale).finish_non_exhaustive()
    }
}
