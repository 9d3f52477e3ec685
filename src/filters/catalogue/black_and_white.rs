use super::prelude::*;

const STOPS: Number = Number::range(-6.0, 6.0).slider(-3.0, 3.0).default(0.0).unit("EV");

macro_rules! params {
    ($($band:literal)*) => {
        &[$(Param::number($band, STOPS, concat!("Stops of light added to pure ", $band, "; paler colours get less."))),*]
    };
}

pub static FILTER: Filter = Filter {
    id: "black_and_white",
    name: "Black and white",
    group: Group::Color,
    summary: "Makes a monochrome (greyscale) image of the same Rec. 709 luminance, with each of the HSL mixer's bands exposed separately.",
    params: params!("red" "orange" "yellow" "green" "aqua" "blue" "purple" "magenta"),
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    if input.color.layout().planes == 1 {
        return Ok(input.clone());
    }
    let space = &input.space;
    Ok(input.map(|pixel| {
        let color = Hsv::of(&tones(space, pixel));
        let [stops] = color.band_values(settings, [""]);
        light::encode(space, &exposed(&[luma(&light::decode(space, pixel))], &(stops * color.saturation())))
    }))
}
