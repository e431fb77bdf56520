//! The memory that a declared function may access.

bitflags::bitflags! {
    /// The locations of LLVM's `memory` attribute.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Locations: u8 {
        /// What the pointer arguments point at.
        const ARGUMENTS = 1;
        /// What the module cannot reach.
        const INACCESSIBLE = 1 << 1;
        const OTHER = 1 << 2;
    }
}

impl Locations {
    /// Those that a callee reaches without being given a pointer.
    pub const UNGIVEN: [Self; 2] = [Self::INACCESSIBLE, Self::OTHER];
}

/// What may be read, or what may be written.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    locations: Locations,
    /// A bit for each of the first arguments that is a pointer through which that is allowed.
    arguments: u64,
}

impl Default for Reach {
    fn default() -> Self {
        Self::of(Locations::all())
    }
}

impl Reach {
    pub fn of(locations: Locations) -> Self {
        let arguments = if locations.contains(Locations::ARGUMENTS) { u64::MAX } else { 0 };
        Self { locations: locations - Locations::ARGUMENTS, arguments }
    }

    /// What both allow.
    pub fn within(self, other: Self) -> Self {
        Self {
            locations: self.locations & other.locations,
            arguments: self.arguments & other.arguments,
        }
    }

    /// Keeps the arguments for which `allowed` has `true`.
    pub fn through(self, allowed: impl Iterator<Item = bool>) -> Self {
        let bits = allowed.zip(0..u64::BITS).map(|(is_allowed, at)| u64::from(is_allowed) << at);
        Self { arguments: self.arguments & bits.sum::<u64>(), ..self }
    }

    pub fn has_argument(self, number: usize) -> bool {
        number < u64::BITS as usize && self.arguments >> number & 1 != 0
    }

    pub fn has_arguments(self) -> bool {
        self.arguments != 0
    }

    /// Whether it has memory that the module can reach, but that the callee is not given.
    pub fn has_other(self) -> bool {
        self.has(Locations::OTHER)
    }

    pub fn has(self, locations: Locations) -> bool {
        self.locations.contains(locations)
    }

    pub fn is_empty(self) -> bool {
        self.locations.is_empty() && !self.has_arguments()
    }
}

/// By default a function may do anything.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effects {
    pub reads: Reach,
    pub writes: Reach,
}

impl Effects {
    pub fn none() -> Self {
        Self { reads: Reach::of(Locations::empty()), writes: Reach::of(Locations::empty()) }
    }

    /// What both allow.
    pub fn within(self, other: Self) -> Self {
        Self { reads: self.reads.within(other.reads), writes: self.writes.within(other.writes) }
    }
}
