use super::prelude::*;
use crate::plan::Taps;

const SMOOTH: &[f64] = &[0.25, 0.5, 0.25];
const SLOPE: &[f64] = &[-0.5, 0.0, 0.5];
const LAPLACIAN: [f32; 9] = [0.0, 1.0, 0.0, 1.0, -4.0, 1.0, 0.0, 1.0, 0.0];

pub static FILTER: Filter = Filter {
    id: "edges",
    name: "Edges",
    group: Group::Detail,
    summary: "Shows how strongly each channel changes at each pixel.",
    params: &[
        Param::choice(
            "method",
            &["sobel", "laplacian"],
            "The length of Sobel's gradient, in values per pixel, or the magnitude of the four-neighbour Laplacian.",
        ),
        Param::number("gain", Number::range(0.0, 1e6).slider(0.0, 20.0).default(4.0), "Multiplies the result."),
        BORDER,
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    // An edge stays one pixel wide in a draft, where it stands for a thinner line.
    let gain = Float::argument(settings.number("gain") * context.scale);
    let window = square_window(1, settings.border());
    let strength = if settings.choice("method") == "laplacian" {
        input.color.convolved(window, Taps::Full(LAPLACIAN.into()), Finish::NONE).map_each(|v| v.abs() * &gain)
    } else {
        let [across, down] = [(SLOPE, SMOOTH), (SMOOTH, SLOPE)]
            .map(|(row, column)| input.color.convolved_centred(row, column, window.border, Finish::NONE));
        across.zip_each(&down, |x, y| x.mul_add(x, y * y).sqrt() * &gain)
    };
    settings.crop_if_valid(input.with_color(strength), square_window(context.pixels(1.0), window.border))
}
