//! The ways in which a caller may lay out the buffers of a function.

use crate::setting::{Buffer, Owner, Placement, Survey};

/// The most pointers that are each left with nothing to point at.
const MAX_ABSENT: usize = 8;

#[derive(Clone, PartialEq, Eq)]
pub enum Layout {
    Apart,
    /// The buffers are apart, and callees write them.
    Written,
    /// Each pointer is null that may be.
    Null,
    /// This pointer is null, or has only what its attributes promise.
    Absent(Owner),
    /// This buffer lacks its last element.
    Short(Owner),
    /// The first starts this many steps into the second. A step is an element, or what keeps it aligned.
    Inside(Owner, Owner, u64),
}

/// The pairs of buffers that may overlap, and of which the first is written.
fn rivals(survey: &Survey) -> impl Iterator<Item = (&Buffer, &Buffer)> {
    let buffers =
        survey.buffers.iter().filter(|it| it.may_overlap && it.is_accessed && !survey.has_fields);
    let all = buffers.clone().enumerate();
    all.clone().filter(|it| it.1.is_written).flat_map(move |(at, written)| {
        let is_partner = move |&(other_at, other): &(usize, &Buffer)| {
            (other_at > at || !other.is_written)
                && other_at != at
                && other.tag.as_ref().zip(written.tag.as_ref()).is_none_or(|(a, b)| a == b)
                && (other.is_parameter() || written.is_parameter())
        };
        all.clone().filter(is_partner).map(move |(_, other)| (written, other))
    })
}

/// See [`Settings::added_noalias`](crate::Settings::added_noalias).
pub fn added_noalias(original: &Survey, replacement: &Survey) -> Option<String> {
    let is_claimed = |it: &&Buffer| {
        replacement
            .buffers
            .iter()
            .any(|own| own.owner == it.owner && own.is_accessed && own.is_noalias)
    };
    let is_exposed = original.callees.iter().any(|it| it.1.effects.writes.has_other());
    let exposed = original.buffers.iter().filter(|it| is_exposed && it.may_overlap);
    rivals(original)
        .flat_map(|(a, b)| [a, b])
        .chain(exposed)
        .find(is_claimed)
        .map(|it| it.name.clone())
}

impl Layout {
    /// Up to `most` pairs of buffers, at one place and then one step apart either way.
    pub fn overlaps(survey: &Survey, most: usize) -> Vec<Self> {
        let pairs = Vec::from_iter(rivals(survey).take(most));
        let shifted = |(is_swapped, steps): (bool, u64)| {
            pairs.iter().map(move |&(written, other)| {
                // A global is a whole object, so it is inside no other.
                let is_swapped = other.is_parameter() && (is_swapped || !written.is_parameter());
                let [guest, host] = if is_swapped { [other, written] } else { [written, other] };
                Self::Inside(guest.owner.clone(), host.owner.clone(), steps)
            })
        };
        [(false, 0), (false, 1), (true, 1)].into_iter().flat_map(shifted).collect()
    }

    /// Those in which one buffer is absent or short. They show an access that was made unconditional.
    pub fn others(survey: &Survey) -> Vec<Self> {
        let pointers = survey.buffers.iter().filter(|it| it.is_parameter()).take(MAX_ABSENT);
        let absent = pointers.clone().filter(|it| it.may_be_null || it.size > it.promised_size);
        let short = pointers.filter(|it| it.size > it.promised_size.max(it.element_size()));
        absent
            .map(|it| Self::Absent(it.owner.clone()))
            .chain(short.map(|it| Self::Short(it.owner.clone())))
            .collect()
    }

    /// Lays out `buffers`, and says whether they allow that.
    pub fn apply(&self, buffers: &mut [Buffer]) -> bool {
        let find = |owner: &Owner| buffers.iter().position(|it| it.owner == *owner);
        match self {
            Self::Apart => true,
            Self::Written => {
                buffers
                    .iter_mut()
                    .for_each(|it| it.is_written |= it.is_accessed && !it.is_constant);
                buffers.iter().any(|it| it.is_written)
            }
            Self::Null => {
                let optional = buffers.iter_mut().filter(|it| it.may_be_null);
                optional.for_each(|it| it.placement = Placement::Null);
                buffers.iter().any(|it| it.may_be_null)
            }
            Self::Absent(owner) => find(owner).is_some_and(|at| {
                (buffers[at].size, buffers[at].lead) = (0, 0);
                buffers[at].placement =
                    if buffers[at].may_be_null { Placement::Null } else { Placement::Apart };
                true
            }),
            Self::Short(owner) => find(owner).is_some_and(|at| {
                buffers[at].size = buffers[at].size.saturating_sub(buffers[at].element_size());
                true
            }),
            Self::Inside(guest, host, steps) => find(guest)
                .zip(find(host))
                .is_some_and(|(guest, host)| put_inside(buffers, guest, host, *steps)),
        }
    }
}

fn put_inside(buffers: &mut [Buffer], guest: usize, host: usize, steps: u64) -> bool {
    let Buffer { alignment, size, promised_size, lead, .. } = buffers[guest];
    let outer = &mut buffers[host];
    let offset = steps * outer.element_size().max(alignment);
    let end = offset.saturating_add(size.max(promised_size));
    if !outer.is_parameter() && (end > outer.promised_size || lead > 0) {
        return false;
    }
    (outer.size, outer.alignment) = (outer.size.max(end), outer.alignment.max(alignment));
    (outer.lead, outer.is_written) = (outer.lead.max(lead), true);
    buffers[guest].placement = Placement::Inside(host, offset);
    true
}
