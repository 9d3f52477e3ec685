//! Parameters and rules that the neighbourhood filters share.

use anyhow::{Result, ensure};

use super::{Context, Number, Param, Settings};
use crate::pixels::{Rect, Size};
use crate::plan::{Border, Picture, Window};

pub const BORDER: Param = Param::choice(
    "border",
    &["replicate", "mirror", "wrap", "valid"],
    "What lies beyond the edge. `valid` crops to the pixels that the edge does not affect.",
)
.advanced();

pub const LINEAR: Param =
    Param::flag("linear", false, "Average linear light instead of the file's own values.").advanced();

pub const RADIUS: Param =
    Param::number("radius", Number::pixels(0.0, 500.0).default(1.0), "The window is 2 x radius + 1 pixels square.");
pub const WIDTH: Param =
    Param::number("width", Number::pixels(1.0, 1001.0), "The window's width, in place of the radius.").advanced();
pub const HEIGHT: Param =
    Param::number("height", Number::pixels(1.0, 1001.0), "The window's height, in place of the radius.").advanced();

const ANCHOR: Number = Number::range(0.0, 4095.0).slider(0.0, 32.0).whole().unit("px");
pub const ANCHOR_X: Param =
    Param::number("anchor_x", ANCHOR, "The column that lies on the pixel; the middle one if unset.").advanced();
pub const ANCHOR_Y: Param =
    Param::number("anchor_y", ANCHOR, "The row that lies on the pixel; the middle one if unset.").advanced();

/// The rule that `border` or `mode` names. Any will do for `valid`, which crops what it affects.
pub fn border_named(name: &str) -> Border {
    match name {
        "mirror" => Border::Mirror,
        "wrap" => Border::Wrap,
        _ => Border::Replicate,
    }
}

impl Settings {
    pub(super) fn border(&self) -> Border {
        border_named(self.choice("border"))
    }

    /// The anchor in a window of `size`.
    pub(super) fn anchor(&self, size: Size) -> Result<[usize; 2]> {
        let along = |name: &str, length: usize| {
            let anchor = self.optional_number(name).map_or(length / 2, |anchor| anchor as usize);
            ensure!(anchor < length, "`{name}` must be from 0 to {} for a window of {size}, not {anchor}", length - 1);
            Ok(anchor)
        };
        Ok([along("anchor_x", size.width)?, along("anchor_y", size.height)?])
    }

    /// The window that `radius` gives, or the named sides where they are set, around its anchor.
    pub(super) fn window(&self, sides: [&str; 2], context: &Context) -> Result<Window> {
        let [width, height] =
            sides.map(|side| self.optional_number(side).unwrap_or_else(|| 2.0 * self.number("radius") + 1.0) as usize);
        let size = Size::new(width, height);
        Ok(scaled_window(size, self.anchor(size)?, self.border(), context))
    }

    /// Under `border=valid`, crops a result to the pixels whose window lay inside the image.
    pub(super) fn crop_if_valid(&self, picture: Picture, window: Window) -> Result<Picture> {
        if self.choice("border") != "valid" {
            return Ok(picture);
        }
        let (size, [left, top]) = (picture.size(), window.offset);
        let [spare_x, spare_y] = [window.size.width, window.size.height].map(|side| side as i64 - 1);
        let inside = Rect::new(0..size.width as i64 - spare_x, 0..size.height as i64 - spare_y)
            .translated(-left, -top)
            .intersection(size.rect());
        ensure!(
            !inside.is_empty(),
            "`border=valid` leaves nothing of a {size} image under this {} window",
            window.size
        );
        Ok(picture.extract(inside, Border::Replicate, None))
    }
}

/// A window given at full resolution, at the input's scale.
pub fn scaled_window(size: Size, anchor: [usize; 2], border: Border, context: &Context) -> Window {
    let [before_x, before_y, after_x, after_y] =
        [anchor[0], anchor[1], size.width - 1 - anchor[0], size.height - 1 - anchor[1]]
            .map(|reach| context.pixels(reach as f64));
    Window {
        size: Size::new(before_x + 1 + after_x, before_y + 1 + after_y),
        offset: [-(before_x as i64), -(before_y as i64)],
        border,
    }
}

pub fn square_window(radius: usize, border: Border) -> Window {
    Window::centred(Size::new(2 * radius + 1, 2 * radius + 1), border)
}
