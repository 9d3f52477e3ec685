//! Works the real window's controls by name.

use std::time::{Duration, Instant};

use eframe::egui::{Key, Pos2, pos2, vec2};

use crate::editor::{Editor, PATIENCE, Sandbox};
use crate::real_moves::{add_filter, cut};
use crate::x11::Window;

/// The window, and an editor without one that makes the same moves, and so knows where the controls are.
pub struct Pair<'a> {
    pub window: Window<'a>,
    pub twin: Editor,
    pub sandbox: Sandbox,
}

impl Pair<'_> {
    /// The twin is always at rest, so the window must be too, or the control may be elsewhere.
    pub fn click(&mut self, name: &str) {
        self.await_stillness();
        self.window.move_to(self.twin.rect(name).center());
        self.window.hold_button();
        self.window.flick_away();
        self.twin.click(name);
    }

    /// Makes a move that brings the control `name` up, and waits until the window has painted it.
    pub fn bring_up(&mut self, name: &str, action: impl FnOnce(&mut Self)) {
        let (before, start) = (self.window.pixels(), Instant::now());
        action(self);
        let rect = self.twin.rect(name);
        let area = [rect.left(), rect.top(), rect.width(), rect.height()].map(|points| points as u32);
        while cut(&self.window.pixels(), area) == cut(&before, area) {
            assert!(start.elapsed() < PATIENCE, "{name} never came up");
        }
    }

    /// Waits until the window has painted all that it has reported. A text cursor blinks more slowly than this looks.
    pub fn await_stillness(&mut self) {
        let (mut before, start) = (self.window.pixels(), Instant::now());
        loop {
            std::thread::sleep(Duration::from_millis(120));
            if std::mem::replace(&mut before, self.window.pixels()) == before {
                return;
            }
            assert!(start.elapsed() < PATIENCE, "the window never came to rest");
        }
    }

    pub fn choose(&mut self, list: &str, option: &str) {
        self.bring_up(option, |pair| pair.click(list));
        self.click(option);
    }

    pub fn add_filter(&mut self, id: &str) {
        add_filter(&mut self.window, id);
        self.twin.add_filter(id);
    }

    pub fn enter_path(&mut self, name: &str) {
        self.window.key("ctrl+a");
        self.window.type_text(self.sandbox.path(name).to_str().unwrap());
        self.window.key("Return");
        let path = self.twin.sandbox.path(name);
        self.twin.enter(path);
    }

    pub fn key(&mut self, name: &str, key: Key) {
        self.window.key(name);
        self.twin.key(key);
    }

    /// Replaces the text of the field that comes up with `open`, and presses Enter.
    pub fn enter(&mut self, open: impl FnOnce(&mut Self), text: &str) {
        open(self);
        self.await_stillness();
        self.window.key("ctrl+a");
        self.window.type_text(text);
        self.window.key("Return");
        self.twin.enter(text);
    }

    pub fn fill(&mut self, field: &str, text: &str) {
        self.enter(|pair| pair.click(field), text);
    }

    pub fn choose_file(&mut self, control: &str, name: &str) {
        self.click(control);
        self.window.await_event("typing", |_| true);
        self.enter_path(name);
    }

    /// Where a point of the image is in the window.
    pub fn at(&self, x: f32, y: f32) -> Pos2 {
        let ([left, top], scale) = (self.window.origin(), self.window.frame["scale"].as_f64().unwrap() as f32);
        pos2(left as f32, top as f32) + scale * vec2(x, y)
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.window.move_to(from);
        self.window.hold_button();
        self.window.move_to(to);
        self.window.flick_away();
        let middle = self.twin.rect("Image").center();
        self.twin.drag(middle, middle + (to - from));
    }

    pub fn canvas(&self, name: &str) -> image::RgbImage {
        let [left, top, width, height] = self.window.pane();
        cut(&self.window.screenshot(name), [left + width / 4, top + height / 4, width / 2, height / 2])
    }
}
