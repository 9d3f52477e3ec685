//! Input that comes faster than frames do.

use eframe::egui::{Context, Event, Key, PointerButton};

/// Ends a frame's input at each event that changes what the next one means. So `/`, a name and Enter work at any
/// speed, no shortcut is lost, and a slider stays where it was let go although the pointer has flown on.
#[derive(Default)]
pub struct InputQueue(Vec<Event>);

impl InputQueue {
    /// Holds back the `events` that belong to a later frame, and gives back those that were held before.
    pub fn pace(&mut self, ctx: &Context, events: &mut Vec<Event>) {
        events.splice(..0, self.0.drain(..));
        let is_typing = ctx.text_edit_focused();
        let is_decisive = |event: &Event| match event {
            Event::PointerButton { button, .. } => *button == PointerButton::Primary,
            // A held key is not paced, or it would go on acting after it was let go.
            Event::Key { key, pressed: true, .. } if ctx.input(|input| input.key_down(*key)) => false,
            Event::Key { key, pressed: true, modifiers, .. } => {
                !is_typing || modifiers.command || matches!(key, Key::Enter | Key::Escape)
            }
            _ => false,
        };
        let starts_anew = |event: &Event| matches!(event, Event::Key { pressed: true, .. } | Event::PointerMoved(_));
        let Some(decisive) = events.iter().position(is_decisive) else { return };
        if let Some(next) = (decisive + 1..events.len()).find(|&index| starts_anew(&events[index])) {
            self.0 = events.split_off(next);
            ctx.request_repaint();
        }
    }
}
