//! The files of buffers, for `@path` and `--write`: raw bytes, or the data of a NumPy array.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr, WriteOptions, WriterBuilder};

use super::source::{has_extension, read_limited};
use crate::graph::{AccessFlags, Direction, Effect, Kernel, Op};
use crate::interp::check_room;
use crate::types::{BF16, ByteOrder, F16, F32, F64, ScalarMode};

const NPY_MAGIC: &[u8] = b"\x93NUMPY";

/// The bytes of the magic, the version and the header's length, at their longest.
const NPY_PREAMBLE: usize = 12;

/// How a kernel loads from, or stores to, one of its buffers.
#[derive(Clone, Copy, PartialEq)]
pub struct Use {
    element: ScalarMode,
    /// `None` if an option or the target decides.
    order: Option<ByteOrder>,
}

/// For each parameter, the ways in which `kernel` loads, or stores, at an offset from it.
pub fn uses(kernel: &Kernel, direction: Direction) -> Vec<Vec<Use>> {
    let mut bases = Vec::new();
    for (id, node) in kernel.nodes() {
        let is_offset = node.op() == Op::Offset;
        bases.push(if is_offset { bases[node.operands()[0].index()] } else { id.index() });
    }
    let mut uses = vec![Vec::new(); kernel.params().len()];
    for statement in kernel.body().walk() {
        let (pointer, value, access) = match statement.effect() {
            Effect::Load(it) if direction == Direction::Load => (it.pointer, it.result, &it.access),
            Effect::Store(it) if direction == Direction::Store => {
                (it.pointer, it.value, &it.access)
            }
            _ => continue,
        };
        let stated = access.order().or(kernel.attributes().layout().byte_order());
        let order = stated.filter(|_| !access.flags().contains(AccessFlags::HOST));
        let found = Use { element: kernel[value].ty().element(), order };
        if let Some(known) = uses.get_mut(bases[pointer.index()])
            && !known.contains(&found)
        {
            known.push(found);
        }
    }
    uses
}

/// A file that has been read as far as its data.
pub enum Contents {
    /// It has no header, and this many bytes.
    Bytes(u64, Box<dyn Read>),
    Array(Box<NpyHeader>, Box<dyn Read>),
}

pub fn open(path: &Path) -> Result<Contents> {
    ensure!(
        !has_extension(path, "npz"),
        "it is an archive; save one array of it with `numpy.save`"
    );
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    // A pipe from `<(…)` has no extension, so the first bytes count too.
    let start = read_limited(&mut file, NPY_PREAMBLE)?;
    let is_array = has_extension(path, "npy") || start.starts_with(NPY_MAGIC);
    // From version 2 a header may claim gigabytes, and the library would allocate them.
    let is_huge = matches!(start.get(6..NPY_PREAMBLE), Some(&[2 | 3, _, _, _, a, b]) if a | b != 0);
    let mut file = Box::new(Cursor::new(start).chain(file));
    if !is_array {
        return Ok(Contents::Bytes(size, file));
    }
    ensure!(!is_huge, "its header is too long for an array of numbers");
    Ok(Contents::Array(
        NpyHeader::from_reader(&mut file).context("it is not a whole .npy file")?.into(),
        file,
    ))
}

/// The bytes of a buffer that the kernel loads as `uses`. It reads at most one byte more than `limit`.
pub fn read(path: &Path, limit: usize, uses: &[Use]) -> Result<Vec<u8>> {
    match open(path)? {
        Contents::Bytes(size, file) => {
            check_size(size.into(), limit).and_then(|()| Ok(read_limited(file, limit)?))
        }
        Contents::Array(header, file) => data(&header, &item_type(&header, uses)?, file, limit),
    }
}

/// The data of a `.npy` file, which may have `limit` bytes.
pub fn data(header: &NpyHeader, item: &TypeStr, file: impl Read, limit: usize) -> Result<Vec<u8>> {
    let factors = header.shape().iter().copied().chain([item.size_field()]);
    let size = factors.map(u128::from).fold(1, u128::saturating_mul);
    check_size(size, limit)?;
    let data = read_limited(file, size as usize)?;
    ensure!(
        data.len() as u128 == size,
        "its header promises {size} bytes of data, but it has {}",
        if data.len() as u128 > size { "more".into() } else { data.len().to_string() }
    );
    Ok(data)
}

/// NumPy's letter for `element`, if it has that type.
pub fn kind(element: ScalarMode) -> Option<TypeChar> {
    match element {
        ScalarMode::Float(F16 | F32 | F64) => Some(TypeChar::Float),
        ScalarMode::Int(int) => Some(if int.is_signed() { TypeChar::Int } else { TypeChar::Uint }),
        ScalarMode::Bool => Some(TypeChar::Bool),
        _ => None,
    }
}

/// A whole `.npy` file.
pub fn npy(item: TypeStr, shape: &[u64], bytes: &[u8]) -> Result<Vec<u8>> {
    let header = WriteOptions::new_header_only().dtype(DType::Plain(item)).shape(shape);
    Ok([&header.writer(Vec::new()).write_header_only()?, bytes].concat())
}

/// What `path` gets for the final `bytes` of the parameter `name`. A `.npy` file is a flat array of what
/// `kernel` stores there, or of bytes if that is not one type that NumPy has.
pub fn file_contents(path: &Path, bytes: &[u8], kernel: &Kernel, name: &str) -> Result<Vec<u8>> {
    if !has_extension(path, "npy") {
        return Ok(bytes.into());
    }
    let mut stores = kernel.params().iter().zip(uses(kernel, Direction::Store));
    let dtype = match stores.find(|(param, _)| param.name() == name).map(|it| it.1).as_deref() {
        Some([only]) if bytes.len().is_multiple_of(only.element.size() as usize) => only.dtype(),
        _ => None,
    };
    let item: TypeStr = dtype.as_deref().unwrap_or("|u1").parse()?;
    let length = bytes.len() as u64 / item.size_field();
    npy(item, &[length], bytes)
}

fn check_size(size: u128, limit: usize) -> Result<()> {
    ensure!(size <= limit as u128, "it has {size} bytes, and `--max-memory` leaves {limit}");
    Ok(check_room(size)?)
}

/// The type of an array's items, if the kernel will see in them what NumPy does.
fn item_type(header: &NpyHeader, uses: &[Use]) -> Result<TypeStr> {
    use TypeChar::{Bool, Complex, Float, Int, RawData, Uint};
    let item = match header.dtype() {
        DType::Plain(item)
            if matches!(item.type_char(), Bool | Int | Uint | Float | Complex | RawData) =>
        {
            item
        }
        other => bail!("its dtype is {}, which is not a number", other.descr()),
    };
    ensure!(
        header.order() == Order::C || header.shape().iter().filter(|&&size| size > 1).count() < 2,
        "it is in Fortran order; save `numpy.ascontiguousarray` of it"
    );
    if let Some(Use { element, order }) = uses.first()
        && !uses.iter().any(|it| it.suits(&item))
    {
        let order = order.map(|order| format!("{order}-endian ")).unwrap_or_default();
        bail!(
            "its dtype is '{item}', but the kernel loads {order}{element} from it; convert it with `astype`, or pass its bytes with `view('u1')`"
        );
    }
    Ok(item)
}

impl Use {
    /// NumPy's name for it. A float that NumPy lacks is its bits.
    fn dtype(self) -> Option<String> {
        let kind = kind(self.element)
            .filter(|&it| it != TypeChar::Bool)
            .unwrap_or(TypeChar::Uint)
            .to_str();
        let order = if self.order? == ByteOrder::Big { '>' } else { '<' };
        Some(format!("{order}{kind}{}", self.element.size()))
    }

    /// Unsigned integers may be the bits of anything as wide, and bytes may be anything at all.
    fn suits(self, item: &TypeStr) -> bool {
        let parts = if item.type_char() == TypeChar::Complex { 2 } else { 1 };
        let (size, own_size) = (item.size_field() / parts, u64::from(self.element.size()));
        let is_float = self.element.float().is_some();
        let is_swapped = matches!(
            (item.endianness(), self.order),
            (Endianness::Little, Some(ByteOrder::Big)) | (Endianness::Big, Some(ByteOrder::Little))
        );
        // NumPy's only float of two bytes is f16.
        let is_other_number = match item.type_char() {
            TypeChar::Int | TypeChar::Bool => is_float,
            TypeChar::Float => self.element == BF16.into(),
            _ => false,
        };
        let is_bytes =
            size == 1 && item.type_char() == TypeChar::Uint || own_size == 1 && !is_float;
        is_bytes || size == own_size && !is_swapped && !is_other_number
    }
}
