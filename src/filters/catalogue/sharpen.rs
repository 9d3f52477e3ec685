use super::prelude::*;

pub static FILTER: Filter = Filter {
    id: "sharpen",
    name: "Sharpen",
    group: Group::Detail,
    summary: "Sharpens with a 3x3 kernel: at an amount of 1, a centre of 2 and eight neighbours of -1/8.",
    params: &[
        Param::number("amount", Number::range(0.0, 20.0).slider(0.0, 4.0).default(1.0), "0 changes nothing."),
        BORDER,
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let window = square_window(context.pixels(1.0), settings.border());
    // The mean of nine holds the centre too, so a pixel is 8/9 as far from it as from its neighbours' mean.
    let color = input.color.box_mean(window, Finish::sharpening(settings.number("amount") * 9.0 / 8.0));
    settings.crop_if_valid(input.with_color(color), window)
}
