//! Frames that reach the screen without leaving the device.

use std::ffi::c_uint;
use std::ptr::null_mut;
use std::sync::Arc;

use anyhow::{Result, ensure};
use cudarc::driver::sys::{self, CUgraphicsResource, CUmemorytype, CUresult};

use super::driver::{Handle, call, check, copy_on_device};
use super::memory::{Memory, Pool};
use crate::pixels::Size;

const GL_TEXTURE_2D: c_uint = 0x0de1;

/// A finished frame in device memory, which goes back to the worker when dropped.
pub struct DeviceFrame {
    pub(super) pixels: Memory,
    pub(super) size: Size,
}

impl DeviceFrame {
    pub fn to_host(&self) -> Result<Vec<u8>> {
        self.pixels.to_vec(4 * self.size.area())
    }
}

/// An RGBA8 OpenGL texture that CUDA may write to. Make, use and drop it where its GL context is
/// current, and drop it before the texture is resized or deleted.
pub struct InteropTexture {
    resource: Handle<CUgraphicsResource>,
    size: Size,
    pool: Arc<Pool>,
}

// SAFETY, for every call in this file: the resource is registered for as long as `self` lives, and the
// driver checks that the GL context is current and that a copy fits its array.
impl InteropTexture {
    /// Fails where the window is not on the frame's GPU. The texture has the frame's size.
    pub fn register(gl_texture: u32, frame: &DeviceFrame) -> Result<Self> {
        type Register = unsafe extern "C" fn(*mut CUgraphicsResource, c_uint, c_uint, c_uint) -> CUresult;
        let (pool, mut resource) = (frame.pixels.pool.clone(), null_mut());
        let flags = sys::CUgraphicsRegisterFlags::CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD as c_uint;
        pool.driver.bind()?;
        // SAFETY: a frame exists, so the driver is loaded, and this is the function's signature in cudaGL.h.
        let result = unsafe {
            sys::culib().get::<Register>(b"cuGraphicsGLRegisterImage\0")?(
                &mut resource,
                gl_texture,
                GL_TEXTURE_2D,
                flags,
            )
        };
        check("cuGraphicsGLRegisterImage", result)?;
        Ok(Self { resource: Handle(resource), size: frame.size, pool })
    }

    /// Uses the default stream, so it does not wait for the worker's next frame.
    pub fn copy_from(&mut self, frame: &DeviceFrame) -> Result<()> {
        ensure!(frame.size == self.size, "a {} frame does not fit a {} texture", frame.size, self.size);
        let (stream, row_bytes) = (null_mut(), 4 * frame.size.width);
        self.pool.driver.bind()?;
        call!(cuGraphicsMapResources(1, &mut self.resource.0, stream))?;
        let mut array = null_mut();
        let copied = call!(cuGraphicsSubResourceGetMappedArray(&mut array, self.resource.0, 0, 0)).and_then(|()| {
            let copy = sys::CUDA_MEMCPY2D {
                srcDevice: frame.pixels.address,
                srcPitch: row_bytes,
                dstMemoryType: CUmemorytype::CU_MEMORYTYPE_ARRAY,
                dstArray: array,
                ..copy_on_device(row_bytes, frame.size.height)
            };
            call!(cuMemcpy2DAsync_v2(&copy, stream))
        });
        copied
            .and(call!(cuGraphicsUnmapResources(1, &mut self.resource.0, stream)))
            .and(call!(cuStreamSynchronize(stream)))
    }
}

impl Drop for InteropTexture {
    fn drop(&mut self) {
        self.pool.driver.bind().and_then(|()| call!(cuGraphicsUnregisterResource(self.resource.0))).ok();
    }
}
