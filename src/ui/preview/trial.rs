//! Tries CUDA-OpenGL interop in a window of its own.

use std::sync::Arc;

use anyhow::{Result, bail};
use eframe::egui::{ViewportBuilder, ViewportCommand};
use eframe::{NativeOptions, Renderer};

use super::gl_texture::GlTexture;
use crate::engine::{DeviceChoice, Event, Pixels, Request, Route, Worker};
use crate::io::FileCache;
use crate::pixels::{Image, Size};
use crate::ui::NoWindow;

/// Shows a small window for one frame.
pub fn try_interop() -> Result<()> {
    let size = Size::new(8, 8);
    let worker = Worker::spawn(DeviceChoice::Cuda, Arc::new(FileCache::default()), || {});
    worker
        .send(Request { route: Route::Interop, ..Request::new(&Image::from_interleaved(size, 1, &[0_u8; 64])?, size) });
    let pixels = loop {
        match worker.events().recv()? {
            Event::Frame(frame) => break frame.after,
            Event::Failed { message, .. } => bail!(message),
            Event::Device(_) | Event::Readings(_) => {}
        }
    };
    let Pixels::Device(pixels) = pixels else { bail!("the frame was not made by CUDA") };

    let (report, outcome) = crossbeam_channel::unbounded();
    let viewport = ViewportBuilder::default().with_inner_size([64.0, 64.0]).with_decorations(false).with_active(false);
    let options = NativeOptions { viewport, renderer: Renderer::Glow, ..Default::default() };
    eframe::run_ui_native("Halation", options, move |ui, window| {
        report.send(GlTexture::new(window).and_then(|mut texture| texture.fill(window, &pixels, size))).ok();
        ui.ctx().send_viewport_cmd(ViewportCommand::Close);
    })
    .map_err(NoWindow::from)?;
    outcome.try_recv()?
}
