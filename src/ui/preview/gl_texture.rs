//! An OpenGL texture that CUDA fills without a trip through the host.

use anyhow::{Context as _, Result, anyhow};
use eframe::egui::TextureId;
use eframe::glow::{self, HasContext as _};

use crate::cuda::{DeviceFrame, InteropTexture};
use crate::pixels::Size;

/// Lives on the UI thread, where the GL context is current. egui deletes the GL texture when the window closes.
pub struct GlTexture {
    pub id: TextureId,
    texture: glow::Texture,
    /// CUDA's hold on the texture's storage, and the size of that storage.
    interop: Option<(InteropTexture, Size)>,
}

impl GlTexture {
    pub fn new(window: &mut eframe::Frame) -> Result<Self> {
        let gl = window.gl().context("the window has no OpenGL context")?;
        // SAFETY: eframe keeps its context current on this thread while the app draws.
        let texture = unsafe { gl.create_texture() }.map_err(|cause| anyhow!("no OpenGL texture: {cause}"))?;
        Ok(Self { id: window.register_native_glow_texture(texture), texture, interop: None })
    }

    pub fn fill(&mut self, window: &eframe::Frame, frame: &DeviceFrame, size: Size) -> Result<()> {
        // CUDA has to let go of the old storage before OpenGL replaces it.
        let fitting = self.interop.take().filter(|(_, held)| *held == size);
        let mut interop = match fitting {
            Some((interop, _)) => interop,
            None => {
                self.allocate(window.gl().context("the window has no OpenGL context")?, size);
                InteropTexture::register(self.texture.0.get(), frame)?
            }
        };
        interop.copy_from(frame)?;
        self.interop = Some((interop, size));
        Ok(())
    }

    /// Ends CUDA's hold, which must not outlive the GL context or the device.
    pub fn release(&mut self) {
        self.interop = None;
    }

    fn allocate(&self, gl: &glow::Context, size: Size) {
        let parameters = [
            (glow::TEXTURE_MIN_FILTER, glow::NEAREST),
            (glow::TEXTURE_MAG_FILTER, glow::NEAREST),
            (glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE),
            (glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE),
        ];
        // SAFETY: the context is current, the texture is ours, and no host memory is read.
        unsafe {
            gl.bind_texture(glow::TEXTURE_2D, Some(self.texture));
            for (name, value) in parameters {
                gl.tex_parameter_i32(glow::TEXTURE_2D, name, value as i32);
            }
            gl.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                glow::RGBA8 as i32,
                size.width as i32,
                size.height as i32,
                0,
                glow::RGBA,
                glow::UNSIGNED_BYTE,
                glow::PixelUnpackData::Slice(None),
            );
            gl.bind_texture(glow::TEXTURE_2D, None);
        }
    }
}
