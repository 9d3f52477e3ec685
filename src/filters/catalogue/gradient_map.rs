use super::prelude::*;
use crate::pixels::ColorSpace;

const DUSK: &[[u8; 3]] = &[[0x0b, 0x10, 0x26], [0x5c, 0x3a, 0x5e], [0xe0, 0x8e, 0x62], [0xff, 0xf6, 0xe0]];

pub static FILTER: Filter = Filter {
    id: "gradient_map",
    name: "Gradient map",
    group: Group::Color,
    summary: "Replaces each pixel by the colour that its luma, on the sRGB curve, picks from a gradient. Grey becomes RGB.",
    params: &[
        Param::new(
            "colors",
            Kind::Colors,
            "sRGB colours, evenly spaced from black's to white's. If unset, `0b1026 5c3a5e e08e62 fff6e0`.",
        ),
        Param::number("amount", SHARE.default(1.0), "The gradient's share of the result."),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let colors = settings.colors("colors").unwrap_or(DUSK);
    let stops = colors.iter().cycle().take(colors.len().max(2));
    let table = Table::quads(stops.map(|&[r, g, b]| [r, g, b, 0].map(|v| f32::from(v) / 255.0)).collect::<Vec<_>>());
    let (srgb, space) = (ColorSpace::srgb(), &input.space);
    let conversion = srgb.conversion_to(space)?;
    Ok(input.map(|pixel| {
        let (cell, way) =
            (luma(&tones(space, pixel)) * Float::argument((table.rows() - 1) as f64)).grid_cell(table.rows());
        let [below, above] = [cell.to_uint(), cell.to_uint() + 1].map(|row| table.fetch::<3>(&row));
        let picked = light::convert(&srgb, &conversion, space, &[0, 1, 2].map(|c| below[c].lerp(&above[c], &way)));
        light::as_rgb(pixel).iter().zip(picked).map(|(v, picked)| v.lerp(picked, settings.argument("amount"))).collect()
    }))
}
