//! Arrays as words: `1,2,3`, `1,2/3,4`, `zero:2,3`, `@x.npy`.

use samebits_interp::{Value, check_room};
use samebits_types::{ByteOrder, Extent, Type, U64};

use super::{ReadArray, parse_scalar};

/// An array of `ty`, with one more dimension in front if it `has_rows`. It may have `limit` bytes.
pub(super) fn array(
    ty: Type,
    has_rows: bool,
    word: &str,
    limit: usize,
    read: ReadArray<'_>,
) -> Result<Value, String> {
    let extents = Vec::from_iter(
        has_rows.then_some(Extent::Named("")).into_iter().chain(ty.extents().iter().copied()),
    );
    if let Some(path) = word.strip_prefix('@') {
        return read(path, ty.element(), limit)
            .map_err(|error| format!("cannot read {path}: {error}"));
    } else if let Some(lengths) = word.strip_prefix("zero:") {
        return zeros(ty, lengths, limit);
    }
    if word.to_lowercase().ends_with(".npy") {
        return Err(format!("for a file, write `@{word}`"));
    }
    // A matrix may also be written as Python prints it.
    let word = word.replace("], [", "/").replace("],[", "/");
    let bare = word.trim().trim_start_matches('[').trim_end_matches(']').trim_end_matches(',');
    let rows = Vec::from_iter(
        bare.split('/')
            .filter(|_| !["", "empty"].contains(&bare))
            .map(|row| Vec::from_iter(row.split(','))),
    );
    let (count, columns) = (rows.iter().map(Vec::len).sum(), rows.first().map_or(0, Vec::len));
    if let Some(odd) = rows.iter().position(|row| row.len() != columns) {
        return Err(format!(
            "row 1 has {columns} elements, and row {} has {}",
            odd + 1,
            rows[odd].len()
        ));
    }
    let divides = |length: u64| rows.len() <= 1 && length > 0 && count % length as usize == 0;
    let lengths = match extents[..] {
        [_] if rows.len() > 1 => return Err("it has one dimension, so no `/`".into()),
        [_] => vec![count],
        [_, Extent::Fixed(columns)] if divides(columns) => {
            vec![count / columns as usize, columns as usize]
        }
        [Extent::Fixed(rows), _] if divides(rows) => vec![rows as usize, count / rows as usize],
        [_, _] => vec![rows.len(), columns],
        _ => return Err("an array of three dimensions must come from a .npy file".into()),
    };
    let bits = rows.iter().flatten().map(|word| parse_scalar(ty.element(), word.trim()));
    let bits = bits.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
    Value::from_bits(ty.element(), bits).with_lengths(&lengths).map_err(|error| error.to_string())
}

fn zeros(ty: Type, lengths: &str, limit: usize) -> Result<Value, String> {
    let length =
        |word| parse_scalar(U64.into(), word).map(|it| usize::try_from(it).unwrap_or(usize::MAX));
    let lengths = lengths.split(',').map(length).collect::<Result<Vec<_>, _>>();
    let lengths =
        lengths.map_err(|error| format!("`zero:` takes a length for each dimension: {error}"))?;
    let size = lengths.iter().fold(ty.element().size() as usize, |all, &it| all.saturating_mul(it));
    if size > limit {
        return Err(format!("it is larger than the {limit} bytes that `--max-memory` allows"));
    }
    check_room(size as u128).map_err(|error| format!("{error}, whatever `--max-memory` allows"))?;
    Value::from_bytes(ty.element(), &lengths, &vec![0; size], ByteOrder::HOST)
        .map_err(|error| error.to_string())
}
