//! Calls of subroutines and of hooks.

use samebits_graph::Node;
use samebits_types::{BOOL, ScalarMode, Type};

use super::body::{Body, Value};
use super::machine::element_type;
use crate::lines::joined;

impl Body<'_> {
    pub fn subroutine(&mut self, node: &Node, operands: &[Value]) -> Value {
        let (callee, ty) = (node.callee().expect("it is a call"), node.ty());
        let (arguments, mask) = (&operands[..callee.kernel().params().len()], &operands[2]);
        let [whole, scalar] = [true, false].map(|is_whole| {
            self.globals.subroutines.symbol(node, self.definition.role, is_whole).map(String::from)
        });
        let (name, zero) = (self.ty(ty), self.constant(ty, 0));
        if let Some(symbol) = whole.filter(|_| ty.is_vector()) {
            let all = self.op(&name, format!("call {name} @{symbol}({})", joined(arguments)));
            return self.op(&name, format!("select {mask}, {all}, {zero}"));
        }
        let elements = Vec::from_iter(callee.kernel().params().iter().map(|it| it.ty().element()));
        self.call_each(&scalar.expect("it was defined"), arguments, &elements, mask, ty)
    }

    /// An instruction of the target's own, as calls of the user's function `hook`.
    pub fn hook(&mut self, hook: &str, ty: Type, operands: &[Value]) -> Value {
        let (elements, every_lane) =
            (vec![ty.element(); operands.len()], self.constant(ty.with_element(BOOL), 1));
        let (returned, params) = (
            self.machine.returned(Some(ty.element())),
            joined(elements.iter().map(|&it| element_type(it))),
        );
        self.globals.declarations.insert(format!("{returned} @{hook}({params})"));
        self.call_each(hook, operands, &elements, &every_lane, ty)
    }

    /// Calls the scalar function `symbol`, which takes `elements`, for each lane of `mask`.
    fn call_each(
        &mut self,
        symbol: &str,
        arguments: &[Value],
        elements: &[ScalarMode],
        mask: &Value,
        ty: Type,
    ) -> Value {
        if !ty.is_vector() {
            return self.call_if(mask, symbol, arguments, ty);
        }
        let (name, zero) = (self.ty(ty), self.constant(ty, 0));
        let (lanes, before) = (self.poly(ty.lanes()), self.label.clone());
        let [top, latch, done] = ["lane", "nextlane", "endlanes"].map(|stem| self.fresh(stem));
        let [next, filled] = ["%next", "%filled"].map(|stem| self.fresh(stem));
        self.line(format!("br label %{top}"));
        self.begin(&top);
        let lane = self.op("i64", format!("phi i64 [ 0, %{before} ], [ {next}, %{latch} ]"));
        let so_far = self
            .op(&name, format!("phi {name} [ {}, %{before} ], [ {filled}, %{latch} ]", zero.name));
        let mut extract = |x: &Value, element| {
            self.op(&element_type(element), format!("extractelement {x}, {lane}"))
        };
        let is_wanted = extract(mask, BOOL);
        let scalars = Vec::from_iter(arguments.iter().zip(elements).map(|(x, &it)| extract(x, it)));
        let result = self.call_if(&is_wanted, symbol, &scalars, ty.element().into());
        self.line(format!("br label %{latch}"));
        self.begin(&latch);
        self.line(format!("{filled} = insertelement {so_far}, {result}, {lane}"));
        self.line(format!("{next} = add {lane}, 1"));
        let goes_on = self.op("i1", format!("icmp ult i64 {next}, {}", lanes.name));
        self.line(format!("br {goes_on}, label %{top}, label %{done}"));
        self.begin(&done);
        Value::new(name, filled)
    }

    /// The scalar result of `symbol` if `condition` holds, and else zero.
    fn call_if(&mut self, condition: &Value, symbol: &str, arguments: &[Value], ty: Type) -> Value {
        let ([call, done], before) =
            (["call", "endcall"].map(|stem| self.fresh(stem)), self.label.clone());
        let (zero, returned) = (self.constant(ty, 0), self.machine.returned(Some(ty.element())));
        self.line(format!("br {condition}, label %{call}, label %{done}"));
        self.begin(&call);
        let result = self.op(&zero.ty, format!("call {returned} @{symbol}({})", joined(arguments)));
        self.line(format!("br label %{done}"));
        self.begin(&done);
        self.op(
            &zero.ty,
            format!("phi {} [ {}, %{before} ], [ {}, %{call} ]", zero.ty, zero.name, result.name),
        )
    }
}
