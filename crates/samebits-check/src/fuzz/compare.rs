//! A back end beside the reference engine.

use std::panic::{AssertUnwindSafe, catch_unwind};

use samebits_interp::{Outcome, Reference};

use super::{Answer, Backend, Batch, Refusal};

/// No random kernel takes more, but one that was shrunk might.
const STEP_LIMIT: u64 = 1 << 22;

pub(super) enum Verdict {
    /// This many calls were made.
    Same(usize),
    Skipped,
    Faulty(Box<Fault>),
}

/// A batch that went wrong, without the calls that have no one right answer.
pub(super) struct Fault {
    pub batch: Batch,
    pub wanted: Vec<Outcome>,
    /// The first call that differs and its outcome, or what happened instead.
    pub got: Result<(usize, Outcome), String>,
}

fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Refusal::Failed(format!("a panic: {text}"))
    })
}

pub(super) fn compare(backend: &dyn Backend, batches: &[Batch]) -> Vec<Verdict> {
    let (mut verdicts, mut pending, mut expected) = (Vec::new(), Vec::new(), Vec::new());
    for batch in batches {
        verdicts.push(match without_panic(|| expect(backend, batch)).flatten() {
            Ok((batch, wanted)) => {
                pending.push(batch);
                expected.push((verdicts.len(), wanted));
                Verdict::Skipped
            }
            Err(refusal) => {
                let wanted =
                    batch.interpret(&batch.kernel, backend.machine_for(batch)).unwrap_or_default();
                judge(backend, batch.clone(), wanted, Err(refusal))
            }
        });
    }
    let answers = answers(backend, &pending);
    for ((batch, (place, wanted)), answer) in pending.into_iter().zip(expected).zip(answers) {
        verdicts[place] = judge(backend, batch, wanted, answer);
    }
    verdicts
}

/// The calls that have one right answer, and those answers.
fn expect(backend: &dyn Backend, batch: &Batch) -> Result<(Batch, Vec<Outcome>), Refusal> {
    let machine = batch.machine(backend.machine_for(batch)).with_step_limit(STEP_LIMIT);
    let meaning = backend.meaning(batch)?;
    let mut engine = Reference::new(&meaning, &machine)?;
    let answered = |call: &Vec<_>| {
        let outcome = engine
            .call(call)
            .ok()
            .filter(|it| backend.has_exact_nans() || !it.is_steered_by_nan())?;
        Some((call.clone(), outcome))
    };
    let (calls, wanted): (Vec<_>, _) = batch.calls.iter().filter_map(answered).unzip();
    if calls.is_empty() {
        return Err(Refusal::Unsupported);
    }
    Ok((Batch { kernel: batch.kernel.clone(), calls, ..*batch }, wanted))
}

fn answers(backend: &dyn Backend, batches: &[Batch]) -> Vec<Answer> {
    if batches.is_empty() {
        return Vec::new();
    }
    match (without_panic(|| backend.run_all(batches)), batches) {
        (Ok(answers), _) if answers.len() == batches.len() => answers,
        (Ok(answers), [_]) => {
            vec![Err(Refusal::Failed(format!("{} answers for one batch", answers.len())))]
        }
        (Err(refusal), [_]) => vec![Err(refusal)],
        _ => batches.chunks(1).flat_map(|one| answers(backend, one)).collect(),
    }
}

fn judge(backend: &dyn Backend, batch: Batch, wanted: Vec<Outcome>, answer: Answer) -> Verdict {
    let is_right = if backend.has_exact_nans() { Outcome::matches } else { Outcome::admits };
    let got = match answer {
        Err(Refusal::Unsupported) => return Verdict::Skipped,
        Err(Refusal::Failed(why)) => Err(why),
        Ok(got) if got.len() != wanted.len() => {
            Err(format!("{} outcomes for {} calls", got.len(), wanted.len()))
        }
        Ok(got) => {
            match got.into_iter().enumerate().find(|(call, got)| !is_right(&wanted[*call], got)) {
                Some(difference) => Ok(difference),
                None => return Verdict::Same(wanted.len()),
            }
        }
    };
    Verdict::Faulty(Box::new(Fault { batch, wanted, got }))
}
