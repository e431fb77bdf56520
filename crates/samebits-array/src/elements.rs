//! Computing some elements of an array from those of its operands.

use std::cell::RefCell;
use std::collections::HashMap;

use samebits_graph::{Attr, Error, Expr, Kernel, Literal, Node, NodeId, Op, Origin};
use samebits_types::{Extent, Type, U64};

use crate::loops::{Chunk, Loops, converted, load};
use crate::plan::Plan;

/// An index into one dimension.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coordinate<'g> {
    At(Expr<'g>),
    /// The indices of the chunk in hand.
    Lanes,
}

/// A coordinate for each dimension. At most one is `Lanes`.
pub(crate) type Position<'g> = Vec<Coordinate<'g>>;

/// The values of a kernel that is being lowered.
pub(crate) struct Elements<'k, 'g> {
    pub kernel: &'k Kernel,
    pub plan: &'k Plan,
    pub loops: Loops<'g>,
    pub lengths: HashMap<&'static str, Expr<'g>>,
    /// The counterpart of each value that is no array, and of each reduction of the row in hand.
    pub values: RefCell<HashMap<NodeId, Expr<'g>>>,
    /// Where each array is that is in memory now.
    pub buffers: RefCell<HashMap<NodeId, Expr<'g>>>,
}

impl<'g> Elements<'_, 'g> {
    pub fn length(&self, extent: Extent) -> Expr<'g> {
        match extent {
            Extent::Fixed(length) => self.loops.word(length as i64),
            Extent::Named(name) => self.lengths[name],
        }
    }

    /// What the nodes for `id` are built for. Those that only load its elements are part of a loop.
    pub fn origin(&self, id: NodeId) -> Option<Origin> {
        self.kernel.origin(id).filter(|_| self.buffer(id).is_none())
    }

    pub fn value(&self, id: NodeId) -> Expr<'g> {
        self.values.borrow()[&id]
    }

    pub fn buffer(&self, id: NodeId) -> Option<Expr<'g>> {
        self.buffers.borrow().get(&id).copied()
    }

    /// The counterpart of `node`, with the type `ty`. Without 64-bit integers, arithmetic on lengths is on words.
    pub fn copy(&self, node: &Node, ty: Type, operands: &[Expr<'g>]) -> Result<Expr<'g>, Error> {
        let (graph, word) = (self.loops.graph, self.loops.hardware.word);
        let follows = match node.constant() {
            Some(bits) => bits <= word.mask(),
            None => node.op().is_homogeneous() || node.op() == Op::Select,
        };
        let is_narrowed = ty.element() == U64.into()
            && follows
            && operands.iter().all(|it| it.element() != U64.into());
        match *node.attr() {
            Attr::Name(name) => Ok(self.lengths[name]),
            _ => graph.try_node(
                node.op(),
                if is_narrowed { ty.with_element(word) } else { ty },
                operands,
                node.attr().clone(),
            ),
        }
    }

    /// The elements of `chunk` in the row `row` of a matrix at `pointer`, or with no row in a list.
    pub fn in_row(&self, ty: Type, row: Option<Expr<'g>>, chunk: Chunk<'g>) -> Chunk<'g> {
        let columns = ty.extents().last().map(|&it| self.length(it));
        let first =
            row.zip(columns).map_or(chunk.first, |(row, columns)| row * columns + chunk.first);
        Chunk { first, ..chunk }
    }

    pub fn reader(&self, chunk: Chunk<'g>) -> Reader<'_, 'g> {
        Reader { elements: self, chunk, known: HashMap::new() }
    }
}

/// Reads elements for one chunk. What it has read is used again, so it must stay in one block.
pub(crate) struct Reader<'e, 'g> {
    elements: &'e Elements<'e, 'g>,
    chunk: Chunk<'g>,
    known: HashMap<Key, Expr<'g>>,
}

/// A node, and the node of each of its coordinates.
type Key = (NodeId, Vec<Option<NodeId>>);

fn key(id: NodeId, position: &Position<'_>) -> Key {
    let of =
        |it: &Coordinate<'_>| if let Coordinate::At(index) = it { Some(index.id()) } else { None };
    (id, position.iter().map(of).collect())
}

impl<'g> Reader<'_, 'g> {
    /// The chunk's elements of a list, or of the row `row` of a matrix.
    pub fn row(&mut self, id: NodeId, row: Option<Expr<'g>>) -> Result<Expr<'g>, Error> {
        let column = if self.chunk.shape.is_vector() {
            Coordinate::Lanes
        } else {
            Coordinate::At(self.chunk.first)
        };
        let value = self.read(id, row.map(Coordinate::At).into_iter().chain([column]).collect())?;
        Ok(self.chunk.spread(value))
    }

    /// It is a scalar if it is the same in every lane.
    pub fn read(&mut self, root: NodeId, position: Position<'g>) -> Result<Expr<'g>, Error> {
        let wanted = key(root, &position);
        let mut pending = vec![(root, position)];
        while let Some((id, position)) = pending.last().cloned() {
            let needs = self.needs(id, &position);
            let operands: Option<Vec<Expr<'g>>> = needs
                .iter()
                .map(|(id, position)| self.known.get(&key(*id, position)).copied())
                .collect();
            match operands {
                _ if self.known.contains_key(&key(id, &position)) => _ = pending.pop(),
                Some(operands) => {
                    let origin = self.elements.origin(id);
                    let compute = || self.compute(id, &position, &operands);
                    let value = self.elements.loops.graph.on_behalf_of(origin, compute)?;
                    self.elements.loops.graph.check_size()?;
                    self.known.insert(key(id, &position), value);
                }
                None => pending.extend(needs.into_iter().rev()),
            }
        }
        Ok(self.known[&wanted])
    }

    /// The elements of its operands that an element of `id` is made from.
    fn needs(&self, id: NodeId, position: &Position<'g>) -> Vec<(NodeId, Position<'g>)> {
        let Elements { kernel, loops, .. } = self.elements;
        let (node, operands) = (&kernel[id], kernel[id].operands());
        let is_at_hand =
            self.elements.buffer(id).is_some() || self.elements.values.borrow().contains_key(&id);
        match node.op() {
            _ if is_at_hand => Vec::new(),
            Op::Broadcast => {
                let from = kernel[operands[0]].ty().extents();
                let own = |(&coordinate, &extent)| match extent {
                    Extent::Fixed(1) => Coordinate::At(loops.word(0)),
                    _ => coordinate,
                };
                vec![(
                    operands[0],
                    position[position.len() - from.len()..].iter().zip(from).map(own).collect(),
                )]
            }
            Op::Column => vec![(operands[0], position[..1].to_vec())],
            Op::Transpose => vec![(operands[0], vec![position[1], position[0]])],
            Op::Element => {
                vec![(operands[1], position[..kernel[operands[1]].ty().extents().len()].to_vec())]
            }
            _ => operands.iter().map(|&operand| (operand, position.clone())).collect(),
        }
    }

    fn compute(
        &self,
        id: NodeId,
        position: &Position<'g>,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        let (elements, chunk, node) = (self.elements, self.chunk, &self.elements.kernel[id]);
        if let Some(pointer) = elements.buffer(id) {
            return self.load(pointer, node.ty(), position);
        } else if let Some(&value) = elements.values.borrow().get(&id) {
            return Ok(value);
        }
        match (node.op(), &position[..]) {
            (Op::Indices, &[Coordinate::At(index)]) => Ok(index),
            (Op::Indices, _) => Ok(chunk.indices()),
            (Op::Broadcast | Op::Column | Op::Transpose, _) => Ok(operands[0]),
            (Op::Element, _) => self.element(node, operands[0], position),
            _ if operands.iter().all(|it| it.ty().is_scalar()) => {
                elements.copy(node, node.ty().element().into(), operands)
            }
            _ => {
                let operands = Vec::from_iter(operands.iter().map(|&it| chunk.spread(it)));
                elements.copy(node, chunk.shape.with_element(node.ty().element()), &operands)
            }
        }
    }

    fn load(
        &self,
        pointer: Expr<'g>,
        ty: Type,
        position: &Position<'g>,
    ) -> Result<Expr<'g>, Error> {
        use Coordinate::{At, Lanes};
        let (elements, chunk) = (self.elements, self.chunk);
        let at = |row, chunk| load(pointer, ty.element(), elements.in_row(ty, row, chunk));
        match position[..] {
            [Lanes] => at(None, chunk),
            [At(index)] => at(None, Chunk::single(index)),
            [At(row), Lanes] => at(Some(row), chunk),
            [At(row), At(column)] => at(Some(row), Chunk::single(column)),
            [Lanes, At(column)] => elements.loops.gather(chunk, ty.element(), |lane| {
                at(Some(chunk.first + lane), Chunk::single(column))
            }),
            _ => unreachable!("one coordinate at most is the lanes"),
        }
    }

    /// `a[i]`, given the value of `i`.
    fn element(
        &self,
        node: &Node,
        index: Expr<'g>,
        position: &Position<'g>,
    ) -> Result<Expr<'g>, Error> {
        let (elements, chunk, loops) = (self.elements, self.chunk, &self.elements.loops);
        let (array, element) = (node.operands()[0], node.ty().element());
        let extents = elements.kernel[array].ty().extents();
        let (length, rest) =
            (elements.length(extents[0]), &position[position.len() + 1 - extents.len()..]);
        let is_wide = index.ty().is_vector() || rest.contains(&Coordinate::Lanes);
        let ty = if is_wide { chunk.shape.with_element(element) } else { element.into() };
        let like_index = |x: Expr<'g>| if index.ty().is_vector() { chunk.spread(x) } else { x };
        let index =
            converted(index.max(0).to_bits(), loops.hardware.word).min(like_index(length - 1));
        let at = |chunk, index| {
            elements.reader(chunk).read(array, [&[Coordinate::At(index)], rest].concat())
        };
        let found =
            loops.when(length.differs(0), &[loops.graph.constant(ty, Literal::Bits(0))], || {
                if !index.ty().is_vector() {
                    return Ok(vec![
                        at(chunk, index).map(|it| if is_wide { chunk.spread(it) } else { it })?,
                    ]);
                }
                let indices = loops.spill("indices", index)?;
                let each = |lane| {
                    at(Chunk::single(lane), load(indices, index.element(), Chunk::single(lane))?)
                };
                Ok(vec![loops.gather(chunk, element, each)?])
            })?;
        Ok(found[0])
    }
}
