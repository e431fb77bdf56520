//! The matrix product, tiled for registers and for the cache.
//!
//! A *block* of the result has some rows of a *panel* of columns. For each *run* of the inner dimension, the panel of B is
//! packed in the working format, and a *tile* of rows at a time is summed in registers. The block's sums so far are in a
//! slot, with a plane for each value of their state.
//!
//! A tile of one word keeps no bound of its own. Each of its additions is off by at most u · Σ|a||b|, which is at most u
//! times the greatest |a| of the row times the sum of the |b| of the column.

use samebits_graph::{Error, Expr, Node, NodeId, Op};
use samebits_types::{BOOL, Poly, ScalarMode, Type};

use crate::elements::Elements;
use crate::loops::{Chunk, Loops, Values, converted, load, store};
use crate::reduce::estimate::Estimator;
use crate::reduce::{Fold, Reduction, reduce, settle};

/// The length of a run. A packed panel then fits the first cache.
const RUN: u32 = 128;
/// The most rows of a tile, and its vectors side by side. With sums in more than half of the registers, gcc spills them.
const TILE: u32 = 4;
const VECTORS: u32 = 4;
/// The values in the state of a sum of two words.
const PLANES: u32 = 3;

struct Product<'e, 'g> {
    elements: &'e Elements<'e, 'g>,
    loops: &'e Loops<'g>,
    node: &'e Node,
    out: Expr<'g>,
    /// The rows, the inner length and the columns.
    lengths: [Expr<'g>; 3],
    /// The lanes of one register of sums, and how many of those a panel has side by side.
    shape: Type,
    vectors: u32,
    /// The most rows of a block.
    block_rows: u32,
}

/// The first row and the number of rows of a block, and its first column.
#[derive(Clone, Copy)]
struct Block<'g> {
    row: Expr<'g>,
    rows: Expr<'g>,
    column: Expr<'g>,
}

/// Computes the `matmul` `node` into the memory at `out`.
pub(crate) fn matmul<'g>(
    elements: &Elements<'_, 'g>,
    node: &Node,
    out: Expr<'g>,
) -> Result<(), Error> {
    let (loops, fold) = (&elements.loops, Fold::new(&elements.loops, Reduction::of(node)));
    let [a, b] = [0, 1].map(|index| elements.kernel[node.operands()[index]].ty().extents());
    let rows = if a.len() == 2 { elements.length(a[0]) } else { loops.word(1) };
    let lengths = [rows, elements.length(b[0]), elements.length(b[1])];
    let shape = loops.fitted(loops.hardware.lanes(fold.element().size(), 1), lengths[2]);
    let needed = |length: Expr<'g>, each: usize, most: u32| {
        length.constant().map_or(most, |it| it.div_ceil(each as u64).clamp(1, most.into()) as u32)
    };
    let vectors = needed(lengths[2], shape.lanes_at(1), VECTORS);
    // The slots of a scalable panel may be 16 times as wide.
    let block_rows = needed(rows, 1, TILE * if shape.is_scalable() { 6 } else { 24 });
    Product { elements, loops, node, out, lengths, shape, vectors, block_rows }.all(fold)
}

impl<'g> Product<'_, 'g> {
    fn word(&self, value: u32) -> Expr<'g> {
        self.loops.word(i64::from(value))
    }

    fn width(&self) -> Poly {
        self.shape.lanes() * i64::from(self.vectors)
    }

    /// A's elements in the row `row`, or B's.
    fn read(&self, operand: usize, row: Expr<'g>, chunk: Chunk<'g>) -> Result<Expr<'g>, Error> {
        let id: NodeId = self.node.operands()[operand];
        let is_matrix = self.elements.kernel[id].ty().extents().len() == 2;
        self.elements.reader(chunk).row(id, is_matrix.then_some(row))
    }

    /// The columns of each vector of a panel. Some may be past the end.
    fn columns(&self, first: Expr<'g>, is_full: bool) -> impl Iterator<Item = (u32, Chunk<'g>)> {
        let whole =
            Chunk { first, shape: self.shape, left: (!is_full).then(|| self.lengths[2] - first) };
        (0..self.vectors).map(move |at| {
            (at, whole.part(self.loops.word(self.shape.lanes() * i64::from(at)), self.shape))
        })
    }

    /// The vector `at` of the row `row` of a slot that is as wide as a panel.
    fn cell(&self, row: Expr<'g>, at: u32) -> Chunk<'g> {
        Chunk {
            first: (row * self.vectors + at) * self.loops.lanes(self.shape),
            shape: self.shape,
            left: None,
        }
    }

    fn slot(
        &self,
        purpose: &'static str,
        element: ScalarMode,
        rows: u32,
    ) -> Result<Expr<'g>, Error> {
        self.loops.slot(purpose, self.shape.with_element(element), rows * self.vectors)
    }

    /// Runs `body` on `chunk`, which may be a scalar that is past the end.
    fn guarded(
        &self,
        chunk: Chunk<'g>,
        otherwise: &[Expr<'g>],
        body: impl FnOnce(Chunk<'g>) -> Result<Values<'g>, Error>,
    ) -> Result<Values<'g>, Error> {
        match chunk.left.filter(|_| self.shape.is_scalar()) {
            Some(left) => {
                self.loops.when(left.differs(0), otherwise, || body(Chunk { left: None, ..chunk }))
            }
            None => body(chunk),
        }
    }

    fn all(&self, fold: Fold) -> Result<(), Error> {
        let (loops, [rows, _, columns]) = (self.loops, self.lengths);
        loops.each(rows, i64::from(self.block_rows), |row| {
            let rows = (rows - row).min(self.block_rows);
            if is_plain(fold) {
                self.find_greatest(row, rows)?;
            }
            loops.each(columns, self.width(), |column| {
                let block = Block { row, rows, column };
                let mut doubts = self.block(block, fold)?;
                let Fold::Estimate(estimator) = fold else { return Ok(()) };
                if estimator.words == 1 {
                    // Zeros and ties may leave most in doubt, and vectors are then quicker than one at a time.
                    let again = || Ok(vec![self.block(block, Fold::Estimate(estimator.deeper()))?]);
                    doubts = loops.when((doubts * 4).gt(rows * self.vectors), &[doubts], again)?[0];
                }
                loops
                    .when(doubts.differs(0), &[], || {
                        self.settle(block, estimator.deeper()).map(|()| Vec::new())
                    })
                    .map(drop)
            })
        })
    }

    fn greatest(&self) -> Result<Expr<'g>, Error> {
        self.loops.slot("greatest of each row", self.loops.hardware.working.into(), self.block_rows)
    }

    fn find_greatest(&self, first: Expr<'g>, rows: Expr<'g>) -> Result<(), Error> {
        let (loops, element, length) = (self.loops, self.node.operand_element(), self.lengths[1]);
        let (shape, greatest) = (
            loops.fitted(loops.hardware.lanes(4, 2), length),
            Reduction {
                op: Op::Greatest,
                from: element.bits_type().into(),
                to: element.bits_type().into(),
            },
        );
        loops.each(rows, 1, |row| {
            // The bits of magnitudes are in their order, and are never flushed.
            let sizes = |chunk| Ok(vec![self.read(0, first + row, chunk)?.abs().to_bits()]);
            let size =
                reduce(loops, &[greatest], length, shape, &sizes, &|_, chunk| sizes(chunk))?[0];
            store(
                self.greatest()?,
                size.bitcast(element).cast(loops.hardware.working),
                Chunk::single(row),
            )
        })
    }

    /// Packs `count` rows of a panel of B from `first` on. A float panel adds its magnitudes to `sizes`.
    fn pack_panel(
        &self,
        block: Block<'g>,
        fold: Fold,
        [first, count]: [Expr<'g>; 2],
        sizes: &[Expr<'g>],
    ) -> Result<Values<'g>, Error> {
        let (loops, packed) = (self.loops, self.slot("panel", fold.element(), RUN)?);
        let pack = |is_full| {
            loops.range([self.word(0), count, self.word(1)], sizes, |row, sizes| {
                let mut next = Vec::new();
                for (at, chunk) in self.columns(block.column, is_full) {
                    let zero = loops.graph.constant(self.shape.with_element(fold.element()), 0);
                    let read = |chunk| {
                        Ok(vec![converted(self.read(1, first + row, chunk)?, fold.element())])
                    };
                    let b = self.guarded(chunk, &[zero], read)?[0];
                    store(packed, b, self.cell(row, at))?;
                    next.extend(sizes.get(at as usize).map(|&size| size + b.abs()));
                }
                Ok(next)
            })
        };
        self.by_fullness(block, pack)
    }

    /// Only the last panel needs masks.
    fn by_fullness(
        &self,
        block: Block<'g>,
        body: impl Fn(bool) -> Result<Values<'g>, Error>,
    ) -> Result<Values<'g>, Error> {
        if self.shape.is_scalable()
            || self.lengths[2]
                .constant()
                .is_some_and(|it| Poly::from(it as i64).known_lt(self.width()))
        {
            return body(false);
        }
        let mut open = self
            .loops
            .graph
            .open_if((self.lengths[2] - block.column).ge(self.loops.word(self.width())))?;
        let full = body(true)?;
        open.otherwise()?;
        open.close(&full, &body(false)?)
    }

    /// Packs `count` elements from `first` on of each of the `rows` of a tile. Rows past the block repeat its last.
    fn pack_tile(
        &self,
        block: Block<'g>,
        fold: Fold,
        [row, rows]: [Expr<'g>; 2],
        [first, count]: [Expr<'g>; 2],
    ) -> Result<Expr<'g>, Error> {
        let (loops, packed) =
            (self.loops, self.loops.slot("tile", fold.element().into(), TILE * RUN)?);
        let shape = loops.fitted(loops.hardware.lanes(fold.element().size(), 1), self.lengths[1]);
        loops.each(rows, 1, |at| {
            let source = block.row + (row + at).min(block.rows - 1);
            let pack = |chunk: Chunk<'g>, _: &_| {
                let a = self.read(0, source, Chunk { first: first + chunk.first, ..chunk })?;
                store(
                    packed,
                    converted(a, fold.element()),
                    Chunk { first: at * RUN + chunk.first, ..chunk },
                )
                .map(|()| Vec::new())
            };
            loops.chunks(count, (Some(shape), shape), &[], &pack).map(drop)
        })?;
        Ok(packed)
    }

    /// The state of each sum of a tile of `rows` rows, by rows, after a run of `count` products.
    fn tile(
        &self,
        fold: Fold,
        packed: Expr<'g>,
        rows: u32,
        count: Expr<'g>,
    ) -> Result<Vec<Values<'g>>, Error> {
        let (loops, panel) = (self.loops, self.slot("panel", fold.element(), RUN)?);
        let empty = fold.initial(loops, self.shape);
        let kept = if is_plain(fold) { 1 } else { empty.len() };
        let initial = empty[..kept].repeat((rows * self.vectors) as usize);
        let sums = loops.range([self.word(0), count, self.word(1)], &initial, |inner, sums| {
            let read = |at| load(panel, fold.element(), self.cell(inner, at));
            let (columns, mut sums, mut next) = (
                (0..self.vectors).map(read).collect::<Result<Values<'g>, _>>()?,
                sums.chunks(kept),
                Vec::new(),
            );
            for row in 0..rows {
                let whole = self.cell(inner, 0);
                let a =
                    whole.spread(load(packed, fold.element(), Chunk::single(inner + row * RUN))?);
                for (&b, state) in columns.iter().zip(&mut sums) {
                    next.extend(match fold {
                        Fold::Estimate(estimator) if is_plain(fold) => {
                            vec![estimator.exact_product_plus(a, b, state[0])]
                        }
                        _ => fold.step(state, &[a, b], whole),
                    });
                }
            }
            Ok(next)
        })?;
        Ok(sums.chunks(kept).map(|state| [state, &empty[kept..]].concat()).collect())
    }

    /// Computes a block and writes it. It gives the number of its vectors that have a lane in doubt.
    fn block(&self, block: Block<'g>, fold: Fold) -> Result<Expr<'g>, Error> {
        let (loops, length, empty) =
            (self.loops, self.lengths[1], fold.initial(self.loops, self.shape));
        let has_few_values = is_plain(fold) || empty.len() == 1;
        let most_rows = if loops.hardware.has_many_registers() { TILE } else { TILE / 2 };
        let tile_rows = if has_few_values { most_rows.min(self.block_rows) } else { 1 };
        let (plane, padded) =
            (self.block_rows.next_multiple_of(tile_rows), block.rows + (tile_rows - 1));
        let sums = self.slot("sums", fold.element(), PLANES * plane)?;
        let cells = |row: Expr<'g>, at: u32| {
            (0..empty.len() as u32).map(move |index| self.cell(row + index * plane, at))
        };
        let get = |row, at| {
            cells(row, at)
                .map(|cell| load(sums, fold.element(), cell))
                .collect::<Result<Values<'g>, _>>()
        };
        let set = |row, at, state: &[Expr<'g>]| {
            cells(row, at).zip(state).try_for_each(|(cell, &x)| store(sums, x, cell))
        };
        loops.each(padded.min(plane), 1, |row| {
            (0..self.vectors).try_for_each(|at| set(row, at, &empty))
        })?;

        let no_sizes =
            if is_plain(fold) { vec![empty[1]; self.vectors as usize] } else { Vec::new() };
        let sizes =
            loops.range([self.word(0), length, self.word(RUN)], &no_sizes, |first, sizes| {
                let run = [first, (length - first).min(RUN)];
                let sizes = self.pack_panel(block, fold, run, sizes)?;
                loops.each(block.rows, i64::from(tile_rows), |row| {
                    let packed = self.pack_tile(block, fold, [row, self.word(tile_rows)], run)?;
                    let mut states = (0..).zip(self.tile(fold, packed, tile_rows, run[1])?);
                    states.try_for_each(|(index, state): (u32, _)| {
                        let (row, at) = (row + index / self.vectors, index % self.vectors);
                        set(row, at, &fold.merge(&get(row, at)?, &state))
                    })
                })?;
                Ok(sizes)
            })?;

        let finish = |is_full| {
            loops.range([self.word(0), block.rows, self.word(1)], &[self.word(0)], |row, doubts| {
                let mut doubts = doubts[0];
                for (at, chunk) in self.columns(block.column, is_full) {
                    let mut state = get(row, at)?;
                    if let Some(&size) = sizes.get(at as usize) {
                        let greatest = load(self.greatest()?, size.element(), Chunk::single(row))?;
                        state[1] = state[1]
                            + chunk.spread(greatest * length.min(RUN).cast(size.element())) * size;
                    }
                    doubts = doubts + self.write(block, fold, &state, (row, at), chunk)?;
                }
                Ok(vec![doubts])
            })
        };
        Ok(self.by_fullness(block, finish)?[0])
    }

    /// Writes one vector of the result, notes which of its lanes are in doubt, and gives 1 if any is.
    fn write(
        &self,
        block: Block<'g>,
        fold: Fold,
        state: &[Expr<'g>],
        (row, at): (Expr<'g>, u32),
        chunk: Chunk<'g>,
    ) -> Result<Expr<'g>, Error> {
        let (value, is_in_doubt) = match fold {
            Fold::Estimate(estimator) => estimator.rounded(state, self.lengths[1]),
            _ => (state[0], self.loops.graph.constant(self.shape, false)),
        };
        let place = |chunk: Chunk<'g>| Chunk {
            first: (block.row + row) * self.lengths[2] + chunk.first,
            ..chunk
        };
        self.guarded(chunk, &[], |chunk| {
            store(self.out, value, place(chunk)).map(|()| Vec::new())
        })?;
        let is_in_doubt = chunk.mask().map_or(is_in_doubt, |it| it & is_in_doubt);
        let flags = self.slot("doubts", self.loops.hardware.word.into(), self.block_rows)?;
        store(flags, is_in_doubt.cast(self.loops.hardware.word), self.cell(row, at))?;
        Ok(any(is_in_doubt).cast(self.loops.hardware.word))
    }

    /// Computes each element of a block that is in doubt by itself.
    fn settle(&self, block: Block<'g>, estimator: Estimator) -> Result<(), Error> {
        use crate::elements::Coordinate::{At, Lanes};
        let (loops, word) = (self.loops, self.loops.hardware.word.into());
        let (flags, width) =
            (self.slot("doubts", word, self.block_rows)?, loops.word(self.width()));
        let again = |row: Expr<'g>, column: Expr<'g>| {
            let terms = |chunk: Chunk<'g>| {
                let inner = if chunk.shape.is_vector() { Lanes } else { At(chunk.first) };
                let b = self
                    .elements
                    .reader(chunk)
                    .read(self.node.operands()[1], vec![inner, At(column)])?;
                Ok(vec![self.read(0, row, chunk)?, chunk.spread(b)])
            };
            let value = settle(loops, estimator, 2, self.lengths[1], &terms)?;
            store(self.out, value, Chunk::single(row * self.lengths[2] + column))
                .map(|()| Vec::new())
        };
        loops.each(block.rows, 1, |row| {
            let vectors = (0..self.vectors).map(|at| load(flags, word, self.cell(row, at)));
            let all = vectors
                .collect::<Result<Values<'g>, _>>()?
                .into_iter()
                .reduce(|a, b| a | b)
                .expect("it has a vector");
            let each = |at| {
                let is_in_doubt = load(flags, word, Chunk::single(row * width + at))?.differs(0);
                loops.when(is_in_doubt, &[], || again(block.row + row, block.column + at)).map(drop)
            };
            loops
                .when(any(all.differs(0)), &[], || loops.each(width, 1, each).map(|()| Vec::new()))
                .map(drop)
        })
    }
}

/// Whether it is a float sum of one word.
fn is_plain(fold: Fold) -> bool {
    matches!(fold, Fold::Estimate(estimator) if estimator.words == 1)
}

fn any(mask: Expr<'_>) -> Expr<'_> {
    if mask.ty() == BOOL.into() { mask } else { mask.any() }
}
