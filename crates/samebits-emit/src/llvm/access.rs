//! Loads and stores.

use samebits_graph::{Access, AccessFlags, NodeId};
use samebits_target::Bug;
use samebits_types::{BOOL, ByteOrder, GLOBAL, Type, U8};

use super::body::{Body, Value};
use crate::lines::joined;

/// An instruction that asks whether the machine is little-endian. It folds once the machine is known.
pub(super) const IS_LITTLE: &str = "icmp eq i16 bitcast (<2 x i8> <i8 1, i8 0> to i16), 1";

/// A `bool` is a byte in memory.
fn stored(ty: Type) -> Type {
    if ty.element() == BOOL { ty.with_element(U8) } else { ty }
}

fn quoted(text: &str) -> String {
    let escaped = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b" ()_-,.".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("\\{byte:02X}")
        }
    };
    format!("!\"{}\"", text.bytes().map(escaped).collect::<String>())
}

impl Body<'_> {
    /// `x`, with its lanes swapped if the module is built for another byte order than it was lowered
    /// for. That can be only if it names no architecture.
    pub fn in_lowered_order(&mut self, ty: Type, x: Value) -> Value {
        if self.machine.cpu.is_some() || ty.element().size() == 1 {
            return x;
        }
        let words = self.ty(ty.with_element(ty.element().bits_type()));
        let bits = self.convert("bitcast", x.clone(), &words);
        let swapped = self.call(&words, "bswap", &[&words], std::slice::from_ref(&bits));
        let is_little = self.op("i1", IS_LITTLE.into());
        let [little, big] =
            if self.machine.order == ByteOrder::Little { [bits, swapped] } else { [swapped, bits] };
        let chosen = self.op(&words, format!("select {is_little}, {little}, {big}"));
        self.convert("bitcast", chosen, &x.ty)
    }

    /// The same for the `data` of an access at `pointer`, unless that has the machine's own order.
    pub fn in_data_order(&mut self, pointer: NodeId, data: NodeId, x: Value) -> Value {
        let has_order = match self.kernel[pointer].ty() == GLOBAL.into() {
            true => !self.definition.has_arrays,
            false => self.definition.sees_private_order,
        };
        if has_order { self.in_lowered_order(self.kernel[data].ty(), x) } else { x }
    }

    /// What goes before the type of an unmasked access, that type, and what goes after the pointer.
    fn spelling(&mut self, ty: Type, access: &Access) -> (String, String, String) {
        let has = |flag| access.flags().contains(flag);
        let word = |flag, word: &'static str| if has(flag) { word } else { "" };
        let (name, ordering) = match has(AccessFlags::ATOMIC) {
            true => (
                format!("i{}", ty.bit_size()),
                format!(
                    "{} seq_cst",
                    word(AccessFlags::SINGLETHREAD, " syncscope(\"singlethread\")")
                ),
            ),
            false => (self.ty(stored(ty)), String::new()),
        };
        let mut after = format!("{ordering}, align {}", access.alignment(ty.element()));
        if has(AccessFlags::NONTEMPORAL) {
            after += &format!(", !nontemporal {}", self.globals.metadata("i32 1".into()));
        }
        if let Some(metadata) = access.metadata() {
            let attributes = self
                .globals
                .metadata(joined(metadata.attributes().iter().map(|attribute| quoted(attribute))));
            after += &format!(
                ", !opencl.pointer {}",
                self.globals.metadata(format!(
                    "i32 {}, i1 {}, {attributes}",
                    metadata.version() as i32,
                    metadata.is_host()
                ))
            );
        }
        (
            [word(AccessFlags::ATOMIC, "atomic "), word(AccessFlags::VOLATILE, "volatile ")]
                .concat(),
            name,
            after,
        )
    }

    /// Where this bug is, the hint does nothing for ordinary memory anyway.
    fn loadable(&self, access: &Access) -> Access {
        match self.machine.platform.may_have_bug(Bug::NarrowedNontemporalLoad) {
            true => access.clone().with_flags(access.flags() - AccessFlags::NONTEMPORAL),
            false => access.clone(),
        }
    }

    /// A masked access cannot be volatile, so a volatile one goes between two barriers.
    fn masked(
        &mut self,
        access: &Access,
        result: &str,
        name: &str,
        ty: Type,
        arguments: &[Value],
    ) -> Value {
        let barrier = |body: &mut Self| {
            if access.flags().contains(AccessFlags::VOLATILE) {
                body.line("call void asm sideeffect \"\", \"~{memory}\"()".into())
            }
        };
        barrier(self);
        let value = self.call(result, name, &[&self.ty(stored(ty)), "ptr"], arguments);
        barrier(self);
        value
    }

    /// The alignment and the mask of a masked access. With no lane active, the address may be anything.
    fn mask_arguments(&mut self, ty: Type, mask: NodeId, access: &Access) -> [Value; 2] {
        let mask =
            self.convert("bitcast", self.get(mask), &self.ty(as_vector(ty).with_element(BOOL)));
        [Value::new("i32", access.alignment(ty.element()).min(ty.element().size())), mask]
    }

    pub fn load(
        &mut self,
        ty: Type,
        pointer: &Value,
        mask: Option<NodeId>,
        access: &Access,
    ) -> Value {
        let loaded = if let Some(mask) = mask {
            let ([alignment, mask], zero) =
                (self.mask_arguments(ty, mask, access), self.constant(stored(as_vector(ty)), 0));
            self.masked(
                access,
                &zero.ty.clone(),
                "masked.load",
                as_vector(ty),
                &[pointer.clone(), alignment, mask, zero],
            )
        } else {
            let (before, name, after) = self.spelling(ty, &self.loadable(access));
            self.op(&name, format!("load {before}{name}, {pointer}{after}"))
        };
        let loaded = self.convert("bitcast", loaded, &self.ty(stored(ty)));
        if ty.element() == BOOL {
            self.op(&self.ty(ty), format!("icmp ne {loaded}, zeroinitializer"))
        } else {
            loaded
        }
    }

    pub fn store(
        &mut self,
        ty: Type,
        value: Value,
        pointer: &Value,
        mask: Option<NodeId>,
        access: &Access,
    ) {
        let value = self.convert("zext", value, &self.ty(stored(ty)));
        if let Some(mask) = mask {
            let ([alignment, mask], value) = (
                self.mask_arguments(ty, mask, access),
                self.convert("bitcast", value, &self.ty(stored(as_vector(ty)))),
            );
            self.masked(
                access,
                "void",
                "masked.store",
                as_vector(ty),
                &[value, pointer.clone(), alignment, mask],
            );
        } else {
            let (before, name, after) = self.spelling(ty, access);
            let value = self.convert("bitcast", value, &name);
            self.line(format!("store {before}{value}, {pointer}{after}"));
        }
    }
}

/// A masked scalar is a vector of one lane.
fn as_vector(ty: Type) -> Type {
    Type::fixed(ty.element(), 1).ok().filter(|_| !ty.is_vector()).unwrap_or(ty)
}
