//! What a parameter means on the image, which gives its filter a tool on the canvas, a command or advice.

use anyhow::{Result, ensure};

use super::{ALL, Filter, Group, Param, Settings, Value};
use crate::pixels::{Rect, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The percentage removed on the left (0), at the top (1), on the right (2) or at the bottom (3).
    Trim(usize),
    /// In place of that trim: the first column or row, or the number of columns or rows.
    Span(usize),
    /// The width over the height of what the trims leave.
    Aspect,
    /// A clockwise angle that levels a line.
    Level,
    /// A choice of one, two or three clockwise quarter turns.
    QuarterTurns,
    /// A choice of swapping left and right, or top and bottom.
    Mirror,
    /// `x y` in percent of four corners, clockwise from the top left.
    Corners,
    /// An sRGB colour of the input that should be grey.
    Neutral,
    /// An image that the values are calibrated with, such as a dark frame.
    Calibration,
    /// The value that becomes 0 (0), or 1 (1).
    ScaleEnd(usize),
    /// Values, or a difference between them, on the scale on which 1 is white.
    Shade,
    /// The user's own sums, whose results may lie anywhere.
    Arithmetic,
}

impl Role {
    /// The first filter that has a parameter in this role.
    pub fn filter(self) -> Option<&'static Filter> {
        ALL.iter().copied().find(|filter| filter.playing(self).is_some())
    }
}

impl Filter {
    /// Whether the values that leave it stand for something else than those that enter.
    pub fn changes_scale(&self) -> bool {
        [Role::Calibration, Role::ScaleEnd(1)].into_iter().any(|role| self.playing(role).is_some())
    }

    /// Whether what it puts beyond 0 and 1 is a measurement, and no mere highlight.
    pub fn computes_values(&self) -> bool {
        self.changes_scale() || self.playing(Role::Arithmetic).is_some()
    }

    pub fn playing(&self, role: Role) -> Option<&'static Param> {
        self.params.iter().find(|param| param.role == Some(role))
    }
}

impl Settings {
    pub fn takes_one_as_white(&self) -> bool {
        matches!(self.filter().group, Group::Tone | Group::Color | Group::Effects)
            || self.iter().any(|(param, _)| param.role == Some(Role::Shade) && self.applies(param))
    }

    pub fn get_role(&self, role: Role) -> Option<&Value> {
        self.get(self.filter().playing(role)?.name)
    }

    /// Does nothing if no parameter has the role.
    pub fn set_role(&mut self, role: Role, value: Option<Value>) -> Result<()> {
        self.filter().playing(role).map_or(Ok(()), |param| self.set(param.name, value))
    }

    /// The whole pixels that the trims, spans and aspect keep of an image at `scale`.
    pub fn kept_area(&self, size: Size, scale: f64) -> Result<Rect> {
        let number = |role| if let Some(&Value::Number(number)) = self.get_role(role) { Some(number) } else { None };
        let span = |side: usize, axis: usize| {
            let (side, pixels) = (side as f64, |index| Some(number(Role::Span(index))? * scale));
            let trim = |index| number(Role::Trim(index)).unwrap_or(0.0);
            let start = pixels(axis).unwrap_or(side * trim(axis) / 100.0);
            let end = pixels(axis + 2).map_or(side * (1.0 - trim(axis + 2) / 100.0), |count| start + count).min(side);
            ensure!(start < end, "the crop leaves nothing of a {size} image");
            Ok((start, end - start))
        };
        let (across, down) = (span(size.width, 0)?, span(size.height, 1)?);
        let widest = number(Role::Aspect).map_or([across.1, down.1], |aspect| [down.1 * aspect, across.1 / aspect]);
        let whole_pixels = |(start, length): (f64, f64), most: f64, side: usize| {
            let kept = length.min(most);
            let count = (kept.round() as i64).max(1);
            let first = ((start + (length - kept) / 2.0).round() as i64).min(side as i64 - count);
            first..first + count
        };
        Ok(Rect::new(whole_pixels(across, widest[0], size.width), whole_pixels(down, widest[1], size.height)))
    }
}
