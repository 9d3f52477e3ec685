use super::prelude::*;
use crate::filters::Role;
use crate::pixels::Sample;
use crate::plan::Kernel;

pub static FILTER: Filter = Filter {
    id: "combine",
    name: "Combine with image",
    group: Group::Data,
    summary: "Computes (image op file) x 2^-shift, such as to subtract a dark frame or divide by a flat field.",
    params: &[
        Param::new(
            "file",
            Kind::File { extensions: &[] },
            "A second image of the same size, grey or RGB. Its values are taken as they are stored, and beside an integer image a count is one code.",
        )
        .role(Role::Calibration),
        Param::choice(
            "op",
            &["subtract", "add", "multiply", "divide", "difference", "min", "max", "and", "or", "xor"],
            "Division by zero gives 0. Bitwise operations act on codes at the source's depth.",
        )
        .label("Operation"),
        Param::number(
            "shift",
            Number::range(-31.0, 31.0).slider(-8.0, 8.0).whole().default(0.0),
            "How many times the result is halved. Below 0, it is doubled.",
        )
        .label("Halvings"),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let path = settings.file().context("choose a `file`")?;
    let mut other = Picture::new(&context.files.image(path)?);
    if context.scale < 1.0 {
        other = other.resized(input.size(), Kernel::Area, true, false);
    }
    ensure!(
        other.size() == input.size(),
        "{} is {}, but the image is {} at this step",
        path.display(),
        other.size(),
        input.size()
    );

    let (op, factor) = (settings.choice("op"), Float::argument((-settings.number("shift")).exp2()));
    let is_product = matches!(op, "multiply" | "divide");
    // Between counts and an integer image, a count is a code.
    let white = |picture: &Picture| f64::from((1 << picture.code_bits) - 1);
    let unit = match (input.holds_counts, other.holds_counts) {
        (true, false) if !is_product && other.source_sample != Sample::F32 => Some(white(&other)),
        (false, true) if !is_product && input.source_sample != Sample::F32 => Some(1.0 / white(input)),
        _ => None,
    };
    let color = input.color.zip_each(&other.color, |a, b| {
        let b = &unit.map_or(b.clone(), |unit| b * Float::argument(unit));
        let combined = match op {
            "add" => a + b,
            "multiply" => a * b,
            "divide" => a.divide_or_zero(b),
            "difference" => (a - b).abs(),
            "min" => a.min(b),
            "max" => a.max(b),
            "and" => input.value_of(&(input.code(a) & input.code(b))),
            "or" => input.value_of(&(input.code(a) | input.code(b))),
            "xor" => input.value_of(&(input.code(a) ^ input.code(b))),
            _ => a - b,
        };
        combined * &factor
    });
    // A ratio of counts is on the 0..1 scale.
    let holds_counts = match op {
        "divide" => input.holds_counts && !other.holds_counts,
        "and" | "or" | "xor" => input.holds_counts,
        _ => input.holds_counts || (other.holds_counts && unit.is_none()),
    };
    Ok(Picture { holds_counts, ..input.with_color(color) })
}
