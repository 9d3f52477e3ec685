//! Writes chains as TOML. Every value is written, so that a later change of a default never alters a saved look.

use std::path::Path;

use super::{Chain, Edits, FORMAT, Version};
use crate::filters::{Blend, Mask, Param, Parameterised, Stroke, Value};

impl Chain {
    pub fn to_toml(&self) -> String {
        Edits::from(self.clone()).to_toml()
    }

    fn write_steps(&self, table: &str, text: &mut String) {
        for step in &self.steps {
            *text +=
                &format!("\n[[{table}]]\nfilter = \"{}\"\nenabled = {}\n", step.settings.filter().id, step.enabled);
            write_entries(step.settings.iter(), text);
            if !step.blend.is_plain() {
                let Blend { opacity, mode, mask } = &step.blend;
                write_table(&[Blend::OPACITY, Blend::MODE], &[Value::Number(*opacity), Value::Choice(mode)], text);
                write_mask(mask, table, text);
            }
        }
    }
}

impl Edits {
    /// In the oldest format that holds the edits, so that an older Halation opens all that it can.
    pub fn to_toml(&self) -> String {
        let chains = std::iter::once(&self.chain).chain(self.versions.iter().map(|version| &version.chain));
        let is_plain = chains.flat_map(|chain| &chain.steps).all(|step| step.blend.is_plain());
        let mut text = format!("version = {}\n", if is_plain { 1 } else { FORMAT });
        self.chain.write_steps("step", &mut text);
        for Version { name, chain } in &self.versions {
            text += &format!("\n[[named_version]]\nname = {}\n", toml::Value::from(name.as_str()));
            chain.write_steps("named_version.step", &mut text);
        }
        text
    }
}

fn write_mask(mask: &Mask, step: &str, text: &mut String) {
    if mask.parts.is_empty() {
        return;
    }
    *text += &format!("\n[{step}.mask]\n");
    write_table(&[Mask::INVERT, Mask::FEATHER], &[Value::Flag(mask.is_inverted), Value::Number(mask.feather)], text);
    for part in &mask.parts {
        *text += &format!("\n[[{step}.mask.part]]\nshape = \"{}\"\n", part.shape().id());
        write_entries(part.settings.iter(), text);
        for stroke in part.strokes.iter() {
            *text += &format!("\n[[{step}.mask.part.stroke]]\n");
            write_table(Stroke::PARAMS, &stroke.values(), text);
            *text += &format!("points = {}\n", write_value(&Value::List(stroke.points.as_flattened().to_vec())));
        }
    }
}

fn write_table(params: &[Param], values: &[Value], text: &mut String) {
    write_entries(params.iter().zip(values.iter().map(Some)), text);
}

fn write_entries<'p, 'a>(entries: impl Iterator<Item = (&'p Param, Option<&'a Value>)>, text: &mut String) {
    text.extend(entries.filter_map(|(param, value)| Some(format!("{} = {}\n", param.name, write_value(value?)))));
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
