//! The libraries that emitted code is timed beside, each as a loop over arrays.

use std::ffi::c_void;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use samebits::check::oracle::Function;
use samebits::check::verify::Claim;
use samebits::types::F32;

/// Takes two input arrays, of which it may ignore the second, and fills a third of their length.
pub type Loop<'a> = Box<dyn FnMut([&[u8]; 2], &mut [u8]) -> Result<()> + 'a>;

/// An x86 vector unit, as compilers and the libraries name it.
pub struct Unit {
    pub name: &'static str,
    pub target: &'static str,
    bytes: u32,
    sleef: &'static str,
    /// Its letter in the vector function ABI.
    libmvec: char,
}

pub const UNITS: [Unit; 2] = [
    Unit { name: "AVX-512", target: "x86-64-v4", bytes: 64, sleef: "avx512f", libmvec: 'e' },
    Unit { name: "AVX2", target: "x86-64-v3", bytes: 32, sleef: "avx2", libmvec: 'd' },
];

/// SLEEF's and libmvec's forms of one function, on one unit.
pub struct VectorLibraries {
    library: Library,
    bytes: usize,
}

impl VectorLibraries {
    /// This CPU must have `unit`.
    #[allow(unsafe_code)]
    pub fn build(claim: &Claim, unit: &Unit, has_libmvec: bool) -> Result<Self> {
        let (name, lanes) = (claim.function.name(), unit.bytes / claim.format.size());
        let (ty, letter, suffix) =
            if claim.format == F32 { ("float", 'f', "f") } else { ("double", 'd', "") };
        let arity = claim.function.arity();
        let sleef =
            |name: &str, ulps: &str| format!("Sleef_{name}{letter}{lanes}_{ulps}{}", unit.sleef);
        // Where SLEEF has no form under 1 ulp, this is its most accurate one. It has no `rsqrt` at all.
        let (before, sleef) = match claim.function {
            Function::Rsqrt => ("1 / ", sleef("sqrt", "u05")),
            Function::Hypot | Function::Sinpi | Function::Cospi => ("", sleef(name, "u05")),
            Function::Erfc => ("", sleef(name, "u15")),
            _ => ("", sleef(name, "u10")),
        };
        let libmvec = format!("_ZGV{}N{lanes}{}_{name}{suffix}", unit.libmvec, "v".repeat(arity));
        let symbols =
            [Some(("sleef", before, sleef)), has_libmvec.then_some(("libmvec", "", libmvec))];
        let mut source =
            format!("typedef {ty} V __attribute__((vector_size({}), aligned(1)));\n", unit.bytes);
        for (peer, before, symbol) in symbols.into_iter().flatten() {
            let (params, arguments) =
                (["V"; 2][..arity].join(", "), ["x[i]", "y[i]"][..arity].join(", "));
            source += &format!(
                "V {symbol}({params});\nvoid {peer}(const V *x, const V *y, V *out, unsigned long n) {{\n    for (unsigned long i = 0; i < n; i++) out[i] = {before}{symbol}({arguments});\n}}\n"
            );
        }
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("peers.c"), source)?;
        let output = Command::new("cc")
            .args([
                "-O2",
                "-shared",
                "-fPIC",
                "-fno-plt",
                &format!("-march={}", unit.target),
                "peers.c",
            ])
            .args(["-o", "peers.so", "-Wl,--no-undefined", "-lsleef", "-lmvec"])
            .current_dir(&folder)
            .output()
            .context("cannot run `cc`")?;
        ensure!(
            output.status.success(),
            "the peers need the package `libsleef-dev` and glibc 2.35 or later:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        // SAFETY: it is the loops above, and SLEEF and libmvec, which are safe to load.
        let library = unsafe { Library::new(folder.path().join("peers.so")) }?;
        Ok(Self { library, bytes: unit.bytes as usize })
    }

    /// The loop of `sleef` or `libmvec`.
    #[allow(unsafe_code)]
    pub fn get(&self, peer: &str) -> Result<Loop<'_>> {
        type Raw = unsafe extern "C" fn(*const c_void, *const c_void, *mut c_void, usize);
        // SAFETY: both loops are defined above with this signature.
        let raw = unsafe { self.library.get::<Raw>(peer.as_bytes()) }?;
        Ok(Box::new(move |[x, y], out| {
            ensure!(x.len() == out.len() && y.len() == out.len(), "the arrays differ in length");
            let count = out.len() / self.bytes;
            // SAFETY: it touches `count` whole vectors of each array, at any alignment.
            unsafe { raw(x.as_ptr().cast(), y.as_ptr().cast(), out.as_mut_ptr().cast(), count) };
            Ok(())
        }))
    }
}

pub fn core_math(claim: &Claim) -> Loop<'static> {
    fn each<T: bytemuck::Pod>(function: impl Fn(T, T) -> T + 'static) -> Loop<'static> {
        Box::new(move |arrays, out| {
            let [x, y]: [&[T]; 2] = arrays.map(bytemuck::cast_slice);
            for ((&x, &y), out) in x.iter().zip(y).zip(bytemuck::cast_slice_mut(out)) {
                *out = function(x, y);
            }
            Ok(())
        })
    }
    macro_rules! loops {
        ($($(#[$doc:meta])* $op:ident $double:ident $single:ident($x:ident $(, $y:ident)?);)*) => {
            match (claim.function, claim.format) {
                $((Function::$op, F32) => each(|$x, _y| { $(let $y = _y;)? core_math::$single($x $(, $y)?) }),
                (Function::$op, _) => each(|$x, _y| { $(let $y = _y;)? core_math::$double($x $(, $y)?) }),)*
                (function, _) => unreachable!("`{function}` is no math op"),
            }
        };
    }
    samebits::graph::for_each_math_function!(loops)
}
