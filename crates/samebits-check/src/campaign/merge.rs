//! Joining the reports of all the shards of one job.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde_json::{Map, Value};

use super::{Shard, ShardReport};
use crate::{Error, ReportError};

/// The most missing shards that an error lists.
const MAX_LISTED: usize = 20;

/// All that must be equal in every shard, by name.
fn identity(report: &ShardReport) -> Vec<(String, Value)> {
    let mut stored = serde_json::to_value(&report.0).expect("every key is a string");
    let job = stored["job"].as_object_mut().map_or_else(Map::new, std::mem::take);
    let heading = ["release", "kind"].map(|key| (key.to_owned(), stored[key].take()));
    let count = ("number of shards".to_owned(), report.shard().count().into());
    heading.into_iter().chain(job).chain([count]).collect()
}

fn check_none_is_missing(present: &BTreeMap<u32, String>, count: u32) -> Result<(), ReportError> {
    let missing = count as usize - present.len();
    if missing == 0 {
        return Ok(());
    }
    let name = |index| match index == count {
        true => format!("{count}/{count} (or 0/{count})"),
        false => format!("{index}/{count}"),
    };
    let absent = (1..=count).filter(|index| !present.contains_key(index));
    let names: Vec<String> = absent.take(MAX_LISTED).map(name).collect();
    let (verb, more) =
        (if missing == 1 { "is" } else { "are" }, if missing > MAX_LISTED { ", …" } else { "" });
    Err(ReportError::Missing(format!(
        "{missing} of {count} shards {verb} missing: {}{more}",
        names.join(", ")
    )))
}

/// The report of a whole job, from those of its shards in any order. Each comes with a name for
/// errors, such as its path.
///
/// It is an error if a shard is missing, is there twice, or belongs to another job.
pub fn merge(
    reports: impl IntoIterator<Item = (impl Display, ShardReport)>,
) -> Result<ShardReport, Error> {
    let mut reports = reports.into_iter().map(|(name, report)| (name.to_string(), report));
    let (first, mut whole) = reports.next().ok_or(ReportError::Empty)?;
    let (wanted, mut present) =
        (identity(&whole), BTreeMap::from([(whole.shard().index(), first.clone())]));
    for (name, report) in reports {
        let (found, shard) = (identity(&report), report.shard());
        if let Some(((key, own), (_, other))) = wanted.iter().zip(&found).find(|(a, b)| a != b) {
            return Err(ReportError::Mismatched(format!(
                "{first} and {name} are mismatched: the {key} is {own} in one, and {other} in the other"
            )).into());
        }
        if let Some(earlier) = present.insert(shard.index(), name.clone()) {
            return Err(ReportError::Repeated(format!(
                "shard {shard} is repeated, in {earlier} and {name}"
            ))
            .into());
        }
        whole.0.findings.absorb(report.0.findings);
    }
    check_none_is_missing(&present, whole.shard().count())?;
    if !whole.findings().part().is_complete() {
        return Err(ReportError::Incomplete.into());
    }
    whole.0.shard = Shard::WHOLE;
    Ok(whole)
}
