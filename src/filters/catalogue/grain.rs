use super::prelude::*;
use crate::expr::Uint;

/// Moves every cell of the lattice to a positive index.
const LATTICE_ORIGIN: f32 = (1 << 22) as f32;

pub static FILTER: Filter = Filter {
    id: "grain",
    name: "Grain",
    group: Group::Effects,
    summary: "Adds colourless film grain, which is strongest in the midtones and the same on every run.",
    params: &[
        Param::number(
            "amount",
            Number::range(0.0, 0.5).slider(0.0, 0.15).default(0.03),
            "The standard deviation at mid-grey, on the sRGB curve.",
        ),
        Param::number(
            "size",
            Number::range(0.5, 50.0).slider(0.5, 10.0).default(1.5).logarithmic().unit("px"),
            "The distance between grains.",
        ),
        Param::number(
            "seed",
            Number::range(0.0, 1e9).slider(0.0, 100.0).whole().default(0.0),
            "Each number gives another pattern.",
        )
        .advanced(),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let (size, drafted_size) = (settings.number("size"), settings.number("size") * context.scale);
    // A draft's pixel stands for the mean of many grains.
    let fading = (1.0 / size).hypot(1.0) / (1.0 / drafted_size).hypot(1.0);
    let grain =
        noise(drafted_size, settings.number("seed") as usize) * Float::argument(settings.number("amount") * fading);
    Ok(map_tones(input, |tones| {
        let change = grain * midtone_weight(&luma(tones));
        tones.iter().map(|tone| tone + &change).collect()
    }))
}

/// Random values on a lattice, interpolated so that the variance is 1 everywhere.
fn noise(spacing: f64, seed: usize) -> Float {
    let [x, y] = Uint::position().map(|position| (position.to_float() + 0.5) * Float::argument(1.0 / spacing));
    // The lattice is turned, so that it does not beat against the pixels.
    let [(column, across), (row, down)] = [&x * 0.8572 + &y * 0.515, &y * 0.8572 - &x * 0.515]
        .map(|along| ((along.floor() + LATTICE_ORIGIN).to_uint(), along.fraction()));
    let key = scrambled(Uint::argument(seed));
    let [upper, lower] = [row.clone(), row + 1].map(|row| {
        let start = scrambled(row ^ &key) + &column;
        let [left, right] = [start.clone(), start + 1].map(|cell| triangular(&scrambled(cell)));
        left.lerp(right, &across)
    });
    let variance = |way: &Float| (way * way.complement()).mul_add(-2.0, 1.0);
    upper.lerp(lower, &down) / (variance(&across) * variance(&down)).sqrt()
}

/// MurmurHash3's finaliser.
fn scrambled(bits: Uint) -> Uint {
    let fold = |bits: Uint, shift: u32| (&bits >> shift) ^ bits;
    fold(fold(fold(bits, 16) * 0x85eb_ca6b_u32, 13) * 0xc2b2_ae35_u32, 16)
}

/// The difference of two uniform numbers, with a variance of 1.
fn triangular(bits: &Uint) -> Float {
    ((bits >> 16).to_float() - (bits & 0xffff).to_float()) * (6_f32.sqrt() / 65536.0)
}
