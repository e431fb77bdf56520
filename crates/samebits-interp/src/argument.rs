//! What is passed to a kernel.

use std::collections::HashMap;
use std::fmt;

use samebits_graph::Param;
use samebits_types::Extent;

use crate::error::require;
use crate::{Error, Value};

/// What is passed for one parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// A number, a `bool`, a vector or an array.
    Value(Value),
    /// A pointer to the start of a new buffer with these bytes. It is 128-byte aligned.
    Buffer(Vec<u8>),
    /// A pointer into a buffer that was passed before it.
    Alias {
        /// Which buffer, counting only buffers and from 0.
        buffer: usize,
        /// How many bytes into it.
        offset: u64,
    },
}

impl<T: Into<Value>> From<T> for Argument {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}

/// Prints as on the command line. An alias names its buffer by number.
impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) if value.bits().len() == 0 => {
                write!(
                    f,
                    "zero:{}",
                    Vec::from_iter(value.lengths().iter().map(usize::to_string)).join(",")
                )
            }
            Self::Value(value) => write!(f, "{value:#x}"),
            Self::Buffer(bytes) => {
                f.write_str("hex:")?;
                bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
            }
            Self::Alias { buffer, offset } => write!(f, "alias:{buffer}+{offset}"),
        }
    }
}

impl Argument {
    /// Checks that `arguments` can be passed for `params`.
    pub fn check_all(params: &[Param], arguments: &[Self], vscale: u32) -> Result<(), Error> {
        Self::lengths(params, arguments, vscale).map(drop)
    }

    /// Checks the same, and gives the value of each named length.
    pub fn lengths(
        params: &[Param],
        arguments: &[Self],
        vscale: u32,
    ) -> Result<HashMap<&'static str, usize>, Error> {
        let (wanted, given) = (params.len(), arguments.len());
        require!(wanted == given, Arguments, "the kernel takes {wanted} arguments, not {given}");
        let (mut buffers, mut lengths) = (Vec::new(), Lengths::new());
        for (param, argument) in params.iter().zip(arguments) {
            let (name, ty) = (param.name(), param.ty());
            let is_value = matches!(argument, Self::Value(_));
            require!(
                is_value == ty.element().pointer().is_none(),
                Arguments,
                "`{name}` is {ty}, so it takes a {}",
                if is_value { "buffer" } else { "value" }
            );
            match argument {
                Self::Buffer(_) => buffers.push(ty),
                Self::Alias { buffer, .. } => require!(
                    buffers.get(*buffer) == Some(&ty),
                    Arguments,
                    "there is no {ty} buffer {buffer} before `{name}`"
                ),
                Self::Value(value) => {
                    require!(
                        value.element() == ty.element(),
                        Arguments,
                        "`{name}` is {ty}, not {}",
                        value.element()
                    );
                    let (lanes, given) = (ty.lanes_at(vscale), value.bits().len());
                    match ty.is_array() {
                        true => bind(param, &value.lengths(), &mut lengths)?,
                        false => require!(
                            lanes == given,
                            Arguments,
                            "`{name}` has {lanes} lanes, not {given}"
                        ),
                    }
                    check_each(param, value)?;
                }
            }
        }
        Ok(lengths.into_iter().map(|(name, (length, _))| (name, length)).collect())
    }

    /// The same for a mapped call, where each argument that is not uniform has one more dimension in front. It also gives the
    /// length of that.
    pub fn mapped_lengths(
        params: &[Param],
        arguments: &[Self],
    ) -> Result<(usize, HashMap<&'static str, usize>), Error> {
        let (wanted, given) = (params.len(), arguments.len());
        require!(wanted == given, Arguments, "the kernel takes {wanted} arguments, not {given}");
        let (mut rows, mut lengths) = (None, Lengths::new());
        for (param, argument) in params.iter().zip(arguments) {
            let (name, ty) = (param.name(), param.ty());
            let value = match argument {
                Self::Value(value) if value.element() == ty.element() && !ty.is_vector() => value,
                _ => {
                    return Err(Error::new(
                        crate::ErrorKind::Arguments,
                        format!("`{name}` is {ty}, so a mapped call cannot take this for it"),
                    ));
                }
            };
            let mut own = value.lengths();
            if !param.is_uniform() {
                require!(
                    own.len() == ty.extents().len() + 1,
                    Arguments,
                    "`{name}` is {ty}, so a mapped call takes an array of one more dimension, not {}{own:?}",
                    ty.element()
                );
                let (first, other) = *rows.get_or_insert((own[0], name));
                require!(
                    first == own[0],
                    Arguments,
                    "`{other}` has {first} rows and `{name}` has {}",
                    own[0]
                );
                own.remove(0);
            }
            match ty.is_array() {
                true => bind(param, &own, &mut lengths)?,
                false => require!(
                    !param.is_uniform() || value.bits().len() == 1,
                    Arguments,
                    "`{name}` is uniform, so it takes one {ty}"
                ),
            }
            check_each(param, value)?;
        }
        let Some((rows, _)) = rows else {
            return Err(Error::new(
                crate::ErrorKind::Arguments,
                "a mapped call needs a parameter that is not uniform",
            ));
        };
        Ok((rows, lengths.into_iter().map(|(name, (length, _))| (name, length)).collect()))
    }
}

/// Each named length, and the parameter that first gave it.
type Lengths<'p> = HashMap<&'static str, (usize, &'p str)>;

fn bind<'p>(param: &'p Param, given: &[usize], lengths: &mut Lengths<'p>) -> Result<(), Error> {
    let (name, ty) = (param.name(), param.ty());
    let fits = |(&own, &given): (&Extent, &usize)| {
        matches!(own, Extent::Named(_)) || own == Extent::Fixed(given as u64)
    };
    require!(
        ty.extents().len() == given.len() && ty.extents().iter().zip(given).all(fits),
        Arguments,
        "`{name}` is {ty}, but its argument is {}{given:?}{}",
        ty.element(),
        if given.len() == ty.extents().len() + 1 {
            "; a mapped call takes one more dimension"
        } else {
            ""
        }
    );
    for (extent, &length) in ty.extents().iter().zip(given) {
        if let Extent::Named(own) = *extent {
            let (first, other) = *lengths.entry(own).or_insert((length, name));
            require!(
                first == length,
                Arguments,
                "the length `{own}` is {first} in `{other}` and {length} in `{name}`"
            );
        }
    }
    Ok(())
}

fn check_each(param: &Param, value: &Value) -> Result<(), Error> {
    param.bounds().map_or(Ok(()), |_| value.bits().try_for_each(|bits| check_bounds(param, bits)))
}

pub(crate) fn check_bounds(param: &Param, bits: u64) -> Result<(), Error> {
    if let Some(bounds) = param.bounds() {
        let value = Value::from_bits(param.ty().element(), [bits]);
        require!(
            bounds.contains(bits),
            Bounds,
            "`{}` is {value}, which is outside its bounds {bounds}",
            param.name()
        );
    }
    Ok(())
}
