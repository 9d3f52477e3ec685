use super::prelude::*;

const EXTREME_PARAMS: &[Param] = &[RADIUS, WIDTH, HEIGHT, ANCHOR_X, ANCHOR_Y, BORDER];

pub static MAXIMUM: Filter = Filter {
    id: "maximum",
    name: "Maximum (dilate)",
    group: Group::Data,
    summary: "Dilates: takes the greatest sample of a window, skipping NaN, in a time that does not grow with its size.",
    params: EXTREME_PARAMS,
    lower: |input, settings, context| extreme(input, settings, context, Reduce::Max),
};

pub static MINIMUM: Filter = Filter {
    id: "minimum",
    name: "Minimum (erode)",
    group: Group::Data,
    summary: "Erodes: takes the least sample of a window, skipping NaN, in a time that does not grow with its size.",
    params: EXTREME_PARAMS,
    lower: |input, settings, context| extreme(input, settings, context, Reduce::Min),
};

pub static FILTER: Filter = Filter {
    id: "morphology",
    name: "Morphology",
    group: Group::Data,
    summary: "Takes the opening, the closing or the outline of shapes, with a rectangle.",
    params: &[
        Param::choice(
            "op",
            &["open", "close", "tophat", "gradient"],
            "`open` removes bright specks and `close` dark ones. `tophat` is the image minus its opening, and `gradient` is maximum minus minimum; these two keep alpha.",
        )
        .label("Operation"),
        RADIUS,
        WIDTH,
        HEIGHT,
        BORDER,
    ],
    lower,
};

fn extreme(input: &Picture, settings: &Settings, context: &Context, reduce: Reduce) -> Result<Picture> {
    let window = settings.window(["width", "height"], context)?;
    settings.crop_if_valid(input.on_all_channels(|node| node.extreme(window, reduce)), window)
}

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let window = settings.window(["width", "height"], context)?;
    let Size { width, height } = window.size;
    // The second pass reflects the window, so that an even one does not move the picture.
    let reflected =
        Window { offset: [1 - width as i64 - window.offset[0], 1 - height as i64 - window.offset[1]], ..window };
    let both = Window::centred(Size::new(2 * width - 1, 2 * height - 1), window.border);
    let open = |node: &Node| node.extreme(window, Reduce::Min).extreme(reflected, Reduce::Max);
    let difference = |a: &Node, b: &Node| input.with_color(a.zip_each(b, |a, b| a - b));
    let color = &input.color;
    match settings.choice("op") {
        "open" => settings.crop_if_valid(input.on_all_channels(open), both),
        "close" => settings.crop_if_valid(
            input.on_all_channels(|node| node.extreme(window, Reduce::Max).extreme(reflected, Reduce::Min)),
            both,
        ),
        "tophat" => settings.crop_if_valid(difference(color, &open(color)), both),
        _ => settings.crop_if_valid(
            difference(&color.extreme(window, Reduce::Max), &color.extreme(window, Reduce::Min)),
            window,
        ),
    }
}
