//! The editor's window.

mod action;
mod app;
mod background;
mod branding;
mod canvas;
mod command;
mod controls;
mod dialogs;
mod export;
mod filmstrip;
mod histogram;
mod input_queue;
mod inspect;
mod library;
mod memory;
mod no_window;
mod notices;
mod panel;
mod preview;
mod recent;
mod scopes;
mod status_bar;
mod text;
mod theme;
mod thumbnails;
mod tools;
mod top_bar;
mod trace;
mod welcome;
mod widgets;
mod workspace;

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use eframe::egui::Context;
use eframe::{NativeOptions, Renderer};

pub use self::app::App;
pub use self::no_window::NoWindow;
pub use self::preview::trial::try_interop;
use crate::engine::DeviceChoice;
use crate::store::Folders;

/// What the window takes from the machine that it runs on.
pub struct Setup {
    pub device: DeviceChoice,
    pub folders: Folders,
    /// Whether to use the desktop's file dialog and its clipboard of images.
    pub uses_desktop: bool,
}

/// Opens the editor, and returns when its window closes.
pub fn run(paths: Vec<PathBuf>, device: DeviceChoice) -> Result<()> {
    trace::event("start", || env!("CARGO_PKG_VERSION").into());
    // The app comes first, so that decoding and the device start while the window is being made.
    let ctx = Context::default();
    let app = App::new(&ctx, Setup { device, folders: Folders::for_user(), uses_desktop: true }, paths);
    let viewport = app
        .viewport()
        .with_title("Halation")
        .with_app_id("halation")
        .with_icon(branding::icon())
        .with_min_inner_size([900.0, 560.0]);
    let options = NativeOptions {
        viewport,
        renderer: Renderer::Glow,
        // Dithering would change the image's pixels on their way to the screen.
        dithering: false,
        clipboard_shortcuts: false,
        ..Default::default()
    };
    eframe::run_native_ext("Halation", options, Some(ctx), Box::new(|_| Ok(Box::new(app)))).map_err(|cause| {
        anyhow!("{}. The editor needs a display with OpenGL; `halation apply` does not", NoWindow::from(cause))
    })
}
