use std::path::Path;

use super::prelude::*;
use crate::expr::Uint;

pub static FILTER: Filter = Filter {
    id: "palette",
    name: "Palette",
    group: Group::Color,
    summary: "Gives false colour: looks up each channel's integer code in a table of colours. Grey becomes RGB.",
    params: &[
        Param::choice(
            "map",
            &["viridis", "inferno", "magma", "plasma", "cividis", "turbo", "cubehelix"],
            "A built-in table.",
        )
        .replaced_by(&["file", "colors"]),
        Param::new(
            "colors",
            Kind::Colors,
            "Colours such as `ff0000 008000`, in place of `map`. A short list is stretched into equal bands.",
        )
        .replaced_by(&["file"]),
        Param::new(
            "file",
            Kind::File { extensions: &["png", "tif", "tiff", "bmp", "gif", "cube"] },
            "A table in place of `colors`: a 1D .cube, a strip of colours, or a square read row by row.",
        ),
        Param::number(
            "bits",
            Number::range(1.0, 16.0).whole(),
            "How many low bits of the code count; all of the source's if unset.",
        ),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let codes = 1_usize << settings.optional_number("bits").map_or(input.code_bits, |bits| bits as usize);
    let from_bytes = |[r, g, b]: [u8; 3]| [r, g, b, 0].map(|code| f32::from(code) / 255.0);
    let mut entries = match (settings.file(), settings.get("colors")) {
        (Some(path), _) => read_table(path, context)?,
        (None, Some(Value::Colors(colors))) => colors.iter().copied().map(from_bytes).collect(),
        (None, _) => {
            let (gradient, steps) = (gradient(settings.choice("map")), codes.min(256));
            (0..steps).map(|step| from_bytes(gradient.eval_rational(step, steps).into_array())).collect::<Vec<_>>()
        }
    };
    entries.truncate(codes);
    let [mask, length, bits] = [codes - 1, entries.len(), codes.ilog2() as usize].map(Uint::argument);
    let table = Table::quads(entries);
    let entry = |v: &Float| table.fetch::<3>(&(((input.code(v) & &mask) * &length) >> &bits));
    let colored = input
        .map(|pixel| light::as_rgb(pixel).iter().enumerate().map(|(channel, v)| entry(v)[channel].clone()).collect());
    Ok(Picture { holds_counts: false, ..colored })
}

fn gradient(name: &str) -> colorous::Gradient {
    match name {
        "inferno" => colorous::INFERNO,
        "magma" => colorous::MAGMA,
        "plasma" => colorous::PLASMA,
        "cividis" => colorous::CIVIDIS,
        "turbo" => colorous::TURBO,
        "cubehelix" => colorous::CUBEHELIX,
        _ => colorous::VIRIDIS,
    }
}

fn read_table(path: &Path, context: &Context) -> Result<Vec<[f32; 4]>> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cube")) {
        let lut = context.files.lut(path)?;
        let table = lut.shaper.as_ref().filter(|_| lut.cube.is_none());
        return Ok(table
            .with_context(|| format!("{} holds a cube, not a 1D table; `lut3d` applies it", path.display()))?
            .entries
            .to_vec());
    }
    let image = context.files.image(path)?;
    let Size { width, height } = image.size();
    let length = if width == height { width * height } else { width.max(height) };
    ensure!(length <= 1 << 16, "{} has {length} colours, and a palette at most 65536", path.display());
    let entry = |index: usize| {
        let (x, y) = if width < height { (0, index) } else { (index % width, index / width) };
        [0, 1, 2, 0].map(|channel| image.value(if image.is_grey() { 0 } else { channel }, x, y))
    };
    Ok((0..length).map(entry).collect())
}
