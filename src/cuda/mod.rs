//! The CUDA back end.
#![allow(unused_variables)]

use anyhow::Result;

/// A finished frame in device memory, which goes back to the worker when dropped.
pub struct DeviceFrame;

/// An RGBA8 OpenGL texture that CUDA may write to. Make, use and drop it where its GL context is
/// current, and drop it before the texture is resized or deleted.
pub struct InteropTexture;

impl InteropTexture {
    /// Fails where the window is not on the frame's GPU. The texture has the frame's size.
    pub fn register(gl_texture: u32, frame: &DeviceFrame) -> Result<Self> {
        todo!()
    }

    pub fn copy_from(&mut self, frame: &DeviceFrame) -> Result<()> {
        todo!()
    }
}

pub type Cuda = Unavailable;
pub struct Unavailable;
impl Unavailable {
    #[expect(clippy::new_ret_no_self)]
    pub fn new() -> Result<crate::cpu::Cpu> {
        anyhow::bail!("no NVIDIA driver was found")
    }
}
impl DeviceFrame {
    pub fn to_host(&self) -> Result<Vec<u8>> {
        todo!()
    }
}
