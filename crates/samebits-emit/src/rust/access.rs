//! Loads and stores. An address need not be aligned, unless the access is atomic.

use samebits_graph::AccessFlags;
use samebits_types::{BOOL, U8};

use super::lanes::Lanes;
use super::module::{Module, each_lane, expanded, lanes_of, openings};
use super::scalar::{literal, type_name};
use super::shape::{Shape, Value};

/// The expression that reads a `ty` at `pointer`.
fn read(ty: &str, pointer: &str, flags: AccessFlags) -> String {
    match flags.contains(AccessFlags::VOLATILE) {
        true => format!("{pointer}.cast::<Unaligned<{ty}>>().read_volatile().0"),
        false => format!("{pointer}.cast::<{ty}>().read_unaligned()"),
    }
}

fn write(ty: &str, pointer: &str, x: &str, flags: AccessFlags) -> String {
    match flags.contains(AccessFlags::VOLATILE) {
        true => format!("{pointer}.cast::<Unaligned<{ty}>>().write_volatile(Unaligned({x}));"),
        false => format!("{pointer}.cast::<{ty}>().write_unaligned({x});"),
    }
}

/// The type of one lane in memory, and the address of lane `l`.
fn lane_place(Lanes { element, .. }: Lanes) -> [String; 2] {
    [
        type_name(if element == BOOL { U8.into() } else { element }),
        format!("a.wrapping_add(l * {})", element.size()),
    ]
}

impl Module<'_> {
    /// The type as which all of `shape` is accessed at once, if there is one. A part of a register is one word.
    fn whole(&self, shape: Shape) -> Option<String> {
        match shape {
            _ if shape.lanes().element == BOOL => None,
            Shape::Register(lanes) if lanes != lanes.filled() => {
                Some(format!("u{}", 8 * lanes.bytes()))
            }
            _ => Some(shape.rust_type(self.unit)),
        }
    }

    /// The unit's masked access, and `mask` in the shape that it takes.
    fn masked(
        &mut self,
        shape: Shape,
        mask: &Value,
        flags: AccessFlags,
        stores: bool,
    ) -> Option<(String, Value)> {
        let Shape::Register(lanes) = shape else { return None };
        let spelling =
            self.unit.masked(lanes, stores).filter(|_| !flags.contains(AccessFlags::VOLATILE))?;
        Some((spelling, self.reshaped(mask.clone(), Shape::mask_for(lanes, self.unit))))
    }

    pub fn load(
        &mut self,
        shape: Shape,
        pointer: Value,
        mask: Option<Value>,
        flags: AccessFlags,
    ) -> Value {
        let (lanes, bits) = (shape.lanes(), 8 * shape.lanes().bytes());
        if flags.contains(AccessFlags::ATOMIC) {
            let plain = self.load(
                shape,
                Value::new("(&raw mut word).cast()", pointer.shape),
                None,
                AccessFlags::empty(),
            );
            let body = format!(
                "let mut word = atomic::AtomicU{bits}::from_ptr(a.cast()).load(atomic::Ordering::SeqCst);\n{plain}"
            );
            return self.compute("load_atomic", &[pointer], shape, &body);
        }
        if let (Some(ty), None) = (self.whole(shape), &mask) {
            let body = match shape.register().filter(|&it| it != it.filled()) {
                Some(_) => format!(
                    "let mut r = [0{ty}; {}];\nr[0] = {};\ncast(r)",
                    128 / bits,
                    read(&ty, "a", flags)
                ),
                None => read(&ty, "a", flags),
            };
            return self.compute("load", &[pointer], shape, &body);
        }
        if let Some((spelling, mask)) =
            mask.as_ref().and_then(|it| self.masked(shape, it, flags, false))
        {
            return self.spelled("load_masked", &[pointer, mask], shape, &spelling);
        }
        let [ty, address] = lane_place(lanes);
        let lane = read(&ty, &address, flags) + if lanes.element == BOOL { " != 0" } else { "" };
        let operands = Vec::from_iter([pointer].into_iter().chain(mask));
        self.by_lanes("load", &operands, shape, |_, x| match x.get(1) {
            Some(is_active) => {
                format!("if {is_active} {{ {lane} }} else {{ {} }}", literal(lanes.element, 0))
            }
            None => lane,
        })
    }

    /// The call that stores `x`.
    pub fn store(
        &mut self,
        x: Value,
        pointer: Value,
        mask: Option<Value>,
        flags: AccessFlags,
    ) -> String {
        let (shape, lanes, bits) = (x.shape, x.shape.lanes(), 8 * x.shape.lanes().bytes());
        if flags.contains(AccessFlags::ATOMIC) {
            let word = Value::new("(&raw mut word).cast()", pointer.shape);
            let plain = self.store(Value::new("b", shape), word, None, AccessFlags::empty());
            let body = format!(
                "let mut word = 0u{bits};\n{plain};\natomic::AtomicU{bits}::from_ptr(a.cast()).store(word, atomic::Ordering::SeqCst);"
            );
            return self.call("store_atomic", &[pointer, x], None, &body);
        }
        if let (Some(ty), None) = (self.whole(shape), &mask) {
            let value = match shape.register().filter(|&it| it != it.filled()) {
                Some(_) => format!("cast::<_, [{ty}; {}]>(b)[0]", 128 / bits),
                None => "b".into(),
            };
            return self.call("store", &[pointer, x], None, &write(&ty, "a", &value, flags));
        }
        if let Some((spelling, mask)) =
            mask.as_ref().and_then(|it| self.masked(shape, it, flags, true))
        {
            return self.call("store_masked", &[pointer, mask, x], None, &expanded(&spelling));
        }
        let operands = Vec::from_iter([pointer].into_iter().chain(mask).chain([x]));
        let ([ty, address], each) = (lane_place(lanes), lanes_of(&operands));
        let value =
            each[each.len() - 1].clone() + if lanes.element == BOOL { " as u8" } else { "" };
        let statement = match (&each[..], write(&ty, &address, &value, flags)) {
            ([_, is_active, _], statement) => format!("if {is_active} {{ {statement} }}"),
            (_, statement) => statement,
        };
        self.call(
            "store",
            &operands,
            None,
            &(openings(&operands) + &each_lane(lanes.count, &statement)),
        )
    }

    /// The bits of `x` in another shape, as a store and a load would give them.
    pub fn bitcast(&mut self, x: Value, shape: Shape) -> Value {
        let unit = self.unit;
        let is_alike = x.shape.register().is_some() == shape.register().is_some();
        match [x.shape, shape].map(|it| it.rust_type(unit)) {
            [from, to] if is_alike && from == to => Value::new(x.text, shape),
            [from, to] if is_alike => Value::new(format!("cast::<{from}, {to}>({x})"), shape),
            _ => {
                let (bytes, flags) =
                    (Value::new("bytes.as_mut_ptr()", super::POINTER), AccessFlags::empty());
                let store = self.store(Value::new("a", x.shape), bytes.clone(), None, flags);
                let load = self.load(shape, bytes, None, flags);
                let body =
                    format!("let mut bytes = [0u8; {}];\n{store};\n{load}", shape.lanes().bytes());
                self.compute("bitcast", &[x], shape, &body)
            }
        }
    }
}
