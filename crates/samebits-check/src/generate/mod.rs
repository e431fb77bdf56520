//! Seeded kernels and inputs.

mod inputs;
mod nodes;
mod statements;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use samebits_fpenv::DenormalMode;
use samebits_graph::{Attributes, Expr, Graph, Kernel, Literal, Param};
use samebits_types::{BOOL, F32, GLOBAL, ScalarFloatMode, ScalarMode, Type};

pub use inputs::Inputs;
pub(crate) use inputs::edges;

bitflags::bitflags! {
    /// What a random kernel may have, beyond scalar arithmetic on every type.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Features: u8 {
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
        /// One kernel in four is `strict`.
        const STRICT = 1 << 6;
    }
}

/// A well-typed kernel of a few dozen nodes, which the same seed always gives. Its loops are short,
/// and its accesses stay inside the buffers that [`Inputs`] makes.
pub fn random_kernel(seed: u64, features: Features) -> Kernel {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let graph = Graph::with_attributes(format!("random{seed}"), attributes(&mut rng, features));
    let mut builder = Builder {
        graph: &graph,
        rng,
        features,
        elements: Vec::new(),
        shapes: Vec::new(),
        pool: Vec::new(),
        buffers: Vec::new(),
        results: Vec::new(),
    };
    builder.signature();
    let results = builder.block(0).map(|()| builder.returned());
    results
        .and_then(|results| graph.finish(&results))
        .expect("only well-formed statements are built")
}

fn attributes(rng: &mut Xoshiro256PlusPlus, features: Features) -> Attributes {
    let all: Vec<DenormalMode> = DenormalMode::all()
        .chain([DenormalMode::IEEE, DenormalMode::PRESERVE_SIGN].repeat(6))
        .collect();
    let mut mode = || {
        if features.contains(Features::MODES) {
            all[rng.random_range(0..all.len())]
        } else {
            DenormalMode::IEEE
        }
    };
    let (general, other) = (mode(), mode());
    let modes = match ScalarFloatMode::ALL.choose(rng).filter(|_| rng.random_ratio(1, 3)) {
        Some(&format) => samebits_fpenv::DenormalModes::from(general).with_override(format, other),
        None => general.into(),
    };
    Attributes::default()
        .with_denormals(modes)
        .with_strict(features.contains(Features::STRICT) && rng.random_ratio(1, 4))
}

struct Builder<'g> {
    graph: &'g Graph,
    rng: Xoshiro256PlusPlus,
    features: Features,
    /// A kernel keeps to a few elements and shapes, so that its values can meet.
    elements: Vec<ScalarMode>,
    shapes: Vec<Type>,
    /// The values in scope.
    pool: Vec<Expr<'g>>,
    buffers: Vec<Expr<'g>>,
    results: Vec<Type>,
}

impl<'g> Builder<'g> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.random_range(0..choices.len())]
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.random_ratio(1, count)
    }

    fn ty(&mut self) -> Type {
        let (shape, element) = (self.pick(&self.shapes.clone()), self.pick(&self.elements.clone()));
        shape.with_element(element)
    }

    fn signature(&mut self) {
        let types: Vec<ScalarMode> = ScalarMode::data_types()
            .chain([F32.into(); 4])
            .chain([samebits_types::F64.into(); 2])
            .collect();
        self.elements = (0..3).map(|_| self.pick(&types)).collect();
        self.shapes = vec![BOOL.into()];
        let (fixed, scalable) = (self.pick(&[1, 2, 3, 4, 4, 8, 16]), self.pick(&[2, 4, 8]));
        let shapes = [
            (Features::VECTORS, Type::fixed(BOOL, fixed)),
            (Features::SCALABLE, Type::scalable(BOOL, scalable)),
        ];
        for (feature, shape) in shapes {
            if self.features.contains(feature) && self.one_in(2) {
                self.shapes.extend([shape, shape].into_iter().flatten());
            }
        }
        for index in 0..4 {
            let ty = self.ty();
            let (mut param, [a, b]) = (
                Param::new(format!("x{index}"), ty),
                [(); 2].map(|()| Literal::Bits(inputs::bits(&mut self.rng, ty.element()))),
            );
            if self.one_in(3) {
                param = param
                    .clone()
                    .with_bounds(a, b)
                    .or(param.clone().with_bounds(b, a))
                    .unwrap_or(param);
            }
            let is_uniform = self.one_in(5);
            self.pool.push(self.graph.add_param(if is_uniform { param.uniform() } else { param }));
        }
        if self.features.contains(Features::MEMORY) {
            self.buffers = ["a", "b"].map(|name| self.graph.param(name, GLOBAL)).into();
        }
        self.results = (0..self.rng.random_range(1..5)).map(|_| self.ty()).collect();
    }

    fn returned(&mut self) -> Vec<Expr<'g>> {
        self.results.clone().into_iter().map(|ty| self.latest(ty)).collect()
    }
}
