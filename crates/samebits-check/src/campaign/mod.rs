//! Splitting a long check among machines, and joining what they find.
//!
//! Each machine runs the same check with its own [`Shard`], and saves a [`ShardReport`]. [`merge`]
//! gives the report that one machine would have made alone.
//!
//! ```
//! use samebits_check::campaign::{Shard, ShardReport, merge};
//! use samebits_check::oracle::Function;
//! use samebits_check::sweep::Sweep;
//!
//! let run = |shard: Shard| {
//!     let sweep = Sweep::new(Function::Sqrt).with_range(1.0..=1.01).with_shard(shard);
//!     sweep.unary(f32::sqrt).map(|report| ShardReport::new(shard, report))
//! };
//! let saved = [run("1/2".parse()?)?.to_json(), run("2/2".parse()?)?.to_json()];
//!
//! let [first, second] = saved.map(|json| ShardReport::from_json(json.as_bytes()));
//! assert_eq!(merge([("first", first?), ("second", second?)])?, run(Shard::WHOLE)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod file;
mod findings;
pub(crate) mod json;
mod merge;
mod report;
mod shard;

use sha2::{Digest, Sha256};

pub use file::OutputFile;
pub use findings::Findings;
pub(crate) use findings::Part;
pub use merge::merge;
pub use report::ShardReport;
pub use shard::Shard;

/// A short name for `bytes`, by which shards can tell that they checked the same thing. It is how
/// their SHA-256 begins.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
