//! Arrays and reductions.

mod reduce;

use std::collections::HashMap;
use std::sync::Arc;

use samebits_graph::{ArrayOp, NodeId, Op, View as OpView};
use samebits_types::{Type, U64};

use super::Call;
use crate::bulk::array::Accelerator;
use crate::lane::Lane;
use crate::packed::Packed;
use crate::regions::{Plan, Region};
use crate::view::View;
use crate::{Error, Value};

/// An operation on this many elements of an array is one step.
const ELEMENTS_PER_STEP: u128 = 16;

/// The arrays of one call.
pub(super) struct Arrays<'a> {
    pub plan: &'a Plan,
    pub accelerator: Option<&'a mut Accelerator>,
    pub lengths: HashMap<&'static str, usize>,
    pub views: HashMap<NodeId, View>,
}

impl Arrays<'_> {
    fn lengths_of(&self, ty: Type) -> Vec<usize> {
        ty.lengths(|name| self.lengths[name]).collect()
    }

    /// The rows and columns of a [`View`] of `ty`.
    fn grid(&self, ty: Type) -> [usize; 2] {
        let mut lengths = self.lengths_of(ty).into_iter().rev();
        let columns = lengths.next().unwrap_or(1);
        [lengths.next().unwrap_or(1), columns]
    }

    pub fn bind(&mut self, id: NodeId, ty: Type, value: &Value) {
        self.views.insert(id, View::dense(value.packed(), self.grid(ty)));
    }
}

impl Call<'_> {
    /// Any value but a pointer. A vector is a list.
    pub(super) fn view(&self, id: NodeId) -> View {
        let (node, lanes) = (&self.kernel[id], self.get(id));
        let (element, grid) = (node.ty().element(), self.arrays.grid(node.ty()));
        match self.arrays.views.get(&id) {
            Some(view) => view.clone(),
            None if node.op() == Op::Indices => View { data: None, lengths: grid, strides: [0, 1] },
            None if node.ty().is_vector() => {
                View::dense(Value::from_lanes(element, lanes).packed(), [1, lanes.len()])
            }
            None => View::repeated(element, lanes[0], grid),
        }
    }

    /// Pays for `each` operations on every element of a grid.
    fn spend_on(&mut self, [rows, columns]: [usize; 2], each: usize) -> Result<(), Error> {
        let steps =
            (rows as u128 * columns as u128).saturating_mul(each as u128) / ELEMENTS_PER_STEP + 1;
        self.spend(steps.try_into().unwrap_or(usize::MAX))
    }

    fn allocate(&self, ty: Type) -> Result<Packed, Error> {
        let [rows, columns] = self.arrays.grid(ty);
        let bytes = (rows as u128 * columns as u128).saturating_mul(ty.element().size().into());
        self.machine.check_memory(format_args!("the elements of a {ty}"), bytes)?;
        Ok(Packed::zeros(ty.element(), rows * columns))
    }

    /// The array of `ty` that has what `each` gives for each row and column.
    fn tabulate(
        &mut self,
        ty: Type,
        mut each: impl FnMut(&mut Self, usize, usize) -> Lane,
    ) -> Result<Packed, Error> {
        let (mut packed, [_, columns]) = (self.allocate(ty)?, self.arrays.grid(ty));
        let (mut row, mut column) = (0, 0);
        for index in 0..packed.len {
            packed.set(index, each(self, row, column));
            (row, column) = if column + 1 < columns { (row, column + 1) } else { (row + 1, 0) };
        }
        Ok(packed)
    }

    pub(super) fn array_value(&mut self, id: NodeId) -> Result<Value, Error> {
        let (view, ty) = (self.view(id), self.kernel[id].ty());
        let packed = match view.as_dense() {
            Some(packed) => Arc::clone(packed),
            None => self.tabulate(ty, |_, row, column| view.get(row, column))?.into(),
        };
        Ok(Value::from_packed(packed, &self.arrays.lengths_of(ty)))
    }

    /// Computes a node that gives or takes an array, or that is a reduction.
    #[inline(never)]
    pub(super) fn compute_array(&mut self, id: NodeId) -> Result<(), Error> {
        let (node, plan) = (&self.kernel[id], self.arrays.plan);
        let (ty, grid, first) = (node.ty(), self.arrays.grid(node.ty()), node.operands()[0]);
        let view = match (node.op().view(), plan.regions.get(&id)) {
            (_, Some(region)) => View::dense(self.region(region, ty)?, grid),
            (OpView::Array(ArrayOp::Broadcast), _) => self.view(first).broadcast(grid),
            (OpView::Array(ArrayOp::Column | ArrayOp::Transpose), _) => {
                self.view(first).transposed()
            }
            (OpView::Array(_), _) => {
                View::dense(self.elements(ty, first, node.operands()[1])?, grid)
            }
            (OpView::Reduction(_), _) => View::dense(self.reduce(node)?, grid),
            // It is computed with its region.
            _ => return Ok(()),
        };
        plan.dead
            .get(&id)
            .into_iter()
            .flatten()
            .for_each(|dead| _ = self.arrays.views.remove(dead));
        if ty.is_array() {
            self.arrays.views.insert(id, view);
        } else {
            self.set(id, &[view.get(0, 0)]);
        }
        Ok(())
    }

    fn region(&mut self, region: &Region, ty: Type) -> Result<Packed, Error> {
        let (grid, root) = (self.arrays.grid(ty), region.nodes[region.nodes.len() - 1]);
        self.spend_on(grid, region.nodes.len())?;
        let leaves = Vec::from_iter(region.leaves.iter().map(|&id| self.view(id).broadcast(grid)));
        if self.arrays.accelerator.is_some() {
            let mut packed = self.allocate(ty)?;
            self.arrays
                .accelerator
                .iter_mut()
                .try_for_each(|it| it.region(root, &leaves, &mut packed))?;
            return Ok(packed);
        }
        // Each array has one lane, which holds the element in hand.
        let paid = self.steps;
        let packed = self.tabulate(ty, |call, row, column| {
            for (id, view) in region.leaves.iter().zip(&leaves) {
                call.lanes[call.starts[id.index()]] = view.get(row, column);
            }
            region.nodes.iter().for_each(|&id| call.compute_lanes(id));
            call.lanes[call.starts[root.index()]]
        });
        self.steps = paid;
        packed
    }

    /// `array[indices]`
    fn elements(&mut self, ty: Type, array: NodeId, indices: NodeId) -> Result<Packed, Error> {
        let (is_matrix, int) = (
            self.kernel[array].ty().extents().len() == 2,
            self.kernel[indices].ty().element().int(),
        );
        let (array, indices) = (self.view(array), self.view(indices));
        self.spend_on(self.arrays.grid(ty), 1)?;
        self.tabulate(ty, |_, row, column| {
            let index = if is_matrix { indices.get(0, row) } else { indices.get(row, column) };
            let Some(last) = array.lengths[usize::from(!is_matrix)].checked_sub(1) else {
                return Lane::default();
            };
            let at = int.unwrap_or(U64).value_of(index.bits).clamp(0, last as i128) as usize;
            let found = if is_matrix { array.get(at, column) } else { array.get(0, at) };
            Lane {
                nondet: if index.nondet == 0 { found.nondet } else { ty.element().mask() },
                ..found
            }
        })
    }
}
