//! A filter, or the shape of a mask's part, with checked values for its parameters.

use std::path::Path;

use anyhow::{Context, Result};

use super::{Filter, Kind, Param, Value};

/// What has a parameter table.
pub trait Parameterised: Copy {
    fn id(self) -> &'static str;
    fn params(self) -> &'static [Param];

    fn check(self, param: &Param, value: &Value) -> Result<()> {
        param.check(value)
    }
}

impl Parameterised for &'static Filter {
    fn id(self) -> &'static str {
        self.id
    }

    fn params(self) -> &'static [Param] {
        self.params
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings<Owner = &'static Filter> {
    owner: Owner,
    /// One for each parameter, in the table's order.
    values: Vec<Option<Value>>,
}

impl<Owner: Parameterised> Settings<Owner> {
    pub fn defaults(owner: Owner) -> Self {
        Self { owner, values: owner.params().iter().map(Param::default_value).collect() }
    }

    pub(super) fn owner(&self) -> Owner {
        self.owner
    }

    /// `None` for a parameter that is unset, or that the table lacks.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find(|(param, _)| param.name == name)?.1
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static Param, Option<&Value>)> {
        self.owner.params().iter().zip(self.values.iter().map(Option::as_ref))
    }

    /// Sets a parameter, or restores its default for `None`. A refused value changes nothing.
    pub fn set(&mut self, name: &str, value: Option<Value>) -> Result<()> {
        let (index, param) = Param::find(self.owner.params(), name, self.owner.id())?;
        if let Some(value) = &value {
            self.owner.check(param, value).context(self.owner.id())?;
        }
        self.values[index] = value.or_else(|| param.default_value());
        Ok(())
    }

    /// Sets a parameter from text as it is typed on the command line.
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<()> {
        let (_, param) = Param::find(self.owner.params(), name, self.owner.id())?;
        self.set(name, Some(param.parse(text).context(self.owner.id())?))
    }
}

impl Settings {
    pub fn filter(&self) -> &'static Filter {
        self.owner
    }

    /// The parameter that is set and takes this one's place.
    pub fn replacement(&self, param: &Param) -> Option<&'static str> {
        param.replaced_by.iter().copied().find(|name| self.get(name).is_some())
    }

    /// Whether the choice that a parameter depends on, if any, is the one that uses it.
    pub fn applies(&self, param: &Param) -> bool {
        param.only_for.is_none_or(|(choice, option)| self.get(choice) == Some(&Value::Choice(option)))
    }

    /// For each parameter that has left its default to no effect, the reason.
    pub fn unused(&self) -> impl Iterator<Item = String> {
        let changed = self.iter().filter(|(param, value)| *value != param.default_value().as_ref());
        changed.filter_map(|(param, _)| {
            let reason = match param.only_for.filter(|_| !self.applies(param)) {
                Some((choice, option)) => format!("without `{choice}={option}`"),
                None => format!("beside `{}`", self.replacement(param)?),
            };
            Some(format!("{}: `{}` has no effect {reason}", self.owner.id, param.name))
        })
    }

    /// A filter that is about a file has it as its first parameter, and cannot run until that is set.
    pub fn missing_file(&self) -> Option<&'static Param> {
        let (param, value) = self.iter().next()?;
        (matches!(param.kind, Kind::File { .. }) && value.is_none()).then_some(param)
    }
}

/// Typed access for filters. Asking for a kind that the table does not give is a bug.
impl<Owner: Parameterised> Settings<Owner> {
    pub(super) fn optional_number(&self, name: &str) -> Option<f64> {
        if let Value::Number(number) = self.get(name)? { Some(*number) } else { None }
    }

    pub fn number(&self, name: &str) -> f64 {
        self.optional_number(name).expect("a number with a default")
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        self.get(name) == Some(&Value::Flag(true))
    }

    pub(super) fn choice(&self, name: &str) -> &'static str {
        let Some(Value::Choice(choice)) = self.get(name) else { panic!("`{name}` is not a choice") };
        choice
    }

    /// Empty when unset.
    pub(super) fn list(&self, name: &str) -> &[f64] {
        if let Some(Value::List(list)) = self.get(name) { list } else { &[] }
    }

    pub(super) fn file(&self) -> Option<&Path> {
        if let Value::File(path) = self.get("file")? { Some(path) } else { None }
    }
}
