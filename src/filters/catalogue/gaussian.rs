use super::prelude::*;
use crate::plan::{Gaussian, GaussianMethod};

const ORDER: Number = Number::range(0.0, 2.0).whole().default(0.0);

pub static FILTER: Filter = Filter {
    id: "gaussian",
    name: "Gaussian blur",
    group: Group::Blur,
    summary: "Blurs with a Gaussian, or takes its derivative per pixel, in a time that does not grow with sigma.",
    params: &[
        Param::number("sigma", Number::range(0.1, 500.0).default(2.0).logarithmic().unit("px"), "The standard deviation."),
        Param::number("order_x", ORDER, "The derivative along x.").advanced(),
        Param::number("order_y", ORDER, "The derivative along y.").advanced(),
        Param::number("gain", Number::range(-1e6, 1e6).slider(-10.0, 10.0).default(1.0), "Multiplies the result.").advanced(),
        Param::number("offset", Number::range(-1e6, 1e6).slider(-1.0, 1.0).default(0.0), "Is added after the gain.").advanced(),
        Param::choice(
            "method",
            &["exact", "deriche", "exponential"],
            "The sampled Gaussian, Deriche's recursive filter, or a first-order one. The last two take derivatives by central differences.",
        )
        .advanced(),
        LINEAR,
        BORDER,
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let method = match settings.choice("method") {
        "deriche" => GaussianMethod::Deriche,
        "exponential" => GaussianMethod::Exponential,
        _ => GaussianMethod::Exact,
    };
    let orders = ["order_x", "order_y"].map(|name| settings.number(name) as usize);
    let gaussian = Gaussian {
        sigma: (settings.number("sigma") * context.scale).max(0.1),
        orders,
        method,
        border: settings.border(),
    };
    let gain = settings.number("gain") * context.scale.powi((orders[0] + orders[1]) as i32);
    let (finish, in_light) =
        (Finish { gain, offset: settings.number("offset"), ..Finish::NONE }, settings.flag("linear"));

    let output = if orders != [0, 0] {
        let values =
            if in_light { input.color.map(|pixel| light::decode(&input.space, pixel)) } else { input.color.clone() };
        input.with_color(gaussian.apply(&values, finish))
    } else if in_light || input.transparency().is_some() {
        let blurred = input.averaged(in_light, |node| gaussian.apply(node, Finish::NONE));
        blurred.with_color(blurred.color.with_finish(&input.color, finish))
    } else {
        input.with_color(gaussian.apply(&input.color, finish))
    };
    settings.crop_if_valid(output, square_window(gaussian.margin(), gaussian.border))
}
