//! What the window says and does when the GPU fails, and the cap on its memory.

use eframe::egui::Ui;
use lucide_icons::Icon;

use super::App;
use crate::store::GpuMemory;
use crate::ui::action::{Action, Actions};
use crate::ui::command::Command;
use crate::ui::{notices, text, widgets};

impl App {
    /// The gravest, since there is one banner.
    pub(super) fn device_fault(&self) -> Option<String> {
        let failed = self.preview.failure.as_ref().map(|cause| format!("The picture cannot be rendered: {cause}"));
        let devices = self.preview.device.clone().into_iter().chain(self.exports.engine().device());
        let took_over = devices.filter(|device| device.took_over).find_map(|device| device.reason);
        let took_over =
            took_over.map(|cause| format!("The GPU failed, and the CPU took over. Your edits are intact. ({cause})"));
        let detour = self
            .preview
            .interop_failure
            .as_ref()
            .map(|cause| format!("Filters run on the GPU, but frames reach the window a slower way. ({cause})"));
        failed.or(took_over).or(detour)
    }

    pub(super) fn show_device_fault(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let fault = self.device_fault();
        self.dismissed_fault.take_if(|dismissed| Some(&*dismissed) != fault.as_ref());
        let Some(fault) = fault.filter(|_| self.dismissed_fault.is_none()) else { return };
        notices::banner(ui, "device", &text::prose(&fault), |ui| {
            if widgets::icon_button(ui, Icon::X, "Hide this message").clicked() {
                self.dismissed_fault = Some(fault.clone());
            }
            let is_clicked = widgets::button(ui, Icon::RotateCcw, "Retry").clicked();
            actions.extend(is_clicked.then_some(Action::Run(Command::RetryDevice)));
        });
    }

    pub(super) fn restart_device(&mut self) {
        self.dismissed_fault = None;
        self.preview.restart(&self.ctx);
        self.exports.restart_engine();
    }

    pub(super) fn cap_gpu_memory(&mut self, cap: Option<GpuMemory>) {
        self.memory.preferences.gpu_memory = cap;
        crate::cuda::cap_memory(cap.map(GpuMemory::bytes));
        // This gives back what is held now.
        self.restart_device();
    }
}
