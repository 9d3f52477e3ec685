//! The cubic through a curve's points that never overshoots (Fritsch and Butland).

/// `y = c[0] + c[1] t + c[2] t^2 + c[3] t^3`, where `t` runs from 0 at `start` to 1 at `end`.
pub struct Segment {
    pub start: f64,
    pub end: f64,
    pub coefficients: [f64; 4],
}

pub struct Pchip {
    pub segments: Vec<Segment>,
}

impl Pchip {
    /// From two or more `x y` pairs with distinct `x`, in any order.
    pub fn new(pairs: &[f64]) -> Self {
        let mut points = pairs.as_chunks::<2>().0.to_vec();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let spans: Vec<Span> = points
            .windows(2)
            .map(|p| Span { width: p[1][0] - p[0][0], slope: (p[1][1] - p[0][1]) / (p[1][0] - p[0][0]) })
            .collect();
        let last = spans.len() - 1;
        let tangent = |point: usize| match point {
            _ if last == 0 => spans[0].slope,
            0 => end_tangent(spans[0], spans[1]),
            _ if point > last => end_tangent(spans[last], spans[last - 1]),
            _ => inner_tangent(spans[point - 1], spans[point]),
        };
        let segment = |(index, span): (usize, &Span)| {
            let [rise, first, second] =
                [span.slope, tangent(index), tangent(index + 1)].map(|slope| slope * span.width);
            let coefficients =
                [points[index][1], first, 3.0 * rise - 2.0 * first - second, first + second - 2.0 * rise];
            Segment { start: points[index][0], end: points[index + 1][0], coefficients }
        };
        Self { segments: spans.iter().enumerate().map(segment).collect() }
    }

    /// Flat beyond the end points.
    pub fn value(&self, x: f64) -> f64 {
        let segment = &self.segments[self.segments.partition_point(|segment| segment.start <= x).saturating_sub(1)];
        let t = ((x - segment.start) / (segment.end - segment.start)).clamp(0.0, 1.0);
        segment.coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * t + coefficient)
    }
}

#[derive(Clone, Copy)]
struct Span {
    width: f64,
    slope: f64,
}

fn inner_tangent(before: Span, after: Span) -> f64 {
    if before.slope * after.slope <= 0.0 {
        return 0.0;
    }
    let weights = [2.0 * after.width + before.width, after.width + 2.0 * before.width];
    (weights[0] + weights[1]) / (weights[0] / before.slope + weights[1] / after.slope)
}

fn end_tangent(outer: Span, inner: Span) -> f64 {
    let tangent =
        ((2.0 * outer.width + inner.width) * outer.slope - outer.width * inner.slope) / (outer.width + inner.width);
    if tangent * outer.slope <= 0.0 {
        0.0
    } else if outer.slope * inner.slope <= 0.0 && tangent.abs() > 3.0 * outer.slope.abs() {
        3.0 * outer.slope
    } else {
        tangent
    }
}
