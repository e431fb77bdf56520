//! The constant part of a load or store.

use samebits_types::{AddressSpace, ByteOrder, Layout, ScalarMode, Type};

use crate::Error;
use crate::error::require;

/// The greatest alignment that an access or slot may state. Buffers start at a multiple of it.
pub const MAX_ALIGNMENT: u32 = 128;

bitflags::bitflags! {
    /// The flags of an access. All but `HOST` mean what they do in LLVM.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AccessFlags: u8 {
        /// The data is the host's. Once the host's byte order is known, it replaces the stated one.
        const HOST = 1;
        /// One sequentially consistent access.
        const ATOMIC = 1 << 1;
        /// The access is observable, and is done exactly as written.
        const VOLATILE = 1 << 2;
        /// The data will not be needed again soon.
        const NONTEMPORAL = 1 << 3;
        /// An atomic access synchronises only with its own thread.
        const SINGLETHREAD = 1 << 4;
    }
}

/// Whether memory is read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// It is read.
    Load,
    /// It is written.
    Store,
}

impl std::fmt::Display for Direction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(if *self == Self::Load { "load" } else { "store" })
    }
}

/// What OpenCL source said about a pointer. Passes keep it and give it no meaning.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Metadata {
    version: u32,
    host: bool,
    attributes: Vec<String>,
}

impl Metadata {
    /// Metadata with OpenCL's version macro (120 for 1.2), whether the data is the host's, and
    /// attributes such as `endian(host)`.
    pub fn new(
        version: u32,
        host: bool,
        attributes: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        Self { version, host, attributes: attributes.into_iter().map(Into::into).collect() }
    }

    /// The OpenCL version tag.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Whether the data is the host's rather than the device's.
    pub fn is_host(&self) -> bool {
        self.host
    }

    /// The pointer's attributes.
    pub fn attributes(&self) -> &[String] {
        &self.attributes
    }
}

/// How a load or store is done. The default is a plain access in the machine's byte order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    order: Option<ByteOrder>,
    alignment: Option<u32>,
    flags: AccessFlags,
    metadata: Option<Box<Metadata>>,
}

impl Access {
    /// A portable access: the data in memory has this order on every machine.
    pub fn portable(order: ByteOrder) -> Self {
        Self::default().with_order(Some(order))
    }

    /// This access with another stated byte order, or none.
    #[must_use]
    pub fn with_order(self, order: Option<ByteOrder>) -> Self {
        Self { order, ..self }
    }

    /// This access with the promise that its address is a multiple of `bytes`.
    #[must_use]
    pub fn with_alignment(self, bytes: u32) -> Self {
        Self { alignment: Some(bytes), ..self }
    }

    /// This access with exactly these flags.
    #[must_use]
    pub fn with_flags(self, flags: AccessFlags) -> Self {
        Self { flags, ..self }
    }

    /// This access with metadata.
    #[must_use]
    pub fn with_metadata(self, metadata: Metadata) -> Self {
        Self { metadata: Some(Box::new(metadata)), ..self }
    }

    /// The stated byte order. Only portable accesses have one.
    pub fn order(&self) -> Option<ByteOrder> {
        self.order
    }

    /// The order of the data: the host's if that is known and this is a portable `host` access,
    /// else the stated one.
    pub fn data_order(&self, host: Option<ByteOrder>) -> Option<ByteOrder> {
        self.order
            .map(|stated| host.filter(|_| self.flags.contains(AccessFlags::HOST)).unwrap_or(stated))
    }

    /// The stated alignment, if there is one.
    pub fn stated_alignment(&self) -> Option<u32> {
        self.alignment
    }

    /// The alignment in bytes when lanes of `element` are accessed. The default is their size.
    pub fn alignment(&self, element: ScalarMode) -> u32 {
        self.alignment.unwrap_or(element.size())
    }

    /// The flags.
    pub fn flags(&self) -> AccessFlags {
        self.flags
    }

    /// The metadata.
    pub fn metadata(&self) -> Option<&Metadata> {
        self.metadata.as_deref()
    }

    /// Checks that this can be an access to `ty` in `space`, in a module of `layout`.
    pub(crate) fn check(
        &self,
        ty: Type,
        space: AddressSpace,
        masked: bool,
        layout: Layout,
    ) -> Result<(), Error> {
        require!(ty.element().pointer().is_none(), Type, "a pointer cannot be loaded or stored");
        match (self.order, space, layout) {
            (Some(order), AddressSpace::Private, _) => require!(
                false,
                Access,
                "a portable access needs a global pointer; remove `{order}`, since private memory has the machine's order"
            ),
            (Some(order), _, Layout::Native(_)) => require!(
                false,
                Access,
                "an access in a `{layout}` module states no byte order; remove `{order}`, or write `layout portable`"
            ),
            (None, AddressSpace::Global, Layout::Portable) => require!(
                false,
                Access,
                "a global access in a portable module must state its byte order; add `little` or `big`"
            ),
            _ => {}
        }
        let alignment = self.alignment(ty.element());
        require!(
            alignment.is_power_of_two() && alignment <= MAX_ALIGNMENT,
            Access,
            "bad alignment {alignment}; write a power of two from `align 1` to `align {MAX_ALIGNMENT}`"
        );
        if self.flags.contains(AccessFlags::ATOMIC) {
            let size =
                ty.size().to_constant().filter(|size| [1, 2, 4, 8].contains(size) && !masked);
            require!(
                size.is_some(),
                Access,
                "no machine can do this atomic {ty} in one access; write one unmasked atomic of 1, 2, 4 or 8 bytes per lane"
            );
            require!(
                size <= Some(alignment.into()),
                Access,
                "an atomic {ty} is one access only if it is aligned to its size; write `align {}`",
                ty.size()
            );
        }
        Ok(())
    }
}
