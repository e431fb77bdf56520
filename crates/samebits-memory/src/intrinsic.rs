//! An access as one of the intrinsics that were proposed for endian-portable LLVM IR.

use samebits_graph::{Access, AccessFlags, Direction};
use samebits_types::{ByteOrder, F16, F32, F64, Layout, ScalarMode, Type};

/// Where an intrinsic has its byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntrinsicForm {
    /// In its name: `llvm.portable.load.E.f32`.
    OrderInName,
    /// In an argument that is true for little-endian: `llvm.portable.load.f32`.
    OrderInArgument,
}

/// The `llvm.portable` intrinsic that does an access.
///
/// ```
/// use samebits_graph::{Access, AccessFlags, Direction};
/// use samebits_memory::{Intrinsic, IntrinsicForm};
/// use samebits_types::{ByteOrder, F32};
///
/// let access = Access::portable(ByteOrder::Big).with_flags(AccessFlags::HOST);
/// let load = Intrinsic::new(Direction::Load, F32, &access, IntrinsicForm::OrderInName).unwrap();
/// assert_eq!(load.name(), "llvm.portable.load.E.f32");
/// assert_eq!(load.constants(), "i32 4, i1 true, i1 false, i1 false, i1 false, i1 false");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Intrinsic {
    name: String,
    constants: String,
}

impl Intrinsic {
    /// `None` unless the access is portable, and is to an integer, f16, f32 or f64, or to 2, 3, 4, 8
    /// or 16 of one.
    pub fn new(
        direction: Direction,
        ty: impl Into<Type>,
        access: &Access,
        form: IntrinsicForm,
    ) -> Option<Self> {
        let (ty, order) = (ty.into(), access.order()?);
        let kind = match ty.element() {
            ScalarMode::Int(_) => 'i',
            ScalarMode::Float(F16 | F32 | F64) => 'f',
            _ => return None,
        };
        let lanes = match ty.lanes().to_constant()? {
            _ if !ty.is_vector() => String::new(),
            lanes @ (2 | 3 | 4 | 8 | 16) => format!("v{lanes}"),
            _ => return None,
        };
        let (letter, is_little) = match form {
            IntrinsicForm::OrderInName => (format!("{:#}.", Layout::Native(order)), None),
            IntrinsicForm::OrderInArgument => (String::new(), Some(order == ByteOrder::Little)),
        };
        let has = |flag| access.flags().contains(flag);
        let later = [
            AccessFlags::ATOMIC,
            AccessFlags::VOLATILE,
            AccessFlags::NONTEMPORAL,
            AccessFlags::SINGLETHREAD,
        ]
        .map(has);
        let flags: String = [has(AccessFlags::HOST)]
            .into_iter()
            .chain(is_little)
            .chain(later)
            .map(|flag| format!(", i1 {flag}"))
            .collect();
        Some(Self {
            name: format!(
                "llvm.portable.{direction}.{letter}{lanes}{kind}{}",
                ty.element().bit_size()
            ),
            constants: format!("i32 {}{flags}", access.alignment(ty.element())),
        })
    }

    /// Its name, without the `@`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its arguments after the data and the pointer: the alignment, `host`, the order if it is there,
    /// `atomic`, `volatile`, `nontemporal` and `singlethread`.
    pub fn constants(&self) -> &str {
        &self.constants
    }
}
