//! The dialog that caps GPU memory.

use eframe::egui::Context;
use lucide_icons::Icon;

use super::modal;
use crate::store::GpuMemory;
use crate::ui::action::{Action, Actions};
use crate::ui::widgets;

const EXPLANATION: &str = "The preview and exports together stay under this, which leaves the rest to other programs. \
An image that does not fit runs in tiles, more slowly and with the same pixels.";

/// Returns whether it stays open.
pub fn show(ctx: &Context, cap: &mut Option<GpuMemory>, actions: &mut Actions) -> bool {
    let mut answer = None;
    let is_dismissed = modal::show(ctx, "GPU memory", 420.0, |ui| {
        ui.label(EXPLANATION);
        let sizes = GpuMemory::USUAL.into_iter().chain(cap.filter(|own| !GpuMemory::USUAL.contains(own)));
        let sizes = sizes.map(|size| (Some(size), format!("At most {size}")));
        let automatic = (None, "Automatic: a share of what is free".to_owned());
        widgets::choice(ui, "Cap", ui.available_width(), cap, [automatic].into_iter().chain(sizes));
        ui.label(widgets::caption(format!("In use now: {} MB", crate::cuda::memory_held() >> 20)));
        answer = modal::accept_or_cancel(ui, Icon::Check, "Apply", true);
    });
    actions.extend((answer == Some(true)).then_some(Action::SetGpuMemory(*cap)));
    answer.is_none() && !is_dismissed
}
