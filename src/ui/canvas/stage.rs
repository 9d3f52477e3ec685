//! The canvas as a tool sees it: where each step's input lies in the window, and what the pointer does there.

use eframe::egui::{CursorIcon, Painter, Pos2, Rect, Response, Role, Sense, Shape, Ui, Vec2, WidgetInfo};

use super::pane::Pane;
use crate::engine::{Extent, Placement};
use crate::pixels::{Size, Transform};
use crate::ui::theme;

const HANDLE_RADIUS: f32 = 5.5;

pub struct Stage<'a> {
    pub ui: &'a Ui,
    /// That of the whole canvas.
    pub response: Response,
    pub painter: Painter,
    pub(super) pane: Pane,
    pub(super) placement: Placement,
    /// Those of each step's input, then that of the result.
    pub(super) extents: &'a [Extent],
    pub(super) is_panning: bool,
}

/// An image that is on the way to the result, and where its pixels end up in the window.
#[derive(Clone, Copy)]
pub struct Sheet {
    pub size: Size,
    to_window: Transform,
}

/// The primary button, from the frame in which it goes down to the one in which it comes up.
#[derive(Clone, Copy)]
pub struct Press {
    pub origin: Pos2,
    pub now: Pos2,
    pub is_first: bool,
    pub is_last: bool,
}

impl Stage<'_> {
    pub fn source(&self) -> Sheet {
        self.input_of(0)
    }

    /// Past the last step, it is the result.
    pub fn input_of(&self, step: usize) -> Sheet {
        let last = self.extents.len() - 1;
        let (input, result) = (self.extents[step.min(last)], self.extents[last]);
        let Placement { scale, origin } = self.placement;
        let to_window = (input.from_source.inverse().then(result.from_source))
            .then(Transform::scaling(scale, scale))
            .then(Transform::translation(origin[0] + self.pane.corner[0], origin[1] + self.pane.corner[1]))
            .then(Transform::scaling(1.0 / self.pane.pixels(1.0), 1.0 / self.pane.pixels(1.0)));
        Sheet { size: input.size, to_window }
    }

    pub fn result(&self) -> Sheet {
        self.input_of(usize::MAX)
    }

    pub fn result_extent(&self) -> Extent {
        self.extents[self.extents.len() - 1]
    }

    /// A press on the canvas itself, and not on a handle. `cursor` shows that one would count.
    pub fn press(&self, cursor: CursorIcon) -> Option<Press> {
        let press = Press::on(&self.response);
        if !self.is_panning && (self.response.hovered() || press.is_some()) {
            self.ui.set_cursor_icon(cursor);
        }
        press.filter(|_| !self.is_panning)
    }

    /// A place that can be dragged, with nothing painted.
    pub fn grip(&self, name: &str, rect: Rect, cursor: CursorIcon) -> Option<Press> {
        let (id, rect) = (self.ui.make_persistent_id(("grip", name)), rect.intersect(self.pane.rect()));
        let is_held = self.ui.data(|data| data.get_temp::<Option<Pos2>>(id)).flatten().is_some();
        if self.is_panning || !(rect.is_positive() || is_held) {
            return None;
        }
        let rect = if rect.is_positive() { rect } else { Rect::from_pos(self.pane.rect().min) };
        let response = self.ui.interact(rect, id, Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Splitter, true, name));
        Press::on(&response.on_hover_and_drag_cursor(cursor))
    }

    /// A knob that can be dragged.
    pub fn handle(&self, name: &str, at: Pos2) -> Option<Press> {
        let press = self.grip(name, Rect::from_center_size(at, Vec2::splat(theme::ROW)), CursorIcon::Move);
        let fill = if press.is_some() { theme::ACCENT } else { theme::TEXT_STRONG };
        self.painter.circle(at, HANDLE_RADIUS, fill, (1.5, theme::SHADE));
        press
    }

    /// A line that shows on any picture.
    pub fn line(&self, points: impl IntoIterator<Item = Pos2>, opacity: f32) {
        let points: Vec<Pos2> = points.into_iter().collect();
        for (width, color) in [(3.0, theme::SHADE.gamma_multiply(0.6)), (1.0, theme::TEXT_STRONG)] {
            self.painter.add(Shape::line(points.clone(), (width, color.gamma_multiply(opacity))));
        }
    }
}

impl Sheet {
    pub fn sides(self) -> [f64; 2] {
        [self.size.width as f64, self.size.height as f64]
    }

    pub fn to_window(self, pixel: [f64; 2]) -> Pos2 {
        self.to_window.apply(pixel).map(|points| points as f32).into()
    }

    pub fn to_pixel(self, position: Pos2) -> [f64; 2] {
        self.to_window.inverse().apply([position.x.into(), position.y.into()])
    }

    pub fn pixel_of(self, percent: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| percent[axis] / 100.0 * self.sides()[axis])
    }

    pub fn percent_of(self, pixel: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| tidy(100.0 * pixel[axis] / self.sides()[axis]).clamp(-1000.0, 1000.0))
    }

    /// The pixel that `press` drags `pixel` to.
    pub fn dragged(self, pixel: [f64; 2], press: Press) -> [f64; 2] {
        self.to_pixel(self.to_window(pixel) + (press.now - press.origin))
    }
}

/// Three decimals, which keeps chain files short.
pub fn tidy(number: f64) -> f64 {
    (number * 1e3).round() / 1e3
}

impl Press {
    fn on(response: &Response) -> Option<Self> {
        let (is_down, is_released, origin) = response.ctx.input(|input| {
            (input.pointer.primary_down(), input.pointer.primary_released(), input.pointer.press_origin())
        });
        let held = response.ctx.data_mut(|data| data.remove_temp::<Option<Pos2>>(response.id)).flatten();
        // A press that moves and ends within one frame is neither a click nor a drag to egui.
        let flicked = held.and(response.ctx.pointer_interact_pos());
        let now = response.interact_pointer_pos().or(flicked).filter(|_| is_down || is_released)?;
        let origin = held.or(origin).unwrap_or(now);
        if is_down {
            response.ctx.data_mut(|data| data.insert_temp(response.id, Some(origin)));
        }
        Some(Self { origin, now, is_first: held.is_none(), is_last: !is_down })
    }

    /// Whether it is more than a click.
    pub fn has_travelled(self) -> bool {
        self.origin.distance(self.now) > theme::GAP
    }
}
