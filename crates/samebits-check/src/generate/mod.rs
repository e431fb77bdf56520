//! Seeded kernels and inputs.

mod arrays;
mod builder;
mod floats;
mod idioms;
pub(crate) mod inputs;
mod narrowing;
mod nodes;
mod statements;

use std::num::NonZeroU64;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use samebits_fpenv::{DenormalMode, DenormalModes};
use samebits_graph::{Attributes, Graph, Kernel};
use samebits_target::{Registers, Target};
use samebits_types::{Layout, ScalarFloatMode};

pub use inputs::Inputs;
pub(crate) use inputs::edges;

use crate::batch::Batch;
use builder::Builder;
use narrowing::Narrowing;

bitflags::bitflags! {
    /// What a random kernel may have, beyond scalar arithmetic on every type.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Features: u32 {
        /// Denormal modes, static and dynamic, with overrides.
        const MODES = 1;
        /// `if`, `for` and early returns.
        const CONTROL = 1 << 1;
        /// Portable accesses to two buffers, and private slots.
        const MEMORY = 1 << 2;
        /// Fixed vectors.
        const VECTORS = 1 << 3;
        /// Scalable vectors, and polynomial constants.
        const SCALABLE = 1 << 4;
        /// The math ops.
        const MATH = 1 << 5;
        /// `strict`.
        const STRICT = 1 << 6;
    }
}

/// A seeded source of well-typed kernels. Their loops are short, and their accesses stay inside the
/// buffers that [`Inputs`] makes.
///
/// ```
/// use samebits_check::generate::Generator;
/// use samebits_target::Target;
///
/// let target: Target = "s390x".parse()?;
/// target.check(&Generator::default().narrowed_to(&target).kernel(7))?;
/// # Ok::<(), samebits_target::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Generator {
    features: Features,
    size: u32,
    /// One kernel in this many has arrays.
    arrays: Option<NonZeroU64>,
    /// The machine that has every node.
    target: Option<Target>,
    run_time_modes: Vec<DenormalMode>,
    vscales: &'static [u32],
}

impl Default for Generator {
    fn default() -> Self {
        Self {
            features: Features::all(),
            size: 20,
            arrays: None,
            target: None,
            run_time_modes: DenormalMode::DYNAMIC.concrete().collect(),
            vscales: &[1, 1, 2, 3, 4],
        }
    }
}

impl Generator {
    /// Limits what a kernel may have. Each kernel leaves out some more, so that no feature drowns the
    /// others.
    pub fn with_features(self, features: Features) -> Self {
        Self { features, ..self }
    }

    /// Sets the most operations in a kernel's outermost block. The default is 20.
    pub fn with_size(self, size: u32) -> Self {
        Self { size: size.max(1), ..self }
    }

    /// Gives one kernel in `count` arrays and reductions, unless it is [narrowed](Self::narrowed_to). By default, or with 0,
    /// none has any.
    pub fn with_arrays(self, count: u64) -> Self {
        Self { arrays: NonZeroU64::new(count), ..self }
    }

    /// Keeps to the types, ops, vectors, byte order and denormal modes that `target` has, so that no
    /// kernel needs lowering.
    pub fn narrowed_to(self, target: &Target) -> Self {
        Self { target: Some(target.clone()), ..self.running_on(target) }
    }

    /// Keeps to the run-time modes and vector lengths that `target` has.
    pub(crate) fn running_on(self, target: &Target) -> Self {
        let is_scalable = target.registers() == Registers::Scalable;
        let modes = target.denormal_modes().filter(|modes| !modes.is_empty());
        Self {
            run_time_modes: modes.map_or(self.run_time_modes, <[_]>::to_vec),
            vscales: if is_scalable { &[1, 2, 4] } else { self.vscales },
            ..self
        }
    }

    /// Seeds whose kernels stand for all of its settings.
    #[cfg(feature = "fuzz")]
    pub(crate) fn telling_seeds(&self) -> impl Iterator<Item = u64> {
        (0..8).chain(self.arrays.map(|it| it.get() - 1))
    }

    /// The kernel of this seed.
    pub fn kernel(&self, seed: u64) -> Kernel {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let has_arrays =
            self.target.is_none() && self.arrays.is_some_and(|it| seed % it == it.get() - 1);
        let features = self.features_of_one(&mut rng)
            - if has_arrays { Features::STRICT } else { Features::empty() };
        let attributes = self.attributes(&mut rng, features);
        let graph = Graph::with_attributes(format!("random{seed}"), attributes);
        // Each reduction is lowered to hundreds of nodes.
        let size = rng.random_range(1..=if has_arrays { self.size.div_ceil(3) } else { self.size });
        let mut builder = Builder::new(&graph, rng, features, size, self.target.as_ref());
        builder.has_arrays = has_arrays;
        let built = builder.body().and_then(|results| graph.finish(&results));
        let narrowed = built.and_then(|kernel| match &self.target {
            Some(target) if attributes.is_strict() => Narrowing::new(target).drop_rejected(&kernel),
            _ => Ok(kernel),
        });
        narrowed.expect("only well-formed statements are built")
    }

    /// The kernel of this seed, with calls to make and a machine state to make them in.
    pub fn batch(&self, seed: u64) -> Batch {
        let (kernel, mut rng) = (self.kernel(seed), Xoshiro256PlusPlus::seed_from_u64(!seed));
        let modes = if kernel.attributes().denormals().is_dynamic() {
            &self.run_time_modes[..]
        } else {
            &self.run_time_modes[..1]
        };
        let denormal = modes[rng.random_range(0..modes.len())];
        let vscale = self.vscales[rng.random_range(0..self.vscales.len())];
        // A mapped kernel takes them as arrays, which must sometimes fill the widest registers.
        let count = match Batch::is_scalar(&kernel) {
            true if rng.random_ratio(1, 8) => 70,
            true => rng.random_range(17..24),
            false => 6,
        };
        let calls = Inputs::new(rng.random()).calls(&kernel, vscale, count);
        Batch::new(kernel, calls).with_denormal(denormal).with_vscale(vscale)
    }

    fn features_of_one(&self, rng: &mut Xoshiro256PlusPlus) -> Features {
        let mut features = self.features.iter().filter(|_| rng.random_ratio(3, 5)).collect();
        if let Some(target) = &self.target {
            features -= match target.registers() {
                Registers::Scalable => Features::empty(),
                Registers::Fixed(_) => Features::SCALABLE,
                _ => Features::SCALABLE | Features::VECTORS,
            };
        }
        features
    }

    fn attributes(&self, rng: &mut Xoshiro256PlusPlus, features: Features) -> Attributes {
        let listed = self.target.as_ref().and_then(Target::denormal_modes);
        let modes: Vec<DenormalMode> = match (features.contains(Features::MODES), listed) {
            (true, None) => DenormalMode::all().chain([DenormalMode::PRESERVE_SIGN; 8]).collect(),
            (true, Some(modes @ [_, _, ..])) => [modes, &[DenormalMode::DYNAMIC]].concat(),
            (_, Some(&[first, ..])) => vec![first],
            _ => vec![DenormalMode::IEEE],
        };
        let [general, other] = [(); 2].map(|()| modes[rng.random_range(0..modes.len())]);
        let overrides = listed.is_none() && rng.random_ratio(1, 3);
        let modes = match ScalarFloatMode::ALL.choose(rng).filter(|_| overrides) {
            Some(&format) => DenormalModes::from(general).with_override(format, other),
            None => general.into(),
        };
        let order = self.target.as_ref().and_then(Target::byte_order);
        Attributes::default()
            .with_layout(order.map_or(Layout::Portable, Layout::Native))
            .with_denormals(modes)
            .with_strict(features.contains(Features::STRICT) && rng.random_ratio(1, 4))
    }
}
