//! The state of one random kernel, and its signature.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use samebits_graph::{Attributes, Error, Expr, Graph, Literal, Param, Subroutine};
use samebits_target::Target;
use samebits_types::{BOOL, ByteOrder, F32, F64, GLOBAL, I32, Layout, ScalarMode, Type};

use super::{Features, Narrowing, inputs};

pub(super) struct Builder<'g> {
    pub graph: &'g Graph,
    pub rng: Xoshiro256PlusPlus,
    pub features: Features,
    pub has_arrays: bool,
    /// The steps of the outermost block.
    pub size: u32,
    narrowing: Option<Narrowing<'g>>,
    /// A kernel keeps to a few elements and shapes, so that its values can meet.
    elements: Vec<ScalarMode>,
    pub shapes: Vec<Type>,
    /// The values in scope.
    pub pool: Vec<Expr<'g>>,
    pub buffers: Vec<Expr<'g>>,
    pub results: Vec<Type>,
}

impl<'g> Builder<'g> {
    pub fn new(
        graph: &'g Graph,
        rng: Xoshiro256PlusPlus,
        features: Features,
        size: u32,
        target: Option<&'g Target>,
    ) -> Self {
        let (elements, shapes, pool, buffers, results) = Default::default();
        let narrowing = target.map(Narrowing::new);
        Self {
            graph,
            rng,
            features,
            has_arrays: false,
            size,
            narrowing,
            elements,
            shapes,
            pool,
            buffers,
            results,
        }
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.rng.random_range(0..count)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.random_ratio(1, count)
    }

    pub fn ty(&mut self) -> Type {
        let (shape, element) = (self.pick(&self.shapes.clone()), self.pick(&self.elements.clone()));
        shape.with_element(element)
    }

    /// Whether f32 or f64 is among the kernel's types.
    pub fn has_reals(&self) -> bool {
        self.elements.iter().any(|&element| element == F32.into() || element == F64.into())
    }

    /// The order that an access or a bitcast states, if the kernel is portable.
    pub fn order(&mut self) -> Option<ByteOrder> {
        let is_portable = self.graph.attributes().layout() == Layout::Portable;
        is_portable.then(|| self.pick(&[ByteOrder::Little, ByteOrder::Big]))
    }

    /// Whether it keeps to what a target has.
    pub fn is_narrowed(&self) -> bool {
        self.narrowing.is_some()
    }

    /// `value`, if the target has every node of it.
    pub fn legal(&mut self, value: Expr<'g>) -> Option<Expr<'g>> {
        self.narrowing.as_mut().is_none_or(|it| it.allows(value)).then_some(value)
    }

    /// Builds the parameters and statements, and gives what is to be returned.
    pub fn body(&mut self) -> Result<Vec<Expr<'g>>, Error> {
        let types: Vec<ScalarMode> = ScalarMode::data_types()
            .chain([F32.into(); 4])
            .chain([F64.into(); 2])
            .filter(|&element| {
                self.narrowing.as_ref().is_none_or(|it| it.target().has_type(element))
            })
            .collect();
        if !types.is_empty() {
            self.choose_types(&types);
            self.signature();
            self.block(0)?;
        }
        Ok(self.returned())
    }

    /// A smaller function of these `elements` that gives the last of them, with or without a loop.
    pub fn subroutine(&mut self, elements: &[ScalarMode]) -> Option<Subroutine> {
        let attributes = Attributes::default().with_denormals(self.graph.attributes().denormals());
        let (graph, size) = (Graph::with_attributes("callee", attributes), self.size.min(16) / 2);
        let (rng, result) =
            (Xoshiro256PlusPlus::seed_from_u64(self.rng.random()), *elements.last()?);
        let target = self.narrowing.as_ref().map(Narrowing::target);
        let mut inner = Builder::new(&graph, rng, Features::empty(), size, target);
        (inner.elements, inner.shapes) = (elements.to_vec(), vec![BOOL.into()]);
        inner
            .pool
            .extend(["x", "y"].iter().zip(elements).map(|(name, &it)| graph.param(*name, it)));

        let [start, end, step] = [0, self.below(4) as i32, 1].map(|it| graph.constant(I32, it));
        let open = if self.one_in(3) && inner.legal(start).is_some() {
            let open = graph.open_loop(start, end, step, &[inner.latest(result.into())]).ok()?;
            inner.pool.extend([open.index(), open.carried()[0]]);
            Some(open)
        } else {
            None
        };
        (0..size).for_each(|_| inner.grow());
        let last = [inner.latest(result.into())];
        let results = open.map_or(Ok(last.to_vec()), |open| open.close(&last)).ok()?;
        graph.finish(&results).and_then(Subroutine::new).ok()
    }

    fn choose_types(&mut self, elements: &[ScalarMode]) {
        self.elements = (0..self.rng.random_range(1..=3)).map(|_| self.pick(elements)).collect();
        self.shapes = if self.has_arrays { self.array_shapes() } else { Vec::new() };
        self.shapes.push(BOOL.into());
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
    }

    fn signature(&mut self) {
        for index in 0..self.rng.random_range(2..=4) {
            let mut ty = self.ty();
            if self.has_arrays && index == 0 {
                ty = self.shapes[0].with_element(ty.element());
            }
            let mut param = Param::new(format!("x{index}"), ty);
            let [a, b] = [(); 2].map(|()| Literal::Bits(inputs::bits(&mut self.rng, ty.element())));
            if self.one_in(3) {
                let bounded = param.clone().with_bounds(a, b).or(param.clone().with_bounds(b, a));
                param = bounded.unwrap_or(param);
            }
            let is_uniform = self.one_in(6);
            self.pool.push(self.graph.add_param(if is_uniform { param.uniform() } else { param }));
        }
        if self.features.contains(Features::MEMORY) && !self.has_arrays && !self.one_in(3) {
            self.buffers = ["a", "b"].map(|name| self.graph.param(name, GLOBAL)).into();
        }
        self.results = (0..self.rng.random_range(1..5)).map(|_| self.ty()).collect();
    }

    /// The latest values that differ, so that most of the kernel is live.
    pub fn returned(&mut self) -> Vec<Expr<'g>> {
        let mut values: Vec<Expr<'g>> = Vec::new();
        for ty in self.results.clone() {
            let is_new = |value: &&Expr<'g>| value.ty() == ty && !values.contains(value);
            let found = self.pool.iter().rev().find(is_new).copied();
            values.push(found.unwrap_or_else(|| self.latest(ty)));
        }
        values
    }
}
