//! A step as it is typed on the command line: `id:name=value,name=value`.

use anyhow::{Context, Result, ensure};

use super::Step;
use crate::filters::{self, Part};

impl Step {
    /// A comma starts a new parameter only before `name=`, so that a file's name may hold one.
    pub fn parse(spec: &str) -> Result<Self> {
        let (id, mut rest) = spec.split_once(':').unwrap_or((spec, ""));
        let mut step = Self::new(filters::find(id)?);
        let mut given = Vec::new();
        while !rest.trim().is_empty() {
            let next = rest.match_indices(',').map(|(at, _)| at).find(|&at| starts_parameter(&rest[at + 1..]));
            let assignment;
            (assignment, rest) = next.map_or((rest, ""), |at| (&rest[..at], &rest[at + 1..]));
            let (name, value) =
                assignment.split_once('=').with_context(|| format!("`{assignment}` is not NAME=VALUE"))?;
            let name = name.trim().to_ascii_lowercase();
            ensure!(!given.contains(&name), "`{name}` is given twice");
            match name.as_str() {
                "opacity" | "blend" => step.blend_for(&name)?.set_text(&name, value)?,
                "mask" => {
                    let mask = &mut step.blend_for(&name)?.mask;
                    value.split(';').try_for_each(|part| mask.push(Part::parse(part)?)).context("`mask`")?;
                }
                "mask_invert" | "mask_feather" => {
                    step.blend_for(&name)?.mask.set_text(&name["mask_".len()..], value)?
                }
                _ => step.settings.set_text(&name, value)?,
            }
            given.push(name);
        }
        Ok(step)
    }
}

fn starts_parameter(text: &str) -> bool {
    text.split_once('=').filter(|(_, value)| !value.starts_with('=')).map(|(name, _)| name.trim()).is_some_and(|name| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}
