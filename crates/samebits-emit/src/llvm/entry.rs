//! The function that a user calls. It runs the body in the right mode, whatever its caller's is.

use samebits_fpenv::{Denormal, DenormalMode};
use samebits_target::Architecture;
use samebits_types::U32;

use super::Globals;
use super::machine::{Machine, element_type};
use crate::lines::joined;
use crate::prepare::function::Fallback;
use crate::{Error, Function};

/// A control register, as `mode_switch.h` describes it for C.
struct Control<'a> {
    word: String,
    get: &'a str,
    set: &'a str,
    rounding: i32,
    flush_outputs: i32,
    flush_inputs: i32,
}

impl<'a> Control<'a> {
    fn of(cpu: &'a Architecture) -> Option<Self> {
        let ([get, set], word) = (&cpu.control_access, format!("i{}", cpu.control_width));
        let [rounding, flush_outputs, flush_inputs] = cpu.control_bits.map(u32::cast_signed);
        (!get.is_empty()).then_some(Self { word, get, set, rounding, flush_outputs, flush_inputs })
    }

    /// The flush bits of the parts of `mode` that `is_in` accepts.
    fn bits(&self, mode: DenormalMode, is_in: fn(Denormal) -> bool) -> i32 {
        let parts = [(mode.output, self.flush_outputs), (mode.input, self.flush_inputs)];
        parts.into_iter().filter(|part| is_in(part.0)).fold(0, |bits, part| bits | part.1)
    }

    fn read(&self, name: &str) -> String {
        let Self { word, get, .. } = self;
        format!(
            "  %{name} = call {word} asm sideeffect \"{get}\", \"=r,r,~{{memory}}\"(ptr %scratch)\n"
        )
    }

    /// Sets `bits` to `value`. Exception flags share the register, and are left as they are.
    fn write(&self, name: &str, bits: i32, value: &str) -> String {
        let Self { word, set, .. } = self;
        format!(
            "{}  %{name}.kept = and {word} %{name}, {}\n  %{name}.set = or {word} %{name}.kept, {value}\n  \
            call void asm sideeffect \"{set}\", \"r,r,~{{memory}}\"({word} %{name}.set, ptr %scratch)\n",
            self.read(name),
            !bits
        )
    }
}

/// Whether how `function` returns its result depends on a machine that is not known. Callers count on
/// a `u32` being extended with its top bit on RISC-V, and with zeros on s390x.
pub(super) fn fixes_result(machine: &Machine<'_>, function: &Function) -> bool {
    machine.cpu.is_none() && function.returned == Some(U32.into())
}

pub(super) struct Entry<'a> {
    pub machine: &'a Machine<'a>,
    pub function: &'a Function,
    pub body: &'a str,
    /// The probe and the integer path.
    pub software: Option<(String, String)>,
}

impl Entry<'_> {
    /// A function called `name` that only calls the body.
    pub fn unchecked(&self, name: &str) -> String {
        self.define(name, &self.tail_call("result", self.body))
    }

    /// A function called `name` that is right in any mode.
    pub fn checked(&self, name: &str, globals: &mut Globals) -> Result<String, Error> {
        let (function, control) = (self.function, self.machine.cpu.and_then(Control::of));
        let blocks = match (control, &self.software) {
            _ if !function.needs_mode() => return Ok(self.unchecked(name)),
            (Some(control), _) => self.set_control(&control, globals),
            (_, Some((probe, software))) => format!(
                "  %is_right = call i1 @{probe}()\n{}{}",
                self.if_right(globals),
                self.tail_call("other", software)
            ),
            _ if function.fallback == Some(Fallback::Fenv) => self.set_fenv(globals),
            _ => {
                let reason =
                    "it is `strict`, and there is no known way to set this target's denormal mode";
                return Err(Error::unsupported(function.kernel(), reason));
            }
        };
        Ok(self.define(name, &blocks))
    }

    /// It is not inlined, because then the body could move past a change of mode in the caller.
    fn define(&self, name: &str, blocks: &str) -> String {
        let returned = match fixes_result(self.machine, self.function) {
            true => "ptr".into(),
            false => self.machine.returned(self.function.returned),
        };
        format!(
            "\ndefine {returned} @{name}({}) noinline \"samebits-body\"=\"{}\" {} {{\nentry:\n{blocks}}}\n",
            self.arguments(),
            self.body,
            self.machine.attributes(false, None)
        )
    }

    fn arguments(&self) -> String {
        joined(self.function.params.iter().map(|param| self.machine.param(param)))
    }

    fn call(&self, result: &str, kind: &str, callee: &str) -> String {
        let result = self.function.returned.map(|_| format!("%{result} = ")).unwrap_or_default();
        format!(
            "  {result}{kind} {} {callee}({})\n",
            self.machine.returned(self.function.returned),
            self.arguments()
        )
    }

    fn ret(&self, result: &str) -> String {
        match self.function.returned {
            None => "  ret void\n".into(),
            Some(_) if fixes_result(self.machine, self.function) => format!(
                "  %{result}.signed = sext i32 %{result} to i64\n  %{result}.unsigned = zext i32 %{result} to i64\n  \
                %{result}.is_little = {IS_LITTLE}\n  \
                %{result}.wide = select i1 %{result}.is_little, i64 %{result}.signed, i64 %{result}.unsigned\n  \
                %{result}.word = inttoptr i64 %{result}.wide to ptr\n  ret ptr %{result}.word\n",
                IS_LITTLE = super::access::IS_LITTLE
            ),
            Some(element) => format!("  ret {} %{result}\n", element_type(element)),
        }
    }

    fn tail_call(&self, result: &str, callee: &str) -> String {
        self.call(result, "tail call", &format!("@{callee}")) + &self.ret(result)
    }

    /// Calls the body if `%is_right`, and begins the block for when it is not.
    fn if_right(&self, globals: &mut Globals) -> String {
        let weights = globals.metadata("!\"branch_weights\", i32 1000, i32 1".into());
        format!(
            "  br i1 %is_right, label %right, label %wrong, !prof {weights}\nright:\n{}wrong:\n",
            self.tail_call("result", self.body)
        )
    }

    /// Calls the body through an opaque pointer, so that no arithmetic can move out of the mode.
    fn between(&self, before: &str, after: &str) -> String {
        let pointer = format!("  %callee = call ptr asm \"\", \"=r,0\"(ptr @{})\n", self.body);
        [&pointer, before, &self.call("other", "call", "%callee"), after, &self.ret("other")]
            .concat()
    }

    fn set_control(&self, control: &Control<'_>, globals: &mut Globals) -> String {
        let (mode, word) = (self.function.mode(), &control.word);
        let bits = control.rounding | control.bits(mode, |part| part != Denormal::Dynamic);
        let wanted = control.bits(mode, |part| part == Denormal::PreserveSign);
        format!(
            "  %scratch = alloca i32\n{}  %found = and {word} %control, {bits}\n  \
            %is_right = icmp eq {word} %found, {wanted}\n{}{}",
            control.read("control"),
            self.if_right(globals),
            self.between(
                &control.write("before", bits, &wanted.to_string()),
                &control.write("after", bits, "%found")
            )
        )
    }

    fn set_fenv(&self, globals: &mut Globals) -> String {
        let mut call = |result: &str, name: &str, ty: &str, argument: &str| {
            globals.declarations.insert(format!("{result} @{name}({ty})"));
            format!("  call {result} @{name}({ty}{argument})\n")
        };
        let save = call("i32", "fegetenv", "ptr", " %found");
        let set = match self.function.mode().is_dynamic() {
            // `FE_TONEAREST` is 0 in every C library.
            true => call("i32", "fesetround", "i32", " 0"),
            false => call("void", "llvm.reset.fpenv", "", ""),
        };
        let restore = call("i32", "feupdateenv", "ptr", " %found");
        // No `fenv_t` is larger than this.
        format!(
            "  %found = alloca [512 x i8], align 16\n{}",
            self.between(&(save + &set), &restore)
        )
    }
}
