//! How a batch names its files.

use std::ffi::OsString;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};

/// A file's name without its extension, such as `{name}-web` or `trip-{n}`.
#[derive(Clone, Debug, PartialEq)]
pub struct NamePattern(Vec<Part>);

#[derive(Clone, Debug, PartialEq)]
enum Part {
    Text(String),
    Name,
    Extension,
    Folder,
    Number,
}

impl NamePattern {
    pub const HELP: &str =
        "{name} is the source's name, {ext} its extension, {folder} its folder's name, and {n} its number";

    /// What a source's own name holds is never read as a pattern. `number` is padded to as many digits as `count` has.
    pub(super) fn expand(&self, source: &Path, number: usize, count: usize) -> OsString {
        let mut name = OsString::new();
        for part in &self.0 {
            match part {
                Part::Text(text) => name.push(text),
                Part::Name => name.push(source.file_stem().unwrap_or_default()),
                Part::Extension => name.push(source.extension().unwrap_or_default()),
                Part::Folder => {
                    let folder = crate::io::resolve(&Path::new(".").join(source.parent().unwrap_or(source)));
                    name.push(folder.file_name().unwrap_or_default());
                }
                Part::Number => name.push(format!("{number:0digits$}", digits = count.to_string().len().max(3))),
            }
        }
        name
    }

    /// Whether a name always holds its source's, and does not depend on which other files there are.
    pub(super) fn follows_from_source(&self) -> bool {
        self.0.contains(&Part::Name) && !self.0.contains(&Part::Number)
    }
}

impl Default for NamePattern {
    fn default() -> Self {
        Self(vec![Part::Name])
    }
}

impl FromStr for NamePattern {
    type Err = anyhow::Error;

    fn from_str(pattern: &str) -> Result<Self> {
        ensure!(!pattern.trim().is_empty(), "the name pattern is empty");
        ensure!(
            !pattern.contains(['/', '\\', '\0']),
            "a name pattern cannot hold a folder; set the output folder instead"
        );
        ensure!(
            !pattern.ends_with(".{ext}") && !crate::io::has_image_extension(Path::new(pattern)),
            "leave the extension out of the name pattern; the format sets it"
        );
        let (mut parts, mut rest) = (Vec::new(), pattern);
        while !rest.is_empty() {
            let (text, field) = rest.split_at(rest.find('{').unwrap_or(rest.len()));
            parts.extend((!text.is_empty()).then(|| Part::Text(text.to_owned())));
            let Some(field) = field.strip_prefix('{') else { break };
            let word;
            (word, rest) = field.split_once('}').context("the name pattern has a `{` without its `}`")?;
            parts.push(match word.trim().to_ascii_lowercase().as_str() {
                "name" => Part::Name,
                "ext" => Part::Extension,
                "folder" => Part::Folder,
                "n" => Part::Number,
                _ => bail!("a name pattern has no `{{{word}}}`: {}", Self::HELP),
            });
        }
        Ok(Self(parts))
    }
}
