use super::prelude::*;
use crate::filters::pchip::Pchip;

pub static FILTER: Filter = Filter {
    id: "curves",
    name: "Curves",
    group: Group::Tone,
    summary: "Maps values through a cubic that passes through its points, never overshoots, and is constant beyond its ends.",
    params: &[
        Param::new(
            "rgb",
            Kind::Curve,
            "Points `x y` for every channel. The plain diagonal changes nothing, even outside 0..1.",
        ),
        Param::new("red", Kind::Curve, "Points for red, applied after `rgb`. A channel curve turns grey into RGB."),
        Param::new("green", Kind::Curve, "Points for green."),
        Param::new("blue", Kind::Curve, "Points for blue."),
    ],
    lower,
};

fn lower(input: &Picture, settings: &Settings, _: &Context) -> Result<Picture> {
    let [all, channels @ ..] = ["rgb", "red", "green", "blue"].map(|name| Curve::new(settings.list(name)));
    let through = |curve: &Option<Curve>, v: &Float| curve.as_ref().map_or(v.clone(), |curve| curve.apply(v));
    Ok(input.map(|pixel| {
        let pixel: Vec<Float> = pixel.iter().map(|v| through(&all, v)).collect();
        if channels.iter().all(Option::is_none) {
            return pixel;
        }
        channels.iter().zip(&light::as_rgb(&pixel)).map(|(curve, v)| through(curve, v)).collect()
    }))
}

struct Curve {
    starts: Vec<f32>,
    /// Each segment's start and the reciprocal of its width.
    spans: Table,
    coefficients: Table,
}

impl Curve {
    fn new(points: &[f64]) -> Option<Self> {
        if points == [0.0, 0.0, 1.0, 1.0] {
            return None;
        }
        let segments = Pchip::new(points).segments;
        let spans: Vec<_> = segments
            .iter()
            .map(|segment| [segment.start, 1.0 / (segment.end - segment.start), 0.0, 0.0].map(|v| v as f32))
            .collect();
        let coefficients: Vec<_> = segments.iter().map(|segment| segment.coefficients.map(|v| v as f32)).collect();
        Some(Self {
            starts: spans.iter().map(|span| span[0]).collect(),
            spans: Table::quads(spans),
            coefficients: Table::quads(coefficients),
        })
    }

    fn apply(&self, v: &Float) -> Float {
        let segment = v.interval(&self.starts).to_uint();
        let ([start, per_width], [c0, c1, c2, c3]) = (self.spans.fetch(&segment), self.coefficients.fetch(&segment));
        let t = ((v - start) * per_width).clamp(0.0, 1.0);
        v.equals(v).select(c3.mul_add(&t, c2).mul_add(&t, c1).mul_add(&t, c0), v)
    }
}
