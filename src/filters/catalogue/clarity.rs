use super::prelude::*;

const EDGE: f64 = 0.12;

pub static FILTER: Filter = Filter {
    id: "clarity",
    name: "Clarity",
    group: Group::Tone,
    summary: "Strengthens or softens local contrast in the midtones, and spares strong edges.",
    params: &[
        Param::number(
            "amount",
            Number::range(-1.0, 4.0).slider(-1.0, 2.0).default(0.6),
            "How much of the difference between a pixel's luma and its region's is added at mid-grey, on the sRGB curve.",
        ),
        region_size(REACH.default(1.5)),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let space = &input.space;
    let strengthen = |tones: &[Float], region: Float| {
        let own = luma(tones);
        let change = (&own - region) * midtone_weight(&own) * settings.argument("amount");
        from_tones(space, &tones.iter().map(|tone| tone + &change).collect::<Vec<_>>())
    };
    Ok(map_by_region(&input.map(|pixel| tones(space, pixel)), settings, EDGE, luma, strengthen))
}
