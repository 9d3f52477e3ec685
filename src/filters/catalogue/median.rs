use super::prelude::*;

pub static FILTER: Filter = Filter {
    id: "median",
    name: "Median",
    group: Group::Blur,
    summary: "Takes the exact median, or any percentile, of a square window in each channel, to denoise or despeckle it of hot pixels. NaN sorts last.",
    params: &[
        Param::number("radius", Number::pixels(0.0, 250.0).default(1.0), "The window is 2 x radius + 1 pixels square.")
            .replaced_by(&["size"]),
        Param::number(
            "percentile",
            Number::range(0.0, 100.0).default(50.0).unit("%"),
            "Of n sorted samples, number min(n - 1, floor(n x percentile / 100)) is taken.",
        ),
        Param::number("size", Number::pixels(1.0, 501.0), "The window's side, odd or even, in place of the radius.")
            .advanced(),
        BORDER,
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let window = settings.window(["size", "size"], context)?;
    let count = window.size.area();
    let rank = ((count as f64 * settings.number("percentile") / 100.0) as usize).min(count - 1);
    settings.crop_if_valid(input.on_all_channels(|node| node.ranked(window, rank)), window)
}
