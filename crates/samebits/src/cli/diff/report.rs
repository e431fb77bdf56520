//! What `diff` prints of its verdicts.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Value, json};

use crate::check::diff::{Obstacle, Side, Verdict};
use crate::graph::syntax::counted;

/// `name` as its programmer wrote it, if Rust or C++ has mangled it.
pub fn demangled(name: &str) -> String {
    let of_rust = rustc_demangle::try_demangle(name).ok().map(|it| format!("{it:#}"));
    let of_cpp =
        || cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"))?.demangle().ok();
    of_rust.or_else(of_cpp).unwrap_or_else(|| name.into()).replace(char::is_control, "\u{fffd}")
}

/// What is known of one function.
pub struct Entry<'a> {
    pub name: &'a str,
    pub verdict: Verdict,
    /// The commands that make the two calls of a difference again.
    pub replay: Vec<String>,
    /// The pass that breaks it.
    pub pass: Option<String>,
}

impl Entry<'_> {
    /// Its verdict in a word or two, and what that rests on.
    fn kind(&self) -> (&'static str, String) {
        match &self.verdict {
            Verdict::Same(coverage) => ("same", coverage.basis().into()),
            Verdict::Differs(_) => ("differs", self.pass.clone().unwrap_or_default()),
            Verdict::NotChecked(obstacle) => ("not checked", obstacle.reason()),
            _ => ("not checked", String::new()),
        }
    }

    pub fn json(&self) -> Value {
        let (verdict, reason) = self.kind();
        let mut entry =
            json!({ "name": self.name, "demangled": demangled(self.name), "verdict": verdict });
        let details = match &self.verdict {
            Verdict::Same(it) => {
                json!({ "basis": reason, "calls": it.calls(), "not_proved": it.unproved() })
            }
            Verdict::Differs(it) => {
                let [a, b] = [Side::A, Side::B].map(|side| it.behaviour(side).to_string());
                let input = it.has_defined_arguments().then(|| it.words(Side::A));
                json!({ "input": input, "a": a, "b": b, "note": it.note(), "replay": self.replay, "pass": self.pass })
            }
            Verdict::NotChecked(Obstacle::Refused(side, error)) => {
                json!({ "reason": reason, "side": side.to_string(), "line": error.location().line })
            }
            _ => json!({ "reason": reason }),
        };
        details
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| entry[key] = value.clone());
        entry["text"] = self.verdict.to_string().into();
        entry
    }
}

impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {:#}", demangled(self.name), self.verdict)?;
        self.pass.iter().try_for_each(|pass| writeln!(f, "  pass:   {pass}"))?;
        self.replay
            .iter()
            .zip(["replay:", ""])
            .try_for_each(|(command, label)| writeln!(f, "  {label:7} {command}"))
    }
}

/// How many functions had each verdict, for each reason.
#[derive(Default)]
pub struct Totals(BTreeMap<&'static str, BTreeMap<String, usize>>);

const VERDICTS: [&str; 3] = ["same", "differs", "not checked"];

impl Totals {
    pub fn add(&mut self, entry: &Entry<'_>) {
        let (verdict, reason) = entry.kind();
        *self.0.entry(verdict).or_default().entry(reason).or_default() += 1;
    }

    pub fn count(&self, verdict: &str) -> usize {
        self.0.get(verdict).map_or(0, |reasons| reasons.values().sum())
    }

    pub fn functions(&self) -> usize {
        VERDICTS.iter().map(|verdict| self.count(verdict)).sum()
    }

    pub fn json(&self) -> Value {
        VERDICTS.iter().map(|&verdict| (verdict, self.count(verdict))).collect()
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [same, differs, unchecked] = VERDICTS.map(|verdict| self.count(verdict));
        let differ = if differs == 1 { "differs" } else { "differ" };
        writeln!(
            f,
            "{}: {same} same, {differs} {differ}, {unchecked} not checked",
            counted(self.functions(), "function")
        )?;
        for verdict in VERDICTS {
            let mut reasons = Vec::from_iter(
                self.0.get(verdict).into_iter().flatten().filter(|it| !it.0.is_empty()),
            );
            reasons.sort_by_key(|it| std::cmp::Reverse(it.1));
            reasons
                .iter()
                .try_for_each(|(reason, count)| writeln!(f, "{count:>7} {verdict}: {reason}"))?;
        }
        Ok(())
    }
}
