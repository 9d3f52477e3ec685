use super::prelude::*;
use crate::filters::visible::visible;
use crate::plan::{Kernel, spread};

const LEVEL: Number = Number::range(-1e9, 1e9).slider(0.0, 1.0);
/// `auto` measures a copy no larger than this, in which stray pixels have little say.
const MEASURED_SIDE: usize = 512;

pub static FILTER: Filter = Filter {
    id: "levels",
    name: "Levels",
    group: Group::Tone,
    summary: "Stretches the values from `black` to `white` over the output range, through a gamma.",
    params: &[
        Param::choice(
            "auto",
            &["off", "tone", "color"],
            "First stretches the range of a copy 512 pixels long, less any far outliers, to 0..1: all channels alike for `tone`, and each by itself for `color`, which removes a cast.",
        ),
        Param::number("black", LEVEL.default(0.0), "Becomes `output_black`."),
        Param::number("white", LEVEL.default(1.0), "Becomes `output_white`."),
        Param::number(
            "gamma",
            Number::range(0.1, 10.0).slider(0.25, 4.0).default(1.0).logarithmic(),
            "The stretched value is raised to 1 / gamma, so more is brighter.",
        ),
        Param::number("output_black", LEVEL.default(0.0), "The low end of the result."),
        Param::number("output_white", LEVEL.default(1.0), "The high end of the result."),
        Param::flag("clip", false, "Stop at the ends of the output range, instead of carrying on.").advanced(),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let [black, white] = ["black", "white"].map(|name| settings.number(name));
    ensure!(black != white, "`black` and `white` are both {black}");
    let (auto, planes) = (settings.choice("auto"), input.color.layout().planes);
    let ranges = match auto {
        "tone" => vec![measured_range(input, 0..planes, context)?],
        "color" => (0..planes).map(|plane| measured_range(input, plane..plane + 1, context)).collect::<Result<_>>()?,
        _ => vec![[0.0, 1.0]],
    };
    let level = |(v, &[low, high]): (&Float, &[f64; 2])| {
        let [start, slope] = [low + black * (high - low), 1.0 / ((white - black) * (high - low))].map(Float::argument);
        let share = (v - start) * slope;
        let share = if settings.flag("clip") { share.clamp(0.0, 1.0) } else { share };
        let bent = share.signed_pow(Float::argument(1.0 / settings.number("gamma")));
        settings.argument("output_black").lerp(settings.argument("output_white"), bent)
    };
    let output = input.map(|pixel| pixel.iter().zip(ranges.iter().cycle()).map(level).collect());
    // A white point above 1 is given in counts, and brings them to 0..1 as `auto` does.
    Ok(Picture { holds_counts: input.holds_counts && auto == "off" && white <= 1.0, ..output })
}

/// The range of what is visible, or 0..1 if that is flat.
fn measured_range(input: &Picture, planes: std::ops::Range<usize>, context: &Context) -> Result<[f64; 2]> {
    let Size { width, height } = input.size();
    let [width, height] = [width, height].map(|side| side.min((side * MEASURED_SIDE).div_ceil(width.max(height))));
    let small = input.resized(Size::new(width, height), Kernel::Area, true, false);
    let seen = visible(&small.map(|pixel| pixel[planes].to_vec()));
    let [low, high] = context.range(&seen)?;
    // Averaging leaves rounding noise on a flat image, which must not be stretched.
    if high - low > 1e-5 * high.abs() { spread(&seen, context.survey) } else { Ok([0.0, 1.0]) }
}
