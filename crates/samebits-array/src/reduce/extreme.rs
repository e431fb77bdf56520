//! `max`, `min` and `argmax`. Each element becomes an integer key, and the greatest key wins.

use samebits_graph::{Expr, Graph, Literal, Op};
use samebits_types::{BOOL, I32, I64, ScalarFloatMode, ScalarIntMode, ScalarMode, Specials, Type};

use super::{Reduction, as_read};
use crate::loops::{Chunk, Loops, Values, converted};

#[derive(Clone, Copy)]
pub(crate) struct Extreme {
    op: Op,
    element: ScalarMode,
    key: ScalarIntMode,
    /// The type of the index, if that is kept.
    index: Option<ScalarIntMode>,
}

/// The greater key, and of equal ones the first.
pub(super) fn merge<'g>(a: &[Expr<'g>], b: &[Expr<'g>]) -> Values<'g> {
    let index = a.get(1).map(|&index| {
        let is_better = a[0].lt(b[0]) | (a[0].equals(b[0]) & b[1].lt(index));
        is_better.select(b[1], index)
    });
    [a[0].max(b[0])].into_iter().chain(index).collect()
}

impl Extreme {
    pub fn new(loops: &Loops<'_>, Reduction { op, from: element, .. }: Reduction) -> Self {
        let key = element.int().unwrap_or(if element.size() == 8 { I64 } else { I32 });
        Self { op, element, key, index: (op == Op::ArgMax).then_some(loops.hardware.word) }
    }

    pub fn widest(self) -> ScalarMode {
        self.index.filter(|it| it.size() > self.key.size()).unwrap_or(self.key).into()
    }

    /// A NaN has this key too, and no other float has.
    fn least_key(self) -> Literal {
        Literal::Bits(self.key.wrap(self.key.min_value()))
    }

    pub fn initial(self, graph: &Graph, shape: Type) -> Values<'_> {
        let index = self.index.map(|word| graph.constant(shape.with_element(word), 0));
        [graph.constant(shape.with_element(self.key), self.least_key())]
            .into_iter()
            .chain(index)
            .collect()
    }

    fn reversed(self, key: Expr<'_>) -> Expr<'_> {
        if self.op == Op::Least { !key } else { key }
    }

    /// Between the bits of a float, moved to the top of the key's type, and integers in the same order.
    fn ordered(self, word: Expr<'_>) -> Expr<'_> {
        word ^ ((word >> (self.key.bit_size() - 1)) & (self.key.mask() >> 1))
    }

    fn key_of(self, x: Expr<'_>) -> Expr<'_> {
        let Some(format) = self.element.float() else {
            return self.reversed(converted(x, self.key));
        };
        let spare = self.key.bit_size() - format.encoded_bits();
        let word =
            (converted(as_read(x).to_bits(), self.key.unsigned()) << spare).bitcast(self.key);
        let is_nan = match format.specials() {
            Specials::NanAtNegativeZero => word.equals(self.least_key()),
            _ => (word & (self.key.mask() >> 1))
                .gt(format.infinity().unwrap_or(format.max_finite()) << spare),
        };
        is_nan.select(self.least_key(), self.reversed(self.ordered(word)))
    }

    pub fn step<'g>(self, state: &[Expr<'g>], x: Expr<'g>, chunk: Chunk<'g>) -> Values<'g> {
        let key = self.key_of(x);
        let key = chunk.mask().map_or(key, |mask| mask.select(key, self.least_key()));
        let index = state.get(1).map(|&index| state[0].lt(key).select(chunk.indices(), index));
        [state[0].max(key)].into_iter().chain(index).collect()
    }

    pub fn finish<'g>(self, state: &[Expr<'g>], length: Expr<'g>) -> Expr<'g> {
        let (key, is_empty) = (self.reversed(state[0]), length.equals(0));
        match (state.get(1), self.element.float()) {
            (Some(&index), _) => index,
            (_, Some(format)) => {
                let bits =
                    self.ordered(key).to_bits() >> (self.key.bit_size() - format.encoded_bits());
                let number = converted(bits, format.bits_type()).bitcast(format).canonicalize();
                let nan = Literal::Bits(format.quiet_nan());
                let nothing = is_empty.select(number.literal(self.of_nothing(format)), nan);
                state[0].equals(self.least_key()).select(nothing, number)
            }
            _ if self.element == BOOL => key.gt(0),
            _ => key,
        }
    }

    fn of_nothing(self, format: ScalarFloatMode) -> Literal {
        let most = format.infinity().unwrap_or(format.max_finite());
        Literal::Bits(format.with_sign(most, self.op == Op::Greatest))
    }
}
