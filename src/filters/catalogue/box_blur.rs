use super::prelude::*;

pub static FILTER: Filter = Filter {
    id: "box",
    name: "Box blur",
    group: Group::Blur,
    summary: "Takes the mean of a square window, in a time that does not grow with its radius.",
    params: &[RADIUS, LINEAR, BORDER],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let window = square_window(context.pixels(settings.number("radius")), settings.border());
    if window.size.area() == 1 {
        return Ok(input.clone());
    }
    settings.crop_if_valid(input.averaged(settings.flag("linear"), |node| node.box_mean(window, Finish::NONE)), window)
}
