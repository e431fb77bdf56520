//! Loads and stores.

use samebits_graph::{Access, AccessFlags, Load, NodeId, Store};
use samebits_types::{BOOL, GLOBAL, ScalarIntMode, ScalarMode, Type};

use super::body::{Body, Place};
use super::syntax::{stored, type_name};
use crate::Error;

impl Body<'_> {
    fn space(&self, is_global: bool) -> &'static str {
        if is_global { self.helpers.dialect.global } else { "" }
    }

    /// The pointer type through which `name` can be accessed at any address.
    fn anywhere(&mut self, name: &str, is_vector: bool) -> String {
        let alias = format!("sb_any_{}", name.trim_start_matches("sb_"));
        let definition = format!("typedef {name} {alias} SB_ANYWHERE;");
        self.helpers.define(alias, || {
            if is_vector { format!("#if SB_VECTORS\n{definition}\n#endif") } else { definition }
        })
    }

    /// The helper that loads or stores one lane. It copies bytes, which any address and any other
    /// access allow.
    fn lane_helper(&mut self, element: ScalarMode, place: &Place, stores: bool) -> String {
        let (element, space) = (stored(element), self.space(place.is_global));
        let (ty, size) = (type_name(element), element.size());
        let is_picky = self.helpers.dialect.faults_if_unaligned;
        let is_aligned = is_picky && place.alignment >= size;
        let name = format!(
            "sb_{}_{}{}{}{element}",
            if stores { "store" } else { "load" },
            if place.is_volatile { "volatile_" } else { "" },
            if is_aligned { "aligned_" } else { "" },
            if space.is_empty() { "" } else { "global_" }
        );
        let assign = |memory: &str, x: &str| {
            if stores { format!("{memory} = {x};") } else { format!("{x} = {memory};") }
        };
        let plain = (self.helpers.dialect.copy)(space, size, stores);
        let copy = match (place.is_volatile, is_aligned) {
            (true, false) if is_picky => {
                let byte = assign("((volatile uint8_t *)address)[i]", "((uint8_t *)&x)[i]");
                format!("for (int i = 0; i < {size}; i++) {byte}")
            }
            (true, _) => {
                assign(&format!("*({space}volatile {} *)address", self.anywhere(&ty, false)), "x")
            }
            (_, true) => plain.replace(
                "(void *)address",
                &format!("__builtin_assume_aligned((void *)address, {size})"),
            ),
            _ => plain,
        };
        match stores {
            true => {
                self.helpers.function("void", &name, &format!("uintptr_t address, {ty} x"), &copy)
            }
            false => self.helpers.function(
                &ty,
                &name,
                "uintptr_t address",
                &format!("{ty} x;\n{copy}\nreturn x;"),
            ),
        }
    }

    /// The whole vector at `place`, if it can be accessed at once.
    fn whole_vector(&mut self, ty: Type, place: &Place) -> Option<String> {
        (ty.is_vector() && self.is_whole(ty) && ty.element() != BOOL && place.mask.is_none()).then(
            || {
                let name = self.vector_type(ty);
                format!(
                    "*({}{} *){}",
                    if place.is_volatile { "volatile " } else { "" },
                    self.anywhere(&name, true),
                    place.address
                )
            },
        )
    }

    /// The whole vector at `place` and how many of its lanes are accessed, if those are the first ones.
    fn tail(&mut self, ty: Type, place: &Place) -> Option<[String; 2]> {
        let count = self.active_lanes(ty, place)?;
        Some([
            self.whole_vector(ty, &Place { address: place.address.clone(), mask: None, ..*place })?,
            count,
        ])
    }

    pub fn read(&mut self, id: NodeId, place: &Place) {
        let ty = self.kernel[id].ty();
        if let Some(vector) = self.whole_vector(ty, place) {
            return self.define(id, &vector);
        }
        if let Some([memory, count]) = self.tail(ty, place) {
            let name = self.declare_early(id);
            if let Some(statement) = self.masked_move(ty, [&name, &memory, &count], false) {
                return self.out.push(statement);
            }
            self.out.push(format!("if ({count} >= {}) {name} = {memory}; else", ty.lanes_at(1)));
        }
        let lane = format!(
            "{}({}){}",
            self.lane_helper(ty.element(), place, false),
            place.of_lane(ty),
            if ty.element() == BOOL { " != 0" } else { "" }
        );
        let lane = place
            .mask
            .map_or(lane.clone(), |mask| format!("{} ? {lane} : 0", self.lane(mask, "l")));
        self.define_lanes(id, &lane);
    }

    pub fn write_to(&mut self, id: NodeId, place: &Place) {
        let ty = self.kernel[id].ty();
        if let Some(vector) = self.whole_vector(ty, place) {
            return self.assign(&vector, id);
        }
        if let Some([memory, count]) = self.tail(ty, place) {
            let value = self.whole(id);
            if let Some(statement) = self.masked_move(ty, [&value, &memory, &count], true) {
                return self.out.push(statement);
            }
            self.out.push(format!("if ({count} >= {}) {memory} = {value}; else", ty.lanes_at(1)));
        }
        let guard =
            place.mask.map(|mask| format!("if ({}) ", self.lane(mask, "l"))).unwrap_or_default();
        let statement = format!(
            "{guard}{}({}, {});",
            self.lane_helper(ty.element(), place, true),
            place.of_lane(ty),
            self.lane(id, "l")
        );
        self.each_lane(ty, &statement);
    }

    /// A bitcast that changes the lanes is a store and a load.
    pub fn regroup(&mut self, id: NodeId) {
        let (bytes, ty) = (self.temporary(), self.kernel[id].ty());
        self.out.push(format!(
            "uint8_t {bytes}[{}] = {{0}};",
            ty.lanes_at(16) * ty.element().size() as usize
        ));
        self.write_to(self.kernel[id].operands()[0], &Place::plain(&bytes, false));
        self.read(id, &Place::plain(&bytes, false));
    }

    fn place(
        &mut self,
        value: NodeId,
        pointer: NodeId,
        mask: Option<NodeId>,
        access: &Access,
    ) -> Place {
        let element = self.kernel[value].ty().element();
        let is_global = self.kernel[pointer].ty() == GLOBAL.into();
        Place {
            address: self.whole(pointer),
            is_global,
            mask,
            alignment: access.alignment(element),
            is_volatile: access.flags().contains(AccessFlags::VOLATILE),
        }
    }

    /// For an access that must be one word: its type, and the macro and the pointer to access it by.
    fn word(
        &mut self,
        ty: Type,
        place: &Place,
        access: &Access,
    ) -> Result<Option<(String, &'static str, String)>, Error> {
        let size = ty
            .size()
            .to_constant()
            .and_then(|size| u32::try_from(size).ok())
            .filter(|_| place.mask.is_none());
        let Some(word) = size.and_then(|size| ScalarIntMode::unsigned_of_width(8 * size)) else {
            return Ok(None);
        };
        let (name, flags, space) =
            (type_name(word.into()), access.flags(), self.space(place.is_global));
        let (family, pointee) = if flags.contains(AccessFlags::ATOMIC)
            && (place.is_global || self.helpers.dialect.has_private_atomics)
        {
            let atomics = self.helpers.dialect.atomics;
            self.helpers.define("SB_ATOMIC_LOAD", || atomics.into());
            let lacking = || {
                let reason = format!("OpenCL has no atomic {ty}, only those of 4 and 8 bytes");
                Error::unsupported(self.kernel, reason)
            };
            (
                "ATOMIC",
                format!("volatile {}", (self.helpers.dialect.atomic)(word).ok_or_else(lacking)?),
            )
        } else if place.is_volatile
            && (place.alignment >= word.size() || !self.helpers.dialect.faults_if_unaligned)
        {
            self.helpers.define("SB_ONCE_LOAD", || "#define SB_ONCE_LOAD(pointer) (*(pointer))\n#define SB_ONCE_STORE(pointer, x) (*(pointer) = (x))".into());
            ("ONCE", format!("volatile {}", self.anywhere(&name, false)))
        } else if flags.contains(AccessFlags::NONTEMPORAL)
            && access.alignment(ty.element()) >= word.size()
            && self.helpers.dialect.has_nontemporal_accesses
        {
            self.helpers.define("SB_STREAM_LOAD", || include_str!("stream.h").into());
            ("STREAM", self.anywhere(&name, false))
        } else {
            return Ok(None);
        };
        Ok(Some((name, family, format!("({space}{pointee} *){}", place.address))))
    }

    pub fn load(&mut self, load: &Load) -> Result<(), Error> {
        let mut place = self.place(load.result, load.pointer, load.mask, &load.access);
        if let Some((word, family, pointer)) =
            self.word(self.kernel[load.result].ty(), &place, &load.access)?
        {
            let name = self.temporary();
            self.out.push(format!("{word} {name} = SB_{family}_LOAD({pointer});"));
            place = Place::plain(&format!("&{name}"), false);
        }
        self.read(load.result, &place);
        Ok(())
    }

    pub fn store(&mut self, store: &Store) -> Result<(), Error> {
        let place = self.place(store.value, store.pointer, store.mask, &store.access);
        match self.word(self.kernel[store.value].ty(), &place, &store.access)? {
            Some((word, family, pointer)) => {
                let name = self.temporary();
                self.out.push(format!("{word} {name} = 0;"));
                self.write_to(store.value, &Place::plain(&format!("&{name}"), false));
                self.out.push(format!("SB_{family}_STORE({pointer}, {name});"));
            }
            None => self.write_to(store.value, &place),
        }
        Ok(())
    }
}
