//! The histogram of the result.

use eframe::egui::{Align2, Mesh, Painter, Pos2, Rect, Role, Sense, Ui, WidgetInfo, lerp, pos2, vec2};

use super::{theme, widgets};
use crate::engine::Histogram;

const HEIGHT: f32 = 92.0;
/// The share of samples in an end bin from which clipping is reported.
const NOTABLE_CLIPPING: f64 = 0.001;

/// `range` is what its ends stand for, unless they are black and white.
pub fn show(ui: &mut Ui, histogram: Option<&Histogram>, range: Option<&[String; 2]>) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::hover());
    ui.painter().rect_filled(rect, theme::RADIUS_LARGE, theme::WELL);
    let Some(histogram) = histogram else { return };
    let mut plot = rect.shrink(theme::GAP_SMALL);
    if let Some(ends) = range {
        for (end, corner) in ends.iter().zip([Align2::LEFT_BOTTOM, Align2::RIGHT_BOTTOM]) {
            let position = corner.pos_in_rect(&rect.shrink2(vec2(theme::GAP, 2.0)));
            ui.painter().text(position, corner, end, theme::small(), theme::TEXT_WEAK);
        }
        plot.max.y -= theme::small().size + 2.0;
    }
    paint(ui.painter(), plot, histogram, None, 1.0);

    let [black, white] = [0, 255].map(|bin| largest_share(histogram, bin));
    for (share, corner) in [(black, Align2::LEFT_TOP), (white, Align2::RIGHT_TOP)] {
        if share >= NOTABLE_CLIPPING {
            let position = corner.pos_in_rect(&plot.shrink2(vec2(theme::GAP_SMALL, 0.0)));
            widgets::paint_figure(ui.painter(), position, corner, format!("{:.1}%", 100.0 * share), theme::WARNING);
        }
    }
    let range = range.map(|[low, high]| format!(" from {low} to {high}")).unwrap_or_default();
    let summary = format!("Histogram{range}: {:.1}% at black, {:.1}% at white", 100.0 * black, 100.0 * white);
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &summary));
    response.on_hover_text(summary);
}

/// The share of one bin, in the channel where it is largest.
fn largest_share(histogram: &Histogram, bin: usize) -> f64 {
    let share = |counts: &[u64; 256]| counts[bin] as f64 / counts.iter().sum::<u64>().max(1) as f64;
    histogram.channels.iter().map(share).fold(0.0, f64::max)
}

/// Paints every channel, or `only` one of red, green and blue.
pub fn paint(painter: &Painter, rect: Rect, histogram: &Histogram, only: Option<usize>, opacity: f32) {
    let channels: Vec<[u64; 256]> = histogram.channels.iter().map(smoothed).collect();
    let (top, is_grey) = (full_height_count(&channels), channels.len() == 1);
    for (channel, color) in theme::CHANNEL_AREAS.into_iter().enumerate() {
        if !is_grey && only.is_some_and(|only| only != channel) {
            continue;
        }
        let Some(counts) = channels.get(if is_grey { 0 } else { channel }) else { continue };
        let point = |(bin, &count): (usize, &u64)| {
            pos2(
                lerp(rect.x_range(), bin as f32 / 255.0),
                rect.bottom() - rect.height() * (count as f32 / top).min(1.0),
            )
        };
        let outline: Vec<Pos2> = counts.iter().enumerate().map(point).collect();
        let color = color.gamma_multiply(opacity);
        let mut area = Mesh::default();
        for (index, point) in (0..).step_by(2).zip(&outline) {
            area.colored_vertex(*point, color);
            area.colored_vertex(pos2(point.x, rect.bottom()), color);
            if index > 0 {
                area.add_triangle(index - 2, index - 1, index);
                area.add_triangle(index - 1, index, index + 1);
            }
        }
        painter.add(area);
        painter.line(outline, (1.0, color));
    }
}

/// Stretched 8-bit tones skip codes, which would draw a comb. The end bins hold what is clipped, and keep their own.
fn smoothed(counts: &[u64; 256]) -> [u64; 256] {
    const WEIGHTS: [u64; 7] = [1, 3, 5, 6, 5, 3, 1];
    std::array::from_fn(|bin| match bin {
        0 | 255 => counts[bin] * WEIGHTS.iter().sum::<u64>(),
        _ => (bin..).zip(WEIGHTS).map(|(near, weight)| weight * counts[near.saturating_sub(3).clamp(1, 254)]).sum(),
    })
}

/// A few tall spikes, such as clipped ends, run off the top instead of flattening the rest.
fn full_height_count(channels: &[[u64; 256]]) -> f32 {
    let mut counts: Vec<u64> = channels.iter().flatten().copied().filter(|&count| count > 0).collect();
    counts.sort_unstable();
    let Some(&tallest) = counts.last() else { return 1.0 };
    (1.05 * tallest as f32).min(1.5 * counts[counts.len() * 97 / 100] as f32)
}
