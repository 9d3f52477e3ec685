//! The image, and the ways to look at it: zoom, pan, and before against after.

mod before;
mod camera;
mod pane;
mod stage;

use eframe::egui::{
    Align2, ColorImage, Context, CursorIcon, Key, PointerButton, Rect, Response, Role, Sense, TextureHandle,
    TextureOptions, Ui, WidgetInfo, pos2, vec2,
};
use lucide_icons::Icon;
use serde_json::json;

pub use self::before::{Before, up_to};
pub use self::camera::Camera;
use self::pane::Pane;
pub use self::stage::{Press, Sheet, Stage, tidy};
use super::preview::{Preview, Shown};
use super::{status_bar, text, theme, trace, widgets};
use crate::engine::Layer;

/// Points of scrolling that double the zoom.
const SCROLL_PER_DOUBLING: f32 = 140.0;
/// How long a flicker shows each side.
const FLICKER_SECONDS: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compare {
    Off,
    Split,
    SideBySide,
    Difference,
    Flicker,
}

/// The names of what is shown in place of the image's own edits, and in place of its original.
#[derive(Clone, Copy)]
pub struct Labels<'a> {
    pub trial: Option<&'a str>,
    pub before: Option<&'a str>,
}

pub struct Canvas {
    pub camera: Camera,
    pub compare: Compare,
    pub before: Before,
    pub shows_clipping: bool,
    /// The key for "before" is held.
    pub is_peeking: bool,
    /// The share of the width that shows "before".
    split: f32,
    checker: TextureHandle,
    traced: Option<(u64, bool)>,
    unreported: Option<(u64, serde_json::Value)>,
}

impl Canvas {
    pub fn new(ctx: &Context) -> Self {
        let [dark, light] = theme::CHECKER;
        let squares = ColorImage::new([2, 2], vec![dark, light, light, dark]);
        Self {
            camera: Camera::default(),
            compare: Compare::Off,
            before: Before::Original,
            shows_clipping: false,
            is_peeking: false,
            split: 0.5,
            checker: ctx.load_texture("checkerboard", squares, TextureOptions::NEAREST_REPEAT),
            traced: None,
            unreported: None,
        }
    }

    pub fn toggle(&mut self, compare: Compare) {
        self.compare = if self.compare == compare { Compare::Off } else { compare };
    }

    /// Choosing something to compare with also starts the comparison.
    pub fn compare_with(&mut self, before: Before) {
        if before != Before::Original && self.compare == Compare::Off {
            self.compare = Compare::Split;
        }
        self.before = before;
    }

    pub fn needs_before(&self) -> bool {
        self.is_peeking || !matches!(self.compare, Compare::Off | Compare::Difference)
    }

    /// Fills `ui`, and returns the stage for tools once a frame of the chain is on it. With `has_tool`, the primary button is the tool's.
    pub fn show<'a>(
        &mut self,
        ui: &'a mut Ui,
        preview: &'a Preview,
        labels: Labels,
        has_tool: bool,
    ) -> Option<Stage<'a>> {
        let rect = ui.available_rect_before_wrap();
        // The edges are left to the panels, which are resized there.
        let grab = vec2(ui.style().interaction.resize_grab_radius_side, 0.0);
        let response = ui.allocate_rect(rect.shrink2(grab), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Image"));
        let whole = Pane::new(rect, ui.pixels_per_point());
        let [left, right] = if self.compare == Compare::SideBySide { whole.halves(2.0) } else { [whole; 2] };
        self.camera.viewport = left.size;
        self.camera.margin = whole.pixels(theme::GAP_HUGE).round() as usize;

        let holds_space = !ui.text_edit_focused() && ui.input(|input| input.key_down(Key::Space));
        if let Some(frame) = &preview.shown {
            self.camera.image = frame.size;
            self.navigate(ui, &response, [left, right], !has_tool || holds_space);
            let is_difference =
                preview.sent().is_some_and(|sent| matches!(sent.inspection.layer, Layer::Difference { .. }));
            self.paint(ui, frame, [left, right], labels.before, is_difference);
            self.trace(ui, preview, frame, right);
        }
        let inner = rect.shrink(theme::GAP_LARGE);
        let stopped = preview.step_failure().and_then(|failure| {
            let filter = preview.sent()?.chain.steps.get(failure.step)?.settings.filter();
            Some(format!("Stopped before step {} · {}", failure.step + 1, filter.name))
        });
        if let Some(tag) = labels.trial.or(stopped.as_deref()) {
            widgets::paint_badge(ui.painter(), inner.center_top(), Align2::CENTER_TOP, tag);
            widgets::describe(ui, Rect::from_pos(inner.center_top()), "tag", tag);
        }
        if preview.shown.as_ref().is_some_and(|frame| frame.is_draft) {
            widgets::paint_badge(ui.painter(), inner.right_bottom(), Align2::RIGHT_BOTTOM, "Draft");
        }
        let (painter, placement) = (ui.painter_at(right.rect()), self.camera.placement());
        Some(Stage {
            ui,
            response,
            painter,
            pane: right,
            placement,
            extents: preview.extents()?,
            is_panning: holds_space,
        })
    }

    fn navigate(&mut self, ui: &Ui, response: &Response, [left, right]: [Pane; 2], has_primary: bool) {
        let camera = &mut self.camera;
        if response.dragged() && (has_primary || !response.dragged_by(PointerButton::Primary)) && !camera.is_fitted() {
            camera.pan([response.drag_delta().x, response.drag_delta().y].map(|points| left.pixels(points)));
            ui.set_cursor_icon(CursorIcon::Grabbing);
        }
        // The wheel also works over a handle.
        let Some(pointer) = ui.pointer_hover_pos().filter(|_| response.contains_pointer()) else { return };
        let anchor = Some(if right.rect().contains(pointer) { right } else { left }.to_viewport(pointer));
        let factor =
            ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y / SCROLL_PER_DOUBLING).exp2());
        if factor != 1.0 {
            camera.zoom_to(camera.placement().scale * f64::from(factor), anchor);
        } else if has_primary && response.double_clicked() && camera.is_fitted() {
            camera.zoom_to(1.0, anchor);
        } else if has_primary && response.double_clicked() {
            camera.fit();
        }
    }

    fn paint(&mut self, ui: &Ui, frame: &Shown, [left, right]: [Pane; 2], before: Option<&str>, is_difference: bool) {
        let divider = match self.compare {
            _ if self.is_peeking && self.compare != Compare::SideBySide => right.rect().right(),
            Compare::Off | Compare::Difference => left.rect().left(),
            Compare::Flicker => {
                let turns = ui.time() / FLICKER_SECONDS;
                ui.request_repaint_after_secs(((1.0 - turns.fract()) * FLICKER_SECONDS) as f32);
                if turns % 2.0 < 1.0 { left.rect().left() } else { right.rect().right() }
            }
            Compare::Split => self.drag_split(ui, left),
            Compare::SideBySide => right.rect().left(),
        };
        let (before_part, after_part) = left.rect().union(right.rect()).split_left_right_at_x(divider);
        let placement = self.camera.placement();
        if is_difference && !self.is_peeking {
            let name = frame
                .before_failure
                .as_deref()
                .map_or(format!("Difference from {}", before.unwrap_or("the original")), text::prose);
            let corner = right.rect().shrink(theme::GAP_LARGE).right_top();
            right.paint(ui.painter(), frame.after, self.checker.id(), frame, placement);
            return widgets::paint_badge(ui.painter(), corner, Align2::RIGHT_TOP, &name);
        }
        let before = match (before, &frame.before_failure) {
            (_, Some(failure)) if matches!(self.before, Before::File(_)) => format!("The original, since {failure}"),
            (_, Some(failure)) => format!("Before stops at {}", text::prose(failure)),
            (Some(name), None) => format!("Before: {name}"),
            (None, None) => "Before".to_owned(),
        };
        let sides = [
            (left, before_part, frame.before.unwrap_or(frame.after), before.as_str(), Align2::LEFT_TOP),
            (right, after_part, frame.after, "After", Align2::RIGHT_TOP),
        ];
        for (pane, part, texture, name, corner) in sides.into_iter().filter(|side| side.1.is_positive()) {
            let painter = ui.painter_at(part);
            pane.paint(&painter, texture, self.checker.id(), frame, placement);
            if self.needs_before() && frame.before.is_some() {
                widgets::paint_badge(&painter, corner.pos_in_rect(&pane.rect().shrink(theme::GAP_LARGE)), corner, name);
            }
        }
        if self.compare == Compare::Split && !self.is_peeking {
            let (painter, knob) = (ui.painter(), pos2(divider, left.rect().center().y));
            painter.vline(divider, left.rect().y_range(), (3.0, theme::SHADE));
            painter.vline(divider, left.rect().y_range(), (1.0, theme::TEXT_STRONG));
            painter.circle(knob, theme::ROW_LARGE / 2.0, theme::TEXT_STRONG, (1.0, theme::SHADE));
            widgets::paint_icon(painter, knob, Icon::ChevronsLeftRight, theme::CANVAS);
        }
    }

    /// Returns where the split is now, on a pixel's edge.
    fn drag_split(&mut self, ui: &Ui, pane: Pane) -> f32 {
        let rect = pane.rect();
        let position = |split: f32| pane.to_window([(f64::from(split) * pane.extent()[0]).round(), 0.0]).x;
        let grip =
            Rect::from_center_size(pos2(position(self.split), rect.center().y), vec2(theme::ROW_LARGE, rect.height()));
        let response = ui.interact(grip, ui.make_persistent_id("split"), Sense::drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Splitter, true, "Split position"));
        if let Some(pointer) = response.on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal).interact_pointer_pos() {
            self.split = ((pointer.x - rect.left()) / rect.width()).clamp(0.02, 0.98);
        }
        position(self.split)
    }

    /// Reports a frame in the pass after the one that painted it, when it has reached the screen.
    fn trace(&mut self, ctx: &Context, preview: &Preview, frame: &Shown, pane: Pane) {
        if let Some((_, details)) = self.unreported.take_if(|(painted, _)| *painted < ctx.cumulative_frame_nr()) {
            trace::event("frame", || details);
        }
        let key = Some((frame.generation, frame.is_draft));
        if trace::is_on() && std::mem::replace(&mut self.traced, key) != key {
            let details = json!({
                "generation": frame.generation,
                "is_final": !preview.is_pending(),
                "is_draft": frame.is_draft,
                "has_before": frame.before.is_some(),
                "filters": preview.sent().map(|request| request.chain.steps.len()),
                "aids": preview.sent().map(|request| format!("{:?}", request.aids)),
                "size": [frame.size.width, frame.size.height],
                "layer": preview.sent().map(|request| match request.inspection.layer {
                    Layer::Result => "result",
                    Layer::Difference { .. } => "difference",
                    Layer::Scores(..) => "scores",
                }),
                "is_dragging": preview.sent().map(|request| request.dragging),
                "render_ms": frame.render_ms,
                "gpu_bytes": crate::cuda::memory_held(),
                "device": status_bar::device_summary(preview),
                "pane": [pane.corner[0], pane.corner[1], pane.extent()[0], pane.extent()[1]],
                "scale": frame.placement.scale,
                "origin": frame.placement.origin,
            });
            self.unreported = Some((ctx.cumulative_frame_nr(), details));
            ctx.request_repaint();
        }
    }
}
