//! What a verification found.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use samebits_graph::Rule;
use samebits_target::Accuracy;
use serde::{Deserialize, Serialize};

use super::claim::bears_out;
use super::{Claim, Depth};
use crate::rules::{Proof, RuleReport};
use crate::shard::Part;
use crate::shard::json::as_text;
use crate::sweep::SweepReport;

/// What a verification found. It prints as tables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VerifyReport {
    pub(super) job: Setup,
    pub(super) results: Results,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Setup {
    pub depth: Depth,
    pub only: Option<String>,
    pub lowerings: String,
    pub total_claims: usize,
    pub total_rules: usize,
    /// The solver that the rules were put to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub solver: Option<String>,
}

/// Each list is in the order of its numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Results {
    pub claims: Vec<Measurement>,
    pub rules: Vec<CheckedRule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Measurement {
    pub number: usize,
    #[serde(with = "as_text")]
    pub accuracy: Accuracy,
    pub target: String,
    pub sweep: SweepReport,
}

impl Measurement {
    pub fn new(number: usize, claim: &Claim, sweep: SweepReport) -> Self {
        Self { number, accuracy: claim.accuracy, target: claim.target.name().into(), sweep }
    }

    pub fn holds(&self) -> bool {
        bears_out(&self.sweep, self.accuracy)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct CheckedRule {
    number: usize,
    pub rule: String,
    pub instances: u32,
    pub cases: u64,
    pub counterexample: Option<String>,
    /// Why that solver did not prove it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unproved: Option<String>,
}

impl CheckedRule {
    pub fn new(number: usize, rule: &Rule, report: RuleReport) -> Self {
        Self {
            number,
            rule: rule.to_string(),
            instances: report.instances as u32,
            cases: report.cases,
            counterexample: report.counterexample.map(|found| found.to_string()),
            unproved: if let Some(Proof::Sampled(why)) = report.proof { Some(why) } else { None },
        }
    }
}

impl VerifyReport {
    /// Whether every claim that was measured holds, and every rule that was checked is sound.
    pub fn holds(&self) -> bool {
        self.results.claims.iter().all(Measurement::holds)
            && self.results.rules.iter().all(|rule| rule.counterexample.is_none())
    }
}

impl Part for VerifyReport {
    fn absorb(&mut self, other: Self) {
        let Results { claims, rules } = &mut self.results;
        let mut joined = BTreeMap::new();
        for claim in claims.drain(..).chain(other.results.claims) {
            match joined.entry(claim.number) {
                Entry::Vacant(place) => _ = place.insert(claim),
                Entry::Occupied(known) => known.into_mut().sweep.absorb(claim.sweep),
            }
        }
        claims.extend(joined.into_values());
        rules.extend(other.results.rules);
        rules.sort_by_key(|rule| rule.number);
    }

    fn is_complete(&self) -> bool {
        let Results { claims, rules } = &self.results;
        claims.iter().map(|claim| claim.number).eq(0..self.job.total_claims)
            && claims.iter().all(|claim| claim.sweep.is_complete())
            && rules.iter().map(|rule| rule.number).eq(0..self.job.total_rules)
    }

    fn holds(&self) -> bool {
        self.holds()
    }
}
