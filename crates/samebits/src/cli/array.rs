//! Arrays in NumPy's `.npy` files.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use npyz::{DType, Endianness, Order, TypeChar};

use super::buffer::{self, Contents, kind};
use super::source::has_extension;
use crate::interp::Value;
use crate::types::{ByteOrder, ScalarMode, Type};

/// A float that NumPy lacks is its bits, or what `ml_dtypes` saves.
pub fn read(path: &Path, element: ScalarMode, limit: usize) -> Result<Value> {
    let Contents::Array(header, file) = buffer::open(path)? else {
        bail!("it is no .npy file; write one with `numpy.save`");
    };
    let kinds = kind(element).map_or(vec![TypeChar::Uint, TypeChar::RawData], |own| vec![own]);
    let item = match header.dtype() {
        DType::Plain(item)
            if kinds.contains(&item.type_char())
                && item.size_field() == u64::from(element.size()) =>
        {
            item
        }
        other if kinds.len() == 1 => {
            bail!("its dtype is {}, not {element}; convert it with `astype`", other.descr())
        }
        other => bail!(
            "its dtype is {}; convert it to {element}, and save the bits of that as 'u{}'",
            other.descr(),
            element.size()
        ),
    };
    let lengths =
        Vec::from_iter(header.shape().iter().map(|&it| usize::try_from(it).unwrap_or(usize::MAX)));
    ensure!(lengths.len() <= 3, "it has {} dimensions; reshape it", lengths.len());
    let mut bytes = buffer::data(&header, &item, file, limit)?;
    if header.order() == Order::Fortran && lengths.len() > 1 {
        bytes = by_rows(&bytes, &lengths, element.size() as usize);
    }
    let order =
        if item.endianness() == Endianness::Big { ByteOrder::Big } else { ByteOrder::Little };
    Ok(Value::from_bytes(element, &lengths, &bytes, order)?)
}

/// The items of `size` bytes, whose first index changes fastest, with the last changing fastest.
fn by_rows(bytes: &[u8], lengths: &[usize], size: usize) -> Vec<u8> {
    let mut sorted = Vec::with_capacity(bytes.len());
    for index in 0..bytes.len() / size {
        let step = |(rest, place): (usize, usize), length: &usize| {
            (rest / length, place * length + rest % length)
        };
        sorted.extend_from_slice(
            &bytes[lengths.iter().rev().fold((index, 0), step).1 * size..][..size],
        );
    }
    sorted
}

/// What `path` gets for a result of the type `ty`: a `.npy` file, or else little-endian bytes.
pub fn file_contents(path: &Path, value: &Value, ty: Type, is_mapped: bool) -> Result<Vec<u8>> {
    let (element, bytes) = (value.element(), value.to_bytes(ByteOrder::Little));
    if !has_extension(path, "npy") {
        return Ok(bytes);
    }
    let shape = Vec::from_iter(
        value.lengths().iter().filter(|_| is_mapped || !ty.is_scalar()).map(|&it| it as u64),
    );
    let order = if element.size() == 1 { '|' } else { '<' };
    let item =
        format!("{order}{}{}", kind(element).unwrap_or(TypeChar::Uint).to_str(), element.size());
    buffer::npy(item.parse()?, &shape, &bytes)
}
