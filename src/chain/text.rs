//! A chain as TOML. Every value is written, so that a later change of a default never alters a saved look.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Chain, Edits, Step, Version};
use crate::filters::{self, Kind, Param, Value};

const VERSION: i64 = 1;

impl Chain {
    pub fn to_toml(&self) -> String {
        Edits::from(self.clone()).to_toml()
    }

    /// Named versions are passed over.
    pub fn from_toml(text: &str) -> Result<Self> {
        Ok(Edits::from_toml(text)?.chain)
    }

    fn write_steps(&self, table: &str, text: &mut String) {
        for step in &self.steps {
            *text +=
                &format!("\n[[{table}]]\nfilter = \"{}\"\nenabled = {}\n", step.settings.filter().id, step.enabled);
            for (param, value) in step.settings.iter() {
                text.extend(value.map(|value| format!("{} = {}\n", param.name, write_value(value))));
            }
        }
    }
}

impl Edits {
    pub fn to_toml(&self) -> String {
        let mut text = format!("version = {VERSION}\n");
        self.chain.write_steps("step", &mut text);
        for Version { name, chain } in &self.versions {
            text += &format!("\n[[named_version]]\nname = {}\n", toml::Value::from(name.as_str()));
            chain.write_steps("named_version.step", &mut text);
        }
        text
    }

    /// Letter case does not matter, except in a file's name. Errors name the line.
    pub fn from_toml(text: &str) -> Result<Self> {
        let reader = Reader(text.trim_start_matches('\u{feff}'));
        let root = DeTable::parse(reader.0)
            .map_err(|error| anyhow!("{}: {}", reader.line(&error.span().unwrap_or_default()), error.message()))?;
        let mut root = reader.entries(root.get_ref())?;

        let version = take(&mut root, "version").context("line 1: a chain starts with `version = 1`")?;
        reader.at(version, check_version)?;
        let versions = take(&mut root, "named_version")
            .map(|list| reader.at(list, |list| list.as_array().context("write [[named_version]] in double brackets")))
            .transpose()?;
        let versions = versions.into_iter().flat_map(|list| list.iter()).map(|version| reader.version(version));
        Ok(Self { chain: reader.chain(root)?, versions: versions.collect::<Result<_>>()? })
    }
}

type Item<'a> = &'a Spanned<DeValue<'a>>;
/// Keys are in lower case.
type Entries<'a> = Vec<(String, Item<'a>)>;

struct Reader<'a>(&'a str);

impl Reader<'_> {
    fn line(&self, span: &Range<usize>) -> String {
        format!("line {}", 1 + self.0.bytes().take(span.start).filter(|&byte| byte == b'\n').count())
    }

    fn at<'a, T>(&self, item: Item<'a>, read: impl FnOnce(&'a DeValue<'a>) -> Result<T>) -> Result<T> {
        read(item.get_ref()).with_context(|| self.line(&item.span()))
    }

    fn entries<'a>(&self, table: &'a DeTable<'a>) -> Result<Entries<'a>> {
        let mut entries = Entries::new();
        for (key, value) in table {
            let name = key.get_ref().to_ascii_lowercase();
            ensure!(
                entries.iter().all(|(earlier, _)| *earlier != name),
                "{}: `{name}` is spelled in two ways; use one",
                self.line(&key.span())
            );
            entries.push((name, value));
        }
        Ok(entries)
    }

    /// The steps among `entries`, which may hold nothing else.
    fn chain(&self, mut entries: Entries) -> Result<Chain> {
        let steps = take(&mut entries, "step");
        if let Some((key, value)) = entries.first() {
            bail!("{}: `{key}` is not part of a chain; each step starts with [[step]]", self.line(&value.span()));
        }
        let Some(steps) = steps else { return Ok(Chain::default()) };
        let steps = self.at(steps, |steps| {
            let steps = steps.as_array().context("each step starts with [[step]], in double brackets")?;
            ensure!(
                steps.len() <= Chain::MAX_STEPS,
                "a chain has at most {} steps, not {}",
                Chain::MAX_STEPS,
                steps.len()
            );
            Ok(steps)
        })?;
        Ok(Chain { steps: steps.iter().map(|step| self.step(step)).collect::<Result<_>>()? })
    }

    fn version(&self, item: Item) -> Result<Version> {
        let mut entries =
            self.entries(self.at(item, |version| version.as_table().context("a named version is a table"))?)?;
        let name = take(&mut entries, "name")
            .with_context(|| format!("{}: the version has no `name`", self.line(&item.span())))?;
        Ok(Version { name: self.at(name, as_typed)?, chain: self.chain(entries)? })
    }

    fn step(&self, item: Item) -> Result<Step> {
        let mut entries =
            self.entries(self.at(item, |step| step.as_table().context("a step starts with [[step]]"))?)?;
        let id = take(&mut entries, "filter")
            .with_context(|| format!("{}: the step has no `filter`", self.line(&item.span())))?;
        let mut step = Step::new(self.at(id, |id| filters::find(&as_typed(id)?))?);
        if let Some(enabled) = take(&mut entries, "enabled") {
            let switch = Param::flag("enabled", true, "");
            step.enabled = self.at(enabled, |flag| switch.parse(&as_typed(flag)?))? == Value::Flag(true);
        }
        for (name, value) in entries {
            self.at(value, |value| match (step.settings.filter().param(&name)?.1.kind, value) {
                (Kind::File { .. }, DeValue::Array(bytes)) => {
                    step.settings.set(&name, Some(Value::File(read_path(bytes)?)))
                }
                _ => step.settings.set_text(&name, &as_typed(value)?),
            })?;
        }
        Ok(step)
    }
}

fn take<'a>(entries: &mut Entries<'a>, key: &str) -> Option<Item<'a>> {
    entries.iter().position(|(name, _)| name == key).map(|index| entries.remove(index).1)
}

fn check_version(value: &DeValue) -> Result<()> {
    let text = as_typed(value)?;
    let version = text.trim().parse::<f64>().unwrap_or(f64::NAN);
    if version > VERSION as f64 {
        bail!("this chain is in format {text}, from a newer Halation; this one reads format {VERSION}");
    }
    ensure!(version == VERSION as f64, "`{text}` is not a format version; write `version = {VERSION}`");
    Ok(())
}

/// A value as it would be typed on the command line, so that one reader checks both.
fn as_typed(value: &DeValue) -> Result<String> {
    Ok(match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(whole) if whole.radix() == 10 => whole.as_str().to_owned(),
        DeValue::Integer(whole) => i64::from_str_radix(whole.as_str(), whole.radix())?.to_string(),
        DeValue::Float(number) => number.as_str().to_owned(),
        DeValue::Boolean(flag) => flag.to_string(),
        DeValue::Array(items) => {
            let separator = if items.iter().any(|item| item.get_ref().is_array()) { ";" } else { " " };
            items.iter().map(|item| as_typed(item.get_ref())).collect::<Result<Vec<_>>>()?.join(separator)
        }
        DeValue::Datetime(_) | DeValue::Table(_) => bail!("a {} is not a parameter's value", value.type_str()),
    })
}

fn write_value(value: &Value) -> String {
    fn list(items: impl Iterator<Item = String>) -> String {
        format!("[{}]", items.collect::<Vec<_>>().join(", "))
    }
    // Debug uses an exponent where Display would give more digits than a TOML integer holds.
    let number = |number: &f64| format!("{number:?}").trim_end_matches(".0").to_owned();
    let quoted = |text: &str| toml::Value::from(text).to_string();
    match value {
        Value::Number(single) => number(single),
        Value::Flag(flag) => flag.to_string(),

        Value::List(numbers) => list(numbers.iter().map(number)),
        Value::Grid(rows) => list(rows.iter().map(|row| list(row.iter().map(number)))),
        Value::Colors(_) => list(value.to_string().split(' ').map(quoted)),
        Value::File(path) => match path.to_str() {
            Some(name) => quoted(&name.replace(std::path::MAIN_SEPARATOR, "/")),
            None => list(path_bytes(path).iter().map(u8::to_string)),
        },
        _ => quoted(&value.to_string()),
    }
}

/// TOML holds only Unicode, so any other name is stored as a list of its bytes.
fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

fn read_path(items: &toml::de::DeArray) -> Result<PathBuf> {
    let byte =
        |item: &Spanned<DeValue>| as_typed(item.get_ref())?.parse::<u8>().context("a file is one name in quotes");
    let bytes = items.iter().map(byte).collect::<Result<Vec<u8>>>()?;
    #[cfg(unix)]
    let name: std::ffi::OsString = std::os::unix::ffi::OsStringExt::from_vec(bytes);
    #[cfg(not(unix))]
    let name = String::from_utf8(bytes).context("this system cannot name the file")?;
    Ok(name.into())
}
