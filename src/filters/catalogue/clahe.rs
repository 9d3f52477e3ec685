use super::prelude::*;
use crate::expr::Uint;
use crate::filters::visible::visible_luma;
use crate::plan::{Bins, histograms};

const LEVELS: usize = 256;

pub static FILTER: Filter = Filter {
    id: "clahe",
    name: "Local equalisation (CLAHE)",
    group: Group::Tone,
    summary: "Equalises the histogram of luma in each tile, with a limit on contrast, and blends between the tiles' centres.",
    params: &[
        Param::number(
            "clip",
            Number::range(0.0, 256.0).slider(0.0, 6.0).default(1.0),
            "Each of 256 levels keeps at most this many times an even share, and the rest is spread over all. 0 changes nothing.",
        ),
        Param::number("tiles", Number::range(1.0, 32.0).whole().default(8.0), "The number of tiles along each side."),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let (size, tiles) = (input.size(), settings.number("tiles") as usize);
    let grid = Size::new(tiles.min(size.width), tiles.min(size.height));
    let grey = visible_luma(input);
    let [low, high] = if input.holds_counts { context.range(&grey)? } else { [0.0, 1.0] };
    let span = if high > low { high - low } else { 1.0 };
    let cells = histograms(&grey, [low, low + span], Bins { grid, levels: LEVELS }, context.survey)?;
    let shifts: Vec<Vec<f32>> = cells.iter().map(|counts| shifts(counts, settings.number("clip"))).collect();

    // A row holds a cell's shift at one level, and those of the cells to its right and below.
    let corners = |index: usize| {
        let (level, x, y) = (index % LEVELS, index / LEVELS % grid.width, index / LEVELS / grid.width);
        [[0, 0], [1, 0], [0, 1], [1, 1]]
            .map(|[dx, dy]| shifts[(y + dy).min(grid.height - 1) * grid.width + (x + dx).min(grid.width - 1)][level])
    };
    let table = Table::quads((0..grid.area() * LEVELS).map(corners).collect::<Vec<_>>());
    let [x, y] = [(0, grid.width, size.width), (1, grid.height, size.height)].map(|(axis, cells, side)| {
        let step = cells as f64 / side as f64;
        let place = Uint::position()[axis].to_float().mul_add(Float::argument(step), Float::argument(0.5 * step - 0.5));
        place.clamp(0.0, Float::argument(cells as f64 - 1.0))
    });
    let first_row = y.floor().mul_add(Float::argument(grid.width as f64), x.floor()) * LEVELS as f32;
    let output = input.map(|pixel| {
        let pixel: Vec<Float> =
            pixel.iter().map(|v| (v - Float::argument(low)) * Float::argument(1.0 / span)).collect();
        let grey = luma(&pixel);
        let (level, way) = (&grey * (LEVELS - 1) as f32).grid_cell(LEVELS);
        let row = (level + first_row).round_to_uint();
        let [below, above] = [row.clone(), row + 1].map(|row| {
            let [a, b, c, d] = table.fetch(&row);
            a.lerp(b, x.fraction()).lerp(c.lerp(d, x.fraction()), y.fraction())
        });
        let equalised = &grey + below.lerp(above, way);
        // Colour that stayed as it was would pale where the tone is raised.
        let vividness = ((equalised.max(0.0) + 0.05) / (grey.max(0.0) + 0.05)).sqrt();
        if pixel.len() == 1 {
            vec![equalised]
        } else {
            pixel.iter().map(|v| (v - &grey).mul_add(&vividness, &equalised)).collect()
        }
    });
    Ok(Picture { holds_counts: false, ..output })
}

/// What each level gains. It moves to the middle of its share of the clipped counts, stretched so that the ends stay.
fn shifts(counts: &[f64], clip: f64) -> Vec<f32> {
    let even = counts.iter().sum::<f64>() / LEVELS as f64;
    if even == 0.0 {
        return vec![0.0; LEVELS];
    }
    let kept: Vec<f64> = counts.iter().map(|count| count.min(clip * even)).collect();
    let spread = even - kept.iter().sum::<f64>() / LEVELS as f64;
    let mut places = vec![0.0];
    kept.windows(2).for_each(|pair| places.push(places[places.len() - 1] + (pair[0] + pair[1]) / 2.0 + spread));
    (0..LEVELS).map(|level| (places[level] / places[LEVELS - 1] - level as f64 / (LEVELS - 1) as f64) as f32).collect()
}
