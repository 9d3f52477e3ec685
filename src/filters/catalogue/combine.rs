use super::prelude::*;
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
            "A second image of the same size, grey or RGB. Its values are taken as they are stored.",
        ),
        Param::choice(
            "op",
            &["subtract", "add", "multiply", "divide", "difference", "min", "max", "and", "or", "xor"],
            "Division by zero gives 0. Bitwise operations act on codes at the source's depth.",
        ),
        Param::number(
            "shift",
            Number::range(-31.0, 31.0).slider(-8.0, 8.0).whole().default(0.0),
            "Each step halves the result.",
        ),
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

    let (sample, factor) = (input.code_sample(), Float::argument((-settings.number("shift")).exp2()));
    let color = input.color.zip_each(&other.color, |a, b| {
        let (code_a, code_b) = (a.to_code(sample), b.to_code(sample));
        let combined = match settings.choice("op") {
            "add" => a + b,
            "multiply" => a * b,
            "divide" => a.divide_or_zero(b),
            "difference" => (a - b).abs(),
            "min" => a.min(b),
            "max" => a.max(b),
            "and" => (code_a & code_b).to_float().code_to_unit(sample),
            "or" => (code_a | code_b).to_float().code_to_unit(sample),
            "xor" => (code_a ^ code_b).to_float().code_to_unit(sample),
            _ => a - b,
        };
        combined * &factor
    });
    // A ratio of counts, like a code, is on the 0..1 scale.
    let holds_counts = match settings.choice("op") {
        "and" | "or" | "xor" => false,
        "divide" => input.holds_counts && !other.holds_counts,
        _ => input.holds_counts || other.holds_counts,
    };
    Ok(Picture { holds_counts, ..input.with_color(color) })
}
