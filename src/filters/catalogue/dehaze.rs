use super::prelude::*;

const EDGE: f64 = 0.05;
/// Some haze always stays, or distance would not read and noise would take over.
const MOST_REMOVED: f64 = 0.8;
const MOST_ADDED: f64 = 0.125;

pub static FILTER: Filter = Filter {
    id: "dehaze",
    name: "Dehaze",
    group: Group::Tone,
    summary: "Takes a veil V out of linear light: (light - V x haze) / (1 - V). The darkest channel of a region shows how thick it is.",
    params: &[
        Param::number(
            "amount",
            SIGNED.default(0.4),
            "At 1, V is 0.8 of the region's darkest channel, or all of the pixel's if that is less. At -1, V is -0.125, an even mist.",
        ),
        region_size(REACH.default(3.0)),
        Param::new("haze", Kind::Colors, "The sRGB colour of the thickest haze; white if unset.").advanced(),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let (space, amount) = (&input.space, settings.number("amount"));
    let haze = settings.light_of("haze", space)?;
    let haze = if input.color.layout().planes == 1 { [dot(LUMA, haze); 3] } else { haze };
    let per_haze = haze.map(|haze| Float::argument(1.0 / haze));
    let darkest = |light: &[Float]| {
        let shares: Vec<_> = light.iter().zip(&per_haze).map(|(light, per_haze)| light * per_haze).collect();
        extremes(&shares)[0].clamp(0.0, 1.0)
    };
    let clear = |light: &[Float], region: Float| {
        let removed = (region * Float::argument(MOST_REMOVED * amount.max(0.0))).min(darkest(light));
        let veil = removed + Float::argument(MOST_ADDED * amount.min(0.0));
        let gain = Float::from(1.0) / veil.complement();
        let unveil = |(light, haze): (&Float, f64)| veil.mul_add(Float::argument(-haze), light) * &gain;
        light::encode(space, &light.iter().zip(haze).map(unveil).collect::<Vec<_>>())
    };
    Ok(map_by_region(&input.map(|pixel| light::decode(space, pixel)), settings, EDGE, darkest, clear))
}
