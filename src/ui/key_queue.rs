//! Keys that come faster than frames do.

use eframe::egui::{Context, Event, Key};

/// Lets each key that can change what the next one means have a frame of its own. So `/`, a name and Enter
/// work at any speed, and no shortcut is lost.
#[derive(Default)]
pub struct KeyQueue(Vec<Event>);

impl KeyQueue {
    /// Holds back the `events` that follow such a key, and gives back those that were held before.
    pub fn pace(&mut self, ctx: &Context, events: &mut Vec<Event>) {
        events.splice(..0, self.0.drain(..));
        let is_typing = ctx.text_edit_focused();
        let is_decisive = |event: &Event| match event {
            // A held key is not paced, or it would go on acting after it was let go.
            Event::Key { key, pressed: true, .. } if ctx.input(|input| input.key_down(*key)) => false,
            Event::Key { key, pressed: true, modifiers, .. } => {
                !is_typing || modifiers.command || matches!(key, Key::Enter | Key::Escape)
            }
            _ => false,
        };
        let is_press = |event: &Event| matches!(event, Event::Key { pressed: true, .. });
        let Some(decisive) = events.iter().position(is_decisive) else { return };
        if let Some(next) = (decisive + 1..events.len()).find(|&index| is_press(&events[index])) {
            self.0 = events.split_off(next);
            ctx.request_repaint();
        }
    }
}
