//! One image's chain, and every state that it has been in.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::chain::{Chain, Step};
use crate::filters::{Blend, Settings, Value};
use crate::ui::text;

const MOST_ENTRIES: usize = 1000;
/// A nudge or a double-click this soon after a change to the same number amends that change.
const AMEND_SECONDS: f64 = 0.6;

pub struct History {
    /// What the controls edit. It runs ahead of the entries during a drag.
    pub chain: Chain,
    entries: Vec<Entry>,
    position: usize,
    is_dragging: bool,
    /// The number that the newest entry changed, and when.
    last_change: Option<(Subject, f64)>,
}

pub struct Entry {
    pub label: String,
    pub chain: Chain,
    /// Orders the changes to all images. A change that was made to several has the same stamp in each.
    pub stamp: Stamp,
    /// Orders the undoing of changes likewise.
    undone: Option<Stamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    serial: u64,
    pub is_shared: bool,
}

impl Stamp {
    pub fn next(is_shared: bool) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { serial: NEXT.fetch_add(1, Ordering::Relaxed), is_shared }
    }
}

/// A step's index, and one of its parameters.
type Subject = (usize, &'static str);

impl History {
    pub fn new(chain: Chain) -> Self {
        let label = if chain.steps.is_empty() { "Original" } else { "As opened" }.to_owned();
        let entries = vec![Entry { label, chain: chain.clone(), stamp: Stamp::next(false), undone: None }];
        Self { chain, entries, position: 0, is_dragging: false, last_change: None }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// The chain without the drag in progress.
    pub fn settled(&self) -> &Chain {
        &self.entries[self.position].chain
    }

    pub fn is_dragging(&self) -> bool {
        self.is_dragging
    }

    /// Records what the controls did to `chain`, once the pointer lets go. So one drag is one entry.
    /// Returns whether the entries changed.
    pub fn settle(&mut self, pointer_is_down: bool, now: f64) -> bool {
        let is_changed = self.chain != *self.settled();
        let was_dragging = self.is_dragging;
        self.is_dragging = pointer_is_down && (was_dragging || is_changed);
        if !is_changed || self.is_dragging {
            return false;
        }
        let (label, subject) = describe(self.settled(), &self.chain);
        let is_recent = |(last, time): (Subject, f64)| Some(last) == subject && now - time < AMEND_SECONDS;
        if !was_dragging && self.last_change.is_some_and(is_recent) {
            self.entries.truncate(self.position);
            self.position -= 1;
        }
        if self.replace(self.chain.clone(), label, Stamp::next(false)) {
            self.last_change = subject.map(|subject| (subject, now));
        }
        true
    }

    /// Makes `chain` the newest entry. Returns false if it changes nothing.
    pub fn replace(&mut self, chain: Chain, label: String, stamp: Stamp) -> bool {
        let is_changed = chain != *self.settled();
        if is_changed {
            self.entries.truncate(self.position + 1);
            self.entries.push(Entry { label, chain, stamp, undone: None });
            if self.entries.len() > MOST_ENTRIES {
                // The state in which the image was opened always stays.
                self.entries.remove(1);
            }
            self.position = self.entries.len() - 1;
        }
        self.go_to(self.position);
        is_changed
    }

    pub fn go_to(&mut self, position: usize) {
        let passed = self.entries.iter_mut().take(self.position + 1).skip(position.saturating_add(1));
        passed.rev().for_each(|entry| entry.undone = Some(Stamp::next(false)));
        self.position = position.min(self.entries.len() - 1);
        self.chain = self.settled().clone();
        self.last_change = None;
    }

    pub fn undoable(&self) -> Option<Stamp> {
        (self.position > 0).then(|| self.entries[self.position].stamp)
    }

    /// When the change that can be redone was undone.
    pub fn undone(&self) -> Option<Stamp> {
        self.entries.get(self.position + 1)?.undone
    }

    pub fn redoable(&self) -> Option<Stamp> {
        self.entries.get(self.position + 1).map(|entry| entry.stamp)
    }
}

/// Names a change, and gives its subject if it changed one number.
fn describe(before: &Chain, after: &Chain) -> (String, Option<Subject>) {
    let (old, new) = (&before.steps, &after.steps);
    let index = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let name = |step: &Step| step.settings.filter().name;
    if new.len() != old.len() {
        let (verb, longer) = if new.len() > old.len() { ("Add", new) } else { ("Remove", old) };
        return (format!("{verb} {}", name(&longer[index])), None);
    }
    if old[index + 1..] != new[index + 1..] {
        return ("Reorder filters".to_owned(), None);
    }
    let (old, new) = (&old[index], &new[index]);
    if old.enabled != new.enabled {
        return (format!("{} {}", name(new), if new.enabled { "on" } else { "off" }), None);
    }
    if old.blend != new.blend && old.settings == new.settings {
        let (change, number) = describe_blend(&old.blend, &new.blend);
        return (format!("{}: {change}", name(new)), number.map(|number| (index, number)));
    }
    let changed: Vec<_> = new.settings.iter().filter(|(param, value)| old.settings.get(param.name) != *value).collect();
    let [(param, value)] = changed[..] else {
        let is_reset = new.settings == Settings::defaults(new.settings.filter());
        return (format!("{} {}", if is_reset { "Reset" } else { "Adjust" }, name(new)), None);
    };
    let label = format!("{}: {}", name(new), text::name_of(param));
    match value {
        Some(Value::Number(number)) => (format!("{label} {}", text::number(*number)), Some((index, param.name))),
        Some(value @ (Value::Choice(_) | Value::Flag(_))) => (format!("{label} {value}"), None),
        Some(Value::Formula(_)) => (label, Some((index, param.name))),
        Some(_) => (label, None),
        None => (format!("{label} not set"), Some((index, param.name))),
    }
}

/// Names a change, and the number that it changed, if that is all.
fn describe_blend(old: &Blend, new: &Blend) -> (String, Option<&'static str>) {
    let (before, after) = (&old.mask.parts, &new.mask.parts);
    let same = before.iter().zip(after).take_while(|(before, after)| before == after).count();
    if old.opacity != new.opacity {
        return (format!("Opacity {}%", text::number(100.0 * new.opacity)), Some("opacity"));
    }
    if before == after && old.mask.feather != new.mask.feather {
        return (format!("Feather {}%", text::number(new.mask.feather)), Some("mask feather"));
    }
    let change = match (before.get(same), after.get(same)) {
        _ if old.mode != new.mode => text::label(new.mode),
        (Some(part), _) if after.len() < before.len() => format!("Remove {}", part.shape().name().to_lowercase()),
        (None, Some(part)) => format!("Add {}", part.shape().name().to_lowercase()),
        (Some(old), Some(new)) if old.strokes != new.strokes => "Stroke".to_owned(),
        (_, Some(part)) => part.shape().name().to_owned(),
        (_, None) => "Invert mask".to_owned(),
    };
    (change, None)
}
