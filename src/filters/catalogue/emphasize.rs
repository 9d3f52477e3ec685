use super::prelude::*;

const SIDE: Number = Number::pixels(1.0, 1001.0).default(7.0);

pub static FILTER: Filter = Filter {
    id: "emphasize",
    name: "Emphasize",
    group: Group::Detail,
    summary: "Raises local contrast by adding the difference from a window's mean: v + (v - mean) x factor.",
    params: &[
        Param::number("width", SIDE, "The window's width. An even one grows by one."),
        Param::number("height", SIDE, "The window's height. An even one grows by one."),
        Param::number(
            "factor",
            Number::range(0.0, 20.0).slider(0.0, 4.0).default(1.0),
            "How much of the difference is added.",
        ),
        BORDER,
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let [width, height] = ["width", "height"].map(|name| settings.number(name) as usize | 1);
    let window = scaled_window(Size::new(width, height), [width / 2, height / 2], settings.border(), context);
    let color = input.color.box_mean(window, Finish::sharpening(settings.number("factor")));
    settings.crop_if_valid(input.with_color(color), window)
}
