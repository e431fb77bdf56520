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
mod merge;
mod report;

pub use file::OutputFile;
pub use findings::Findings;
pub use merge::merge;
pub use report::ShardReport;

pub use crate::shard::{Shard, digest};
