//! A scalar kernel as a loop over arrays.

use std::collections::HashSet;

use samebits_graph::{Access, Address, Expr, Graph, Kernel, Literal, Param, Predicated};
use samebits_types::{BOOL, GLOBAL, Layout, ScalarIntMode, Type, U64};

use crate::Error;

/// The vector registers of a machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Registers {
    /// There are none.
    #[default]
    Scalar,
    /// They have this many bits.
    Fixed(u32),
    /// They have 128 × vscale bits.
    Scalable,
}

/// The kernel that calls `kernel` on each element of its arrays.
///
/// It takes a pointer for each parameter, or the value of a uniform one, then a pointer for each
/// result, then the number of elements as a `u64`. Arrays are in the machine's byte order and aligned
/// for one element, and a `bool` is a byte. An output may be an input, but must not partly overlap
/// one. Nothing past the last element is touched.
///
/// The widest type fills one register. A kernel goes one element at a time if it is strict, has
/// slots or vectors of its own, or has a loop whose bounds differ from element to element.
pub fn map(kernel: &Kernel, registers: Registers) -> Result<Kernel, Error> {
    map_interleaved(kernel, registers, 1, U64)
}

/// As [`map`], but a loop on fixed vectors takes `count` registers at a time while there are enough elements.
/// A long chain of dependent operations then leaves less of the machine idle. The number of elements and the offsets
/// are `word`s.
pub fn map_interleaved(
    kernel: &Kernel,
    registers: Registers,
    count: u32,
    word: ScalarIntMode,
) -> Result<Kernel, Error> {
    let mut types = kernel.params().iter().map(Param::ty).chain(kernel.results().iter().copied());
    if let Some(ty) = types.find(|ty| !ty.is_scalar() || ty.element().pointer().is_some()) {
        return Err(Error::NotScalar(kernel.name().into(), ty));
    }
    if kernel.attributes().layout() == Layout::Portable {
        return Err(Error::Portable(kernel.name().into()));
    }
    let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
    let arrays = Arrays::new(kernel, &graph, shape(kernel, registers), word);
    let (n, lanes) = (arrays.count, |shape: Type| graph.poly(word, shape.lanes()));
    let wide = Type::fixed(BOOL, count.saturating_mul(arrays.shape.lanes_at(1) as u32))
        .unwrap_or(arrays.shape);
    let run = |start, end, shape: Type, is_partial| {
        let open = graph.open_loop(start, end, lanes(shape), &[])?;
        arrays.elements(open.index(), shape, is_partial)?;
        Ok::<_, Error>(open.close(&[])?)
    };
    if arrays.shape.is_scalable() || !arrays.shape.is_vector() {
        run(n.literal(0), n, arrays.shape, arrays.shape.is_vector())?;
    } else {
        let whole = n - n % lanes(wide);
        run(n.literal(0), whole, wide, false)?;
        if wide == arrays.shape {
            let tail = graph.open_if(whole.lt(n))?;
            arrays.elements(whole, wide, true)?;
            tail.close(&[], &[])?;
        } else {
            run(whole, n, arrays.shape, true)?;
        }
    }
    Ok(graph.finish(&[])?)
}

/// A mask with the lanes of `shape`, of which the first `count` are true. It uses no wider integer than `count`.
pub fn first_lanes(count: Expr<'_>, shape: Type) -> Expr<'_> {
    match count.element() == U64.into() {
        _ if shape.is_scalar() => count.differs(0),
        true => count.first_lanes(shape),
        false => count.literal(0).series(1, shape).lt(count.splat(shape)),
    }
}

/// A `bool` type with the lanes that the loop takes at a time.
fn shape(kernel: &Kernel, registers: Registers) -> Type {
    let varying = Predicated::varying(kernel, kernel.params().iter().map(|it| !it.is_uniform()));
    let is_serial = Predicated::is_serial(kernel, &varying);
    let types = kernel
        .nodes()
        .filter(|(id, _)| varying[id.index()])
        .map(|(_, node)| node.ty())
        .chain(kernel.results().iter().copied());
    let widest = types.map(|ty| ty.element().bit_size()).max().unwrap_or(8);
    let vector = match registers {
        Registers::Fixed(bits) if !is_serial && bits > widest => {
            Type::fixed(BOOL, bits / widest).ok()
        }
        Registers::Scalable if !is_serial => Type::scalable(BOOL, 128 / widest).ok(),
        _ => None,
    };
    vector.unwrap_or(BOOL.into())
}

/// The signature of the mapped kernel.
struct Arrays<'k, 'g> {
    kernel: &'k Kernel,
    shape: Type,
    inputs: Vec<Expr<'g>>,
    outputs: Vec<Expr<'g>>,
    count: Expr<'g>,
    slots: Vec<Expr<'g>>,
}

impl<'k, 'g> Arrays<'k, 'g> {
    fn new(kernel: &'k Kernel, graph: &'g Graph, shape: Type, word: ScalarIntMode) -> Self {
        let taken: HashSet<&str> = kernel.params().iter().map(Param::name).collect();
        let fresh = |mut name: String| {
            while taken.contains(name.as_str()) {
                name.push('_');
            }
            name
        };
        let input = |param: &Param| {
            if param.is_uniform() {
                graph.add_param(param.clone())
            } else {
                graph.param(param.name(), GLOBAL)
            }
        };
        let results = kernel.results().len();
        let output = |index: usize| {
            graph.param(
                fresh(if results == 1 { "out".into() } else { format!("out{index}") }),
                GLOBAL,
            )
        };
        Self {
            kernel,
            shape,
            inputs: kernel.params().iter().map(input).collect(),
            outputs: (0..results).map(output).collect(),
            count: graph.param(fresh("n".into()), word),
            slots: kernel.slots().iter().map(|&slot| graph.add_slot(slot)).collect(),
        }
    }

    /// Runs the kernel on one vector of elements. A partial one may reach past the last element.
    fn elements(&self, first: Expr<'g>, shape: Type, is_partial: bool) -> Result<(), Error> {
        let graph = first.graph();
        let mask = is_partial.then(|| first_lanes(self.count - first, shape));
        let address = |array: Expr<'g>, ty: Type| {
            let offset = first * Literal::Bits(ty.element().size().into());
            Address::new(array + offset, Access::default())
        };
        let mut arguments = Vec::new();
        for (param, &input) in self.kernel.params().iter().zip(&self.inputs) {
            arguments.push(if param.is_uniform() {
                input
            } else {
                let mut address = address(input, param.ty());
                address.mask = mask;
                graph.load(shape.with_element(param.ty().element()), address)?
            });
        }
        let outputs = self
            .outputs
            .iter()
            .zip(self.kernel.results())
            .map(|(&output, &ty)| address(output, ty))
            .collect();
        let copy = Predicated::new(graph, shape, mask).with_outputs(outputs);
        copy.copy(self.kernel, &arguments, &self.slots)?;
        Ok(())
    }
}
