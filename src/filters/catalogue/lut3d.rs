use super::prelude::*;

const LEVELS: Kind = Kind::List { default: &[] };

pub static FILTER: Filter = Filter {
    id: "lut3d",
    name: "3D LUT",
    group: Group::Color,
    summary: "Applies a look from a .cube file or a Hald image. Grey becomes RGB.",
    params: &[
        Param::new(
            "file",
            Kind::File { extensions: &["cube", "png", "tif", "tiff"] },
            "A .cube file (3D, 1D, or a 1D shaper and a cube) or a Hald image.",
        ),
        Param::choice(
            "interpolation",
            &["tetrahedral", "trilinear"],
            "How colours between the grid's points are found.",
        ),
        Param::new(
            "levels_r",
            LEVELS,
            "The red value at each grid point, rising; evenly spread over the domain if unset.",
        )
        .advanced(),
        Param::new("levels_g", LEVELS, "The same for green.").advanced(),
        Param::new("levels_b", LEVELS, "The same for blue.").advanced(),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, context: &Context) -> Result<Picture> {
    let lut = context.files.lut(settings.file().context("choose a `file`")?)?;
    let names = ["levels_r", "levels_g", "levels_b"];
    for (name, levels) in
        names.map(|name| (name, settings.list(name))).into_iter().filter(|(_, levels)| !levels.is_empty())
    {
        let points = lut
            .cube
            .as_ref()
            .with_context(|| format!("`{name}` places a cube's points, but this file has a 1D table only"))?
            .size;
        ensure!(
            levels.len() == points,
            "`{name}` has {} values, but the cube has {points} points a side",
            levels.len()
        );
        ensure!(levels.is_sorted_by(|a, b| (*a as f32) < (*b as f32)), "`{name}` must rise");
    }
    let interpolate =
        if settings.choice("interpolation") == "trilinear" { light::trilinear } else { light::tetrahedral };
    Ok(input.map(|pixel| {
        let mut rgb = light::as_rgb(pixel);
        if let Some(shaper) = &lut.shaper {
            let (curves, position) = (Table::shared_quads(&shaper.entries), light::grid_position(shaper, rgb));
            rgb = std::array::from_fn(|channel| curves.interpolate(channel, &position[channel]));
        }
        let Some(cube) = &lut.cube else { return rgb.into() };
        let even = light::grid_position(cube, rgb.clone());
        let position = std::array::from_fn(|channel| match settings.list(names[channel]) {
            [] => even[channel].clone(),
            levels => position_among(levels, &rgb[channel]),
        });
        interpolate(cube, &position).into()
    }))
}

fn position_among(levels: &[f64], v: &Float) -> Float {
    let spans: Vec<[f32; 4]> =
        levels.windows(2).map(|pair| [pair[0] as f32, (1.0 / (pair[1] - pair[0])) as f32, 0.0, 0.0]).collect();
    let cell = v.interval(&spans.iter().map(|span| span[0]).collect::<Vec<_>>());
    let [start, per_width] = Table::quads(spans).fetch(&cell.to_uint());
    (v - start).mul_add(per_width, cell)
}
