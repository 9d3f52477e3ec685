//! Reads chains from TOML.

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Chain, Edits, FORMAT, Step, Version};
use crate::filters::{self, Kind, Mask, Param, Part, Shape, Stroke, Value};

impl Chain {
    /// Named versions are passed over.
    pub fn from_toml(text: &str) -> Result<Self> {
        Ok(Edits::from_toml(text)?.chain)
    }
}

impl Edits {
    /// Letter case does not matter, except in a file's name. Errors name the line.
    pub fn from_toml(text: &str) -> Result<Self> {
        let reader = Reader(text.trim_start_matches('\u{feff}'));
        let root = DeTable::parse(reader.0).map_err(|error| reader.explain(&error))?;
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

    /// Names what a word processor, a web page or a habit puts in, since it looks right.
    fn explain(&self, error: &toml::de::Error) -> anyhow::Error {
        let span = error.span().unwrap_or_default();
        let start = self.0.get(..span.start).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
        let line = self.0[start..].lines().next().unwrap_or_default();
        let has_decimal_comma = line.as_bytes().windows(3).any(|run| matches!(run, [b'0'..=b'9', b',', b'0'..=b'9']));
        let causes = [
            (line.contains('\u{a0}'), "; it has a no-break space, where a plain one is needed"),
            (line.contains(['“', '”', '‘', '’']), "; it has curly quotes, where straight ones are needed"),
            (line.starts_with("```"), "; it is a Markdown fence, which is no part of the chain"),
            (line.contains('\\'), "; in a file's name, write / for \\"),
            (has_decimal_comma && !line.contains('['), "; use a decimal point"),
        ];
        let advice = causes.into_iter().find(|(is_seen, _)| *is_seen).map_or("", |(_, advice)| advice);
        anyhow!("{}: {}{advice}", self.line(&span), error.message())
    }

    fn at<'a, T>(&self, item: Item<'a>, read: impl FnOnce(&'a DeValue<'a>) -> Result<T>) -> Result<T> {
        read(item.get_ref()).with_context(|| self.line(&item.span()))
    }

    fn entries<'a>(&self, table: &'a DeTable<'a>) -> Result<Entries<'a>> {
        let (mut entries, mut names) = (Entries::new(), HashSet::new());
        for (key, value) in table {
            let name = key.get_ref().to_ascii_lowercase();
            ensure!(names.insert(name.clone()), "{}: `{name}` is spelled in two ways; use one", self.line(&key.span()));
            entries.push((name, value));
        }
        Ok(entries)
    }

    /// The entries of `item`, or `advice` if it is no table.
    fn table<'a>(&self, item: Item<'a>, advice: &str) -> Result<Entries<'a>> {
        self.entries(self.at(item, |table| table.as_table().with_context(|| advice.to_owned()))?)
    }

    /// Takes the entry that `item`, a `noun`, cannot do without.
    fn required<'a>(&self, entries: &mut Entries<'a>, key: &str, item: Item, noun: &str) -> Result<Item<'a>> {
        take(entries, key).with_context(|| format!("{}: the {noun} has no `{key}`", self.line(&item.span())))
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
        let mut entries = self.table(item, "a named version is a table")?;
        let name = self.required(&mut entries, "name", item, "version")?;
        Ok(Version { name: self.at(name, as_typed)?, chain: self.chain(entries)? })
    }

    fn step(&self, item: Item) -> Result<Step> {
        let mut entries = self.table(item, "a step starts with [[step]]")?;
        let id = self.required(&mut entries, "filter", item, "step")?;
        let mut step = Step::new(self.at(id, |id| filters::find(&as_typed(id)?))?);
        if let Some(enabled) = take(&mut entries, "enabled") {
            let switch = Param::flag("enabled", true, "");
            step.enabled = self.at(enabled, |flag| switch.parse(&as_typed(flag)?))? == Value::Flag(true);
        }
        if let Some(mask) = take(&mut entries, "mask") {
            let blend = self.at(mask, |_| step.blend_for("mask"))?;
            blend.mask = self.mask(mask)?;
        }
        for name in ["opacity", "blend"] {
            if let Some(value) = take(&mut entries, name) {
                self.at(value, |value| step.blend_for(name)?.set_text(name, &as_typed(value)?))?;
            }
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

    fn mask(&self, item: Item) -> Result<Mask> {
        let (mut mask, mut entries) = (Mask::default(), self.table(item, "a mask starts with [step.mask]")?);
        for (item, entries) in self.tables(&mut entries, "part")? {
            let part = self.part(item, entries)?;
            self.at(item, |_| mask.push(part))?;
        }
        self.set_each(entries, |name, text| mask.set_text(name, text))?;
        Ok(mask)
    }

    fn part(&self, item: Item, mut entries: Entries) -> Result<Part> {
        let shape = self.required(&mut entries, "shape", item, "part")?;
        let mut part = Part::new(self.at(shape, |shape| Shape::find(&as_typed(shape)?))?);
        for (item, entries) in self.tables(&mut entries, "stroke")? {
            ensure!(part.shape() == Shape::Brush, "{}: only a brush has strokes", self.line(&item.span()));
            let mut stroke = Stroke::default();
            self.set_each(entries, |name, text| {
                if name == "points" { stroke.set_points(text) } else { stroke.set_text(name, text) }
            })?;
            self.at(item, |_| part.strokes.push(stroke))?;
        }
        self.set_each(entries, |name, text| part.settings.set_text(name, text))?;
        Ok(part)
    }

    /// Takes the list of tables under `key`, which may be missing.
    fn tables<'a>(&self, entries: &mut Entries<'a>, key: &str) -> Result<Vec<(Item<'a>, Entries<'a>)>> {
        let Some(list) = take(entries, key) else { return Ok(Vec::new()) };
        let advice = format!("each {key} starts with a heading in double brackets");
        let items = self.at(list, |list| list.as_array().with_context(|| advice.clone()))?;
        items.iter().map(|item| Ok((item, self.table(item, &advice)?))).collect()
    }

    fn set_each(&self, entries: Entries, mut set: impl FnMut(&str, &str) -> Result<()>) -> Result<()> {
        entries.into_iter().try_for_each(|(name, value)| self.at(value, |value| set(&name, &as_typed(value)?)))
    }
}

fn take<'a>(entries: &mut Entries<'a>, key: &str) -> Option<Item<'a>> {
    entries.iter().position(|(name, _)| name == key).map(|index| entries.remove(index).1)
}

fn check_version(value: &DeValue) -> Result<()> {
    let text = as_typed(value)?;
    let version = text.trim().parse::<f64>().unwrap_or(f64::NAN);
    if version > FORMAT as f64 {
        bail!("this chain is in format {text}, from a newer Halation; this one reads up to format {FORMAT}");
    }
    ensure!(
        (1..=FORMAT).any(|known| version == known as f64),
        "`{text}` is not a format version; write `version = {FORMAT}`"
    );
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
