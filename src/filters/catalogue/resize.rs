use super::prelude::*;
use crate::plan::Kernel;

const FACTOR: Number = Number::range(0.0001, 1000.0).slider(0.05, 4.0).logarithmic().unit("x");
const LENGTH: Number = Number::pixels(1.0, Size::MAX_SIDE as f64).slider(16.0, 16384.0);

pub static FILTER: Filter = Filter {
    id: "resize",
    name: "Resize",
    group: Group::Geometry,
    summary: "Resamples to another size, which is rounded to whole pixels.",
    params: &[
        Param::number("scale", FACTOR.default(1.0), "The factor for both axes.").replaced_by(&[
            "long_edge",
            "width",
            "height",
        ]),
        Param::number("long_edge", LENGTH, "The longer side, in place of all the other sizes."),
        Param::number("width", LENGTH, "The width, in place of a factor. Alone, it keeps the aspect ratio.")
            .replaced_by(&["long_edge"]),
        Param::number("height", LENGTH, "The height, in place of a factor. Alone, it keeps the aspect ratio.")
            .replaced_by(&["long_edge"]),
        Param::number("scale_x", FACTOR, "The factor along x, in place of `scale`.")
            .replaced_by(&["long_edge", "width"])
            .advanced(),
        Param::number("scale_y", FACTOR, "The factor along y, in place of `scale`.")
            .replaced_by(&["long_edge", "height"])
            .advanced(),
        Param::choice(
            "method",
            &["lanczos", "cubic", "linear", "area", "nearest"],
            "Lanczos has three lobes, and cubic is Catmull-Rom.",
        ),
        Param::flag("antialias", true, "Widen the kernel when shrinking.").advanced(),
        LINEAR,
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let sides = [input.size().width, input.size().height].map(|side| side as f64);
    let factor_for = |name: &str, side: f64| Some(settings.optional_number(name)? * context.scale / side);
    let long_edge = factor_for("long_edge", sides[0].max(sides[1]));
    let fixed = [factor_for("width", sides[0]), factor_for("height", sides[1])];
    let [width, height] = [(0, "scale_x"), (1, "scale_y")].map(|(axis, name)| {
        let factor = long_edge.or(fixed[axis]).or(settings.optional_number(name)).or(fixed[1 - axis]);
        ((sides[axis] * factor.unwrap_or(settings.number("scale"))).round() as usize).max(1)
    });
    let kernel = match settings.choice("method") {
        "cubic" => Kernel::CatmullRom,
        "linear" => Kernel::Linear,
        "area" => Kernel::Area,
        "nearest" => Kernel::Nearest,
        _ => Kernel::Lanczos3,
    };
    Ok(input.resized(Size::new(width, height).checked()?, kernel, settings.flag("antialias"), settings.flag("linear")))
}
