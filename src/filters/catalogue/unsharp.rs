use super::prelude::*;
use crate::plan::Gaussian;

pub static FILTER: Filter = Filter {
    id: "unsharp",
    name: "Unsharp mask",
    group: Group::Detail,
    summary: "Sharpens by adding the difference from a Gaussian blur: v + (v - blur) x amount.",
    params: &[
        Param::number(
            "sigma",
            Number::range(0.1, 500.0).default(1.5).logarithmic().unit("px"),
            "The size of the detail to strengthen.",
        ),
        Param::number(
            "amount",
            Number::range(0.0, 20.0).slider(0.0, 4.0).default(1.0),
            "How much of the difference is added.",
        ),
        Param::number(
            "threshold",
            Number::range(0.0, 1.0).slider(0.0, 0.2).default(0.0),
            "Differences no larger than this are left alone.",
        ),
        BORDER,
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let gaussian = Gaussian::blur((settings.number("sigma") * context.scale).max(0.1), settings.border());
    let sharp = gaussian.apply(&input.color, Finish::sharpening(settings.number("amount")));
    let threshold = settings.number("threshold");
    let color = if threshold > 0.0 {
        let least_change = Float::argument(threshold * settings.number("amount"));
        input.color.zip_each(&sharp, |v, sharp| (sharp - v).abs().le(&least_change).select(v, sharp))
    } else {
        sharp
    };
    settings.crop_if_valid(input.with_color(color), square_window(gaussian.margin(), gaussian.border))
}
