//! Where one side of a frame is kept for drawing, whichever route it came by.

use anyhow::Result;
use eframe::egui::{ColorImage, Context, TextureHandle, TextureId, TextureOptions};

use super::gl_texture::GlTexture;
use crate::engine::Pixels;
use crate::pixels::Size;

#[derive(Default)]
pub struct Surface {
    host: Option<TextureHandle>,
    device: Option<GlTexture>,
}

impl Surface {
    /// Fails only on the interop route.
    pub fn load(
        &mut self,
        ctx: &Context,
        window: &mut eframe::Frame,
        pixels: &Pixels,
        size: Size,
    ) -> Result<TextureId> {
        match pixels {
            Pixels::Host(bytes) => {
                let image = ColorImage::from_rgba_premultiplied([size.width, size.height], bytes);
                let texture = match self.host.take() {
                    Some(mut texture) => {
                        texture.set(image, TextureOptions::NEAREST);
                        texture
                    }
                    None => ctx.load_texture("frame", image, TextureOptions::NEAREST),
                };
                Ok(self.host.insert(texture).id())
            }
            Pixels::Device(frame) => {
                let texture = match &mut self.device {
                    Some(texture) => texture,
                    vacant => vacant.insert(GlTexture::new(window)?),
                };
                texture.fill(window, frame, size)?;
                Ok(texture.id)
            }
        }
    }

    pub fn release_device(&mut self) {
        if let Some(texture) = &mut self.device {
            texture.release();
        }
    }
}
