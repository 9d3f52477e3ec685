//! The plan that turns a result into screen pixels.

use anyhow::Result;

use super::aids::Tint;
use super::{Placement, Tone, View};
use crate::pixels::{Rect, Sample, Size};
use crate::plan::{Axis, Kernel, Node, Picture};

/// The visible part of a picture, resampled for the screen.
pub struct Screen {
    /// 8-bit premultiplied colour, then alpha unless the picture is opaque. Empty if nothing is visible.
    pub nodes: Vec<Node>,
    pub at: Rect,
}

impl Screen {
    /// `picture` stands for an image of `size`, and is smaller in a draft.
    pub fn new(picture: &Picture, size: Size, tone: Tone, tints: &[Tint], view: &View) -> Result<Self> {
        let placement = view.place(size);
        let at = visible(placement, size, view.viewport);
        if at.is_empty() {
            return Ok(Self { nodes: Vec::new(), at });
        }
        let axis = |axis: usize, held: usize, full: usize, pixels: std::ops::Range<i64>| {
            let step = [held as f64 / full as f64, placement.scale];
            let origin = (pixels.start as f64 - placement.origin[axis]) * step[0] / step[1];
            // Enlarged pixels of the real image stay sharp squares. A draft's are not real.
            let kernel = if held < full && step[0] < step[1] { Kernel::Linear } else { Kernel::Area };
            Axis::window(kernel, [held, (pixels.end - pixels.start) as usize], origin, step)
        };
        let resampled = |node: &Node| {
            let held = node.size();
            node.resampled(axis(0, held.width, size.width, at.columns()), axis(1, held.height, size.height, at.rows()))
        };
        let mut shown = tone.applied_to(&picture.averaged(false, resampled)).converted_to(&view.monitor)?;
        for tint in tints {
            shown = shown.with_color(tint.over(&shown.color, &resampled(tint.node())));
        }
        if let Some(alpha) = shown.transparency() {
            shown = shown
                .with_color(shown.color.zip_each(alpha, |color, alpha| color.clamp(0.0, 1.0) * alpha.clamp(0.0, 1.0)));
        }
        Ok(Self { nodes: shown.stored_as(Sample::U8).nodes(), at })
    }
}

/// The screen pixels that an image covers.
pub fn visible(placement: Placement, size: Size, viewport: Size) -> Rect {
    let [width, height] = [size.width, size.height].map(|side| ((side as f64 * placement.scale).round() as i64).max(1));
    Rect::new(0..width, 0..height)
        .translated(placement.origin[0] as i64, placement.origin[1] as i64)
        .intersection(viewport.rect())
}
