//! What a function with pointers, loops or calls is read in, so that it too becomes a kernel.

use std::fmt;

use crate::effects::Effects;
use crate::meaning::lanes::Data;

/// A count with every bit set.
pub(crate) const MINUS_ONE: u64 = u64::MAX;

/// Memory that the caller owns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    /// The parameter with this number, counting each member of an aggregate.
    Parameter(usize),
    Global(String),
}

/// What a pointer parameter or a global points at.
#[derive(Clone, Debug)]
pub(crate) struct Buffer {
    pub owner: Owner,
    pub name: String,
    /// What it is first accessed as.
    pub element: Option<Data>,
    /// How far the accesses go, and how far the attributes say that they may.
    pub size: u64,
    pub promised_size: u64,
    /// The greatest that an access or an attribute needs.
    pub alignment: u64,
    /// The `!tbaa` tag of its first access that has one.
    pub tag: Option<String>,
    /// How far the accesses go before where it is pointed at.
    pub lead: u64,
    pub is_accessed: bool,
    pub is_written: bool,
    pub may_be_null: bool,
    /// Whether other pointers and callees may reach it too.
    pub may_overlap: bool,
    pub is_noalias: bool,
    pub is_constant: bool,
    pub placement: Placement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    Apart,
    Null,
    /// This many bytes into another buffer.
    Inside(usize, u64),
}

impl Buffer {
    pub fn new(owner: Owner, name: &str) -> Self {
        Self {
            owner,
            name: name.into(),
            element: None,
            size: 0,
            promised_size: 0,
            alignment: 1,
            tag: None,
            lead: 0,
            is_accessed: false,
            is_written: false,
            may_be_null: false,
            may_overlap: false,
            is_noalias: false,
            is_constant: false,
            placement: Placement::Apart,
        }
    }

    pub fn is_parameter(&self) -> bool {
        matches!(self.owner, Owner::Parameter(_))
    }

    pub fn element(&self) -> Data {
        self.element.unwrap_or(Data::int(8))
    }

    pub fn element_size(&self) -> u64 {
        self.element().bit_size() / 8
    }

    pub fn elements(&self) -> u64 {
        let rest = self.size.max(self.promised_size).div_ceil(self.element_size());
        self.leading_elements().saturating_add(rest)
    }

    pub fn leading_elements(&self) -> u64 {
        self.lead.div_ceil(self.element_size())
    }

    /// The index of each element from where it is pointed at.
    pub fn indices(&self) -> impl Iterator<Item = i64> + use<> {
        let first = -(self.leading_elements() as i64);
        first..first + self.elements() as i64
    }
}

/// A function that is only declared, with the types that it is called with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Callee {
    pub name: String,
    pub arguments: Vec<Data>,
    pub results: Vec<Data>,
}

/// The calls that a callee can get.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Calls {
    /// How many events there can be. A callee that writes nothing makes none.
    pub most: usize,
    pub effects: Effects,
    /// Whether it may end the program or unwind, although it may also return.
    pub may_exit: bool,
}

impl Calls {
    pub fn joined(self, other: Self, most: usize) -> Self {
        Self {
            most,
            effects: self.effects.within(other.effects),
            may_exit: self.may_exit && other.may_exit,
        }
    }
}

/// The buffers, counts and callees that two functions share. [`settings`](crate::settings) makes them.
#[derive(Clone, Debug, Default)]
pub struct Setting {
    /// The parameters that have one value.
    pub(crate) counts: Vec<(usize, u64)>,
    /// How often a loop may go round after it could have ended.
    pub(crate) rounds: u32,
    /// A pointer parameter that ends a range, and how many bytes after the one before it that is.
    pub(crate) range: Option<(usize, u64)>,
    pub(crate) buffers: Vec<Buffer>,
    pub(crate) callees: Vec<(Callee, Calls)>,
    /// Whether each callee changes all the buffers that it may.
    pub(crate) callees_write: bool,
    pub(crate) is_complete: bool,
}

impl Setting {
    /// The greatest value that it gives a count: an integer parameter that decides a loop or an address.
    pub fn count(&self) -> Option<u64> {
        self.counts.iter().map(|count| count.1).filter(|&it| it != MINUS_ONE).max()
    }

    /// The most elements of a buffer, if there is one.
    pub fn longest_buffer(&self) -> Option<u64> {
        self.buffers.iter().map(Buffer::elements).max()
    }

    /// Whether every call of the functions is a call of their kernels, so that no other setting is needed.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Says what its inputs do not: where each pointer is that has no elements of its own, and what the callees write.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        let length =
            |buffer: &Buffer| self.range.filter(|it| buffer.owner == Owner::Parameter(it.0 - 1));
        let placements = self.buffers.iter().filter_map(move |buffer| match buffer.placement {
            _ if length(buffer).is_some() => length(buffer)
                .map(|it| format!("the next pointer = {} + {} bytes", buffer.name, it.1)),
            Placement::Apart if buffer.lead > 0 => {
                Some(format!("{0} starts at {0}[-{1}]", buffer.name, buffer.leading_elements()))
            }
            Placement::Apart => {
                (buffer.elements() == 0).then(|| format!("{} has no elements", buffer.name))
            }
            Placement::Null => Some(format!("{} = null", buffer.name)),
            Placement::Inside(host, offset) => {
                let host = &self.buffers[host];
                Some(format!("{} = &{}[{}]", buffer.name, host.name, offset / host.element_size()))
            }
        });
        placements.chain(
            self.callees_write.then(|| "and each call changes the memory that it may write".into()),
        )
    }
}

/// What one result of a function's kernel stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// A result of the function.
    Result,
    /// What this element of this buffer holds at the end.
    Element(String, i64),
    /// Where a call comes among all those of declared functions, from 1. It is 0 if the call is not made.
    Call(Call),
    /// The argument with this number, from 1.
    Argument(Call, usize),
    /// What this element of this buffer holds when the call is made.
    Seen(Call, String, i64),
}

/// One call of a function that is only declared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub(crate) callee: String,
    pub(crate) number: usize,
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "call {} of @{}", self.number, self.callee.escape_debug())
    }
}

/// What a first reading shows that a function needs of a setting.
#[derive(Clone, Debug, Default)]
pub(crate) struct Survey {
    /// `None` for a pointer.
    pub parameters: Vec<Option<Data>>,
    pub buffers: Vec<Buffer>,
    /// Each with how often it can be called. Its `most` only says whether that makes events.
    pub callees: Vec<(Callee, Calls, usize)>,
    /// The integer parameters that a loop or an address depends on.
    pub counts: Vec<usize>,
    /// The constants that integers are compared with.
    pub limits: Vec<u64>,
    /// Whether a loop was left unfinished, or an address or a callee's result was made up.
    pub is_partial: bool,
    /// The buffers that the latest instruction accessed.
    pub accessed: Vec<usize>,
    /// Whether metadata names fields of structs, which do not overlap even if they have one type.
    pub has_fields: bool,
}
