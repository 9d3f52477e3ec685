//! A part of the screen that one viewport fills. It lies on whole physical pixels.

use eframe::egui::{Color32, Painter, Pos2, Rect, TextureId, pos2};

use crate::engine::Placement;
use crate::pixels::Size;
use crate::ui::preview::Shown;

const CHECKER_POINTS: f32 = 8.0;

#[derive(Clone, Copy, Debug)]
pub struct Pane {
    /// The top left corner in the window, in physical pixels.
    pub corner: [f64; 2],
    pub size: Size,
    pixels_per_point: f32,
}

impl Pane {
    pub fn new(rect: Rect, pixels_per_point: f32) -> Self {
        let snap = |points: f32| f64::from(points * pixels_per_point).round();
        let corner = [snap(rect.left()), snap(rect.top())];
        let [width, height] = [snap(rect.right()) - corner[0], snap(rect.bottom()) - corner[1]];
        Self { corner, size: Size::new(width.max(1.0) as usize, height.max(1.0) as usize), pixels_per_point }
    }

    /// Two panes of one size, about `gap` points apart.
    pub fn halves(self, gap: f32) -> [Self; 2] {
        let width = (self.size.width.saturating_sub(self.pixels(gap) as usize) / 2).max(1);
        let left = Self { size: Size::new(width, self.size.height), ..self };
        [left, Self { corner: [self.corner[0] + (self.size.width - width) as f64, self.corner[1]], ..left }]
    }

    pub fn pixels(self, points: f32) -> f64 {
        f64::from(points * self.pixels_per_point)
    }

    pub fn extent(self) -> [f64; 2] {
        [self.size.width as f64, self.size.height as f64]
    }

    pub fn rect(self) -> Rect {
        self.rect_between([0.0; 2], self.extent())
    }

    pub fn to_viewport(self, position: Pos2) -> [f64; 2] {
        [self.pixels(position.x) - self.corner[0], self.pixels(position.y) - self.corner[1]]
    }

    pub fn to_window(self, [x, y]: [f64; 2]) -> Pos2 {
        pos2((self.corner[0] + x) as f32, (self.corner[1] + y) as f32) / self.pixels_per_point
    }

    fn rect_between(self, min: [f64; 2], max: [f64; 2]) -> Rect {
        Rect::from_min_max(self.to_window(min), self.to_window(max))
    }

    /// Paints one of a frame's textures over the checkerboard. A frame made for another view is moved and
    /// scaled to `placement`; one made for this view reaches the screen pixel for pixel.
    pub fn paint(self, painter: &Painter, texture: TextureId, checker: TextureId, frame: &Shown, placement: Placement) {
        let painter = painter.with_clip_rect(self.rect());
        let moved = |point: [f64; 2]| {
            if placement == frame.placement { point } else { placement.to_screen(frame.placement.to_image(point)) }
        };
        let covered = self.rect_between(
            moved([0.0; 2]),
            moved([frame.viewport.width, frame.viewport.height].map(|side| side as f64)),
        );

        let far_corner = placement.to_screen([frame.size.width as f64, frame.size.height as f64]);
        let image = self.rect_between(placement.origin, far_corner.map(f64::floor));
        let backed = image.intersect(covered).intersect(self.rect());
        if backed.is_positive() {
            let period = 2.0 * (CHECKER_POINTS * self.pixels_per_point).round() / self.pixels_per_point;
            let uv = backed.translate(-self.rect().min.to_vec2()) / period;
            painter.image(checker, backed, uv, Color32::WHITE);
        }
        painter.image(texture, covered, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
    }
}
