//! The few driver calls that the back end makes, as safe functions on one context and one stream.

use std::ffi::{CStr, CString, c_void};
use std::ops::Deref;
use std::ptr::null_mut;

use anyhow::{Result, bail};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};

use crate::plan::DeviceError;

const OLDEST_DRIVER: i32 = 12000;
const OLDEST_CAPABILITY: u32 = 60;

/// Calls the driver, with the arguments' validity argued where it is used.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::driver::check(stringify!($function), unsafe { cudarc::driver::sys::$function($($argument),*) })
    };
}
pub(super) use call;

/// Marks a [`DeviceError`] after which smaller work may succeed.
#[derive(Debug)]
pub struct OutOfMemory;

impl std::fmt::Display for OutOfMemory {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("out of GPU memory")
    }
}

/// The machine has no NVIDIA GPU, which is no fault.
#[derive(Debug)]
pub struct Absent(&'static str);

impl std::fmt::Display for Absent {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

pub fn check(function: &str, result: CUresult) -> Result<()> {
    let failure = || anyhow::Error::new(DeviceError(format!("{function} failed with {result:?}")));
    match result {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_NO_DEVICE | CUresult::CUDA_ERROR_STUB_LIBRARY => {
            Err(failure().context(Absent("no NVIDIA GPU was found")))
        }
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(failure().context(OutOfMemory)),
        _ => Err(failure()),
    }
}

/// A copy of `rows` runs of `length` bytes, whose two ends are still to be given.
pub fn copy_on_device(length: usize, rows: usize) -> sys::CUDA_MEMCPY2D {
    sys::CUDA_MEMCPY2D {
        srcXInBytes: 0,
        srcY: 0,
        srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_DEVICE,
        srcHost: std::ptr::null(),
        srcDevice: 0,
        srcArray: null_mut(),
        srcPitch: 0,
        dstXInBytes: 0,
        dstY: 0,
        dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_DEVICE,
        dstHost: null_mut(),
        dstDevice: 0,
        dstArray: null_mut(),
        dstPitch: 0,
        WidthInBytes: length,
        Height: rows,
    }
}

/// A driver handle.
#[derive(Clone, Copy)]
pub struct Handle<T>(pub T);

// SAFETY: the driver API is thread-safe, and its handles may be used on any thread that has their context.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

pub struct Driver {
    device: sys::CUdevice,
    context: Handle<sys::CUcontext>,
    stream: Handle<sys::CUstream>,
    pub name: String,
    /// Such as 90 for 9.0.
    pub capability: u32,
    pub multiprocessors: usize,
    /// The newest CUDA that the driver supports, such as 12020 for 12.2.
    pub version: i32,
}

// SAFETY, for every call in this file: out-pointers are to locals, handles come from the driver and
// are destroyed once, and a host pointer comes with the length of its slice.
impl Driver {
    pub fn new() -> Result<Self> {
        // SAFETY: loading NVIDIA's driver library runs only its own initialisers.
        if !unsafe { sys::is_culib_present() } {
            bail!(Absent("no NVIDIA driver was found"));
        }
        let (mut version, mut device) = (0, 0);
        call!(cuDriverGetVersion(&mut version))?;
        if version < OLDEST_DRIVER {
            bail!(
                "the NVIDIA driver supports CUDA {}.{}, and 12.0 (driver 525) is needed",
                version / 1000,
                version % 1000 / 10
            );
        }
        call!(cuInit(0))?;
        call!(cuDeviceGet(&mut device, 0))?;
        let attribute = |attribute| {
            let mut value = 0;
            call!(cuDeviceGetAttribute(&mut value, attribute, device)).map(|()| value as u32)
        };
        let mut name = [0_u8; 256];
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, device))?;
        let name = CStr::from_bytes_until_nul(&name)?.to_string_lossy().into_owned();
        let capability = 10 * attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        if capability < OLDEST_CAPABILITY {
            bail!("the {name} has compute capability {}.{}, and 6.0 is needed", capability / 10, capability % 10);
        }
        let multiprocessors = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize;

        let mut context = null_mut();
        call!(cuDevicePrimaryCtxRetain(&mut context, device))?;
        let mut driver = Self {
            device,
            context: Handle(context),
            stream: Handle(null_mut()),
            name,
            capability,
            multiprocessors,
            version,
        };
        driver.bind()?;
        call!(cuStreamCreate(&mut driver.stream.0, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32))?;
        Ok(driver)
    }

    /// Makes the context current on this thread.
    pub fn bind(&self) -> Result<()> {
        call!(cuCtxSetCurrent(self.context.0))
    }

    pub fn synchronize(&self) -> Result<()> {
        self.bind()?;
        call!(cuStreamSynchronize(self.stream.0))
    }

    /// Free and total bytes.
    pub fn memory(&self) -> Result<(usize, usize)> {
        let (mut free, mut total) = (0, 0);
        self.bind()?;
        call!(cuMemGetInfo_v2(&mut free, &mut total)).map(|()| (free, total))
    }

    pub fn allocate(&self, bytes: usize) -> Result<u64> {
        let mut address = 0;
        self.bind()?;
        call!(cuMemAlloc_v2(&mut address, bytes)).map(|()| address)
    }

    /// Waits for work that may still use the memory.
    pub fn free(&self, address: u64) {
        self.synchronize().and_then(|()| call!(cuMemFree_v2(address))).ok();
    }

    pub fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        self.bind()?;
        call!(cuMemsetD8Async(address, 0, bytes, self.stream.0))
    }

    /// `bytes` may be reused on return: the driver stages pageable memory before it returns.
    pub fn upload(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.bind()?;
        call!(cuMemcpyHtoDAsync_v2(address, bytes.as_ptr().cast(), bytes.len(), self.stream.0))
    }

    /// Takes `rows` runs of `length` bytes, which lie `pitches` apart on the host and on the device.
    pub fn upload_rows(
        &self,
        address: u64,
        bytes: &[u8],
        [length, rows]: [usize; 2],
        pitches: [usize; 2],
    ) -> Result<()> {
        assert!((rows - 1) * pitches[0] + length <= bytes.len());
        let copy = sys::CUDA_MEMCPY2D {
            srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_HOST,
            srcHost: bytes.as_ptr().cast(),
            srcPitch: pitches[0],
            dstDevice: address,
            dstPitch: pitches[1],
            ..copy_on_device(length, rows)
        };
        self.bind()?;
        call!(cuMemcpy2DAsync_v2(&copy, self.stream.0))
    }

    pub fn download(&self, bytes: &mut [u8], address: u64) -> Result<()> {
        self.bind()?;
        call!(cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr().cast(), address, bytes.len(), self.stream.0))?;
        self.synchronize()
    }

    /// Compiles through the linker, since loading PTX itself holds up every thread's calls until it is compiled.
    pub fn load(&self, ptx: &str) -> Result<Handle<sys::CUmodule>> {
        let (mut link, mut ptx) = (null_mut(), CString::new(ptx)?.into_bytes_with_nul());
        self.bind()?;
        call!(cuLinkCreate_v2(0, null_mut(), null_mut(), &mut link))?;
        let mut compile_and_load = || {
            let (kind, text, length) = (sys::CUjitInputType::CU_JIT_INPUT_PTX, ptx.as_mut_ptr().cast(), ptx.len());
            call!(cuLinkAddData_v2(link, kind, text, length, c"halation".as_ptr(), 0, null_mut(), null_mut()))?;
            // The code belongs to the link.
            let (mut code, mut module) = (null_mut(), null_mut());
            call!(cuLinkComplete(link, &mut code, &mut 0))?;
            call!(cuModuleLoadData(&mut module, code)).map(|()| Handle(module))
        };
        let module = compile_and_load();
        call!(cuLinkDestroy(link)).and(module)
    }

    pub fn unload(&self, module: Handle<sys::CUmodule>) {
        self.synchronize().and_then(|()| call!(cuModuleUnload(module.0))).ok();
    }

    /// `arguments` match the kernel's, and the addresses in them cover what it reads and writes.
    pub fn launch(
        &self,
        module: impl Deref<Target: AsRef<Handle<sys::CUmodule>>>,
        name: &CStr,
        shape: Shape,
        arguments: &[&[u8]],
    ) -> Result<()> {
        let mut function = null_mut();
        let mut pointers: Vec<*mut c_void> = arguments.iter().map(|bytes| bytes.as_ptr().cast_mut().cast()).collect();
        let ([x, y, z], [across, down]) =
            (shape.blocks.map(|count| count as u32), shape.threads.map(|count| count as u32));
        self.bind()?;
        call!(cuModuleGetFunction(&mut function, module.as_ref().0, name.as_ptr()))?;
        call!(cuLaunchKernel(
            function,
            x,
            y,
            z,
            across,
            down,
            1,
            shape.shared_bytes as u32,
            self.stream.0,
            pointers.as_mut_ptr(),
            null_mut()
        ))
    }

    /// An event after the work so far.
    pub fn record(&self) -> Result<Handle<sys::CUevent>> {
        let mut event = null_mut();
        self.bind()?;
        call!(cuEventCreate(&mut event, 0))?;
        call!(cuEventRecord(event, self.stream.0)).map(|()| Handle(event))
    }

    pub fn elapsed_ms(&self, start: Handle<sys::CUevent>, end: Handle<sys::CUevent>) -> Result<f32> {
        let mut milliseconds = 0.0;
        self.bind()?;
        call!(cuEventSynchronize(end.0))?;
        call!(cuEventElapsedTime(&mut milliseconds, start.0, end.0)).map(|()| milliseconds)
    }

    pub fn destroy(&self, event: Handle<sys::CUevent>) {
        self.bind().and_then(|()| call!(cuEventDestroy_v2(event.0))).ok();
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if !self.stream.0.is_null() {
            self.bind().and_then(|()| call!(cuStreamDestroy_v2(self.stream.0))).ok();
        }
        call!(cuDevicePrimaryCtxRelease_v2(self.device)).ok();
    }
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub blocks: [usize; 3],
    pub threads: [usize; 2],
    pub shared_bytes: usize,
}

impl Shape {
    /// Blocks of `threads` that each take `block` of `work`.
    pub fn covering(work: [usize; 3], block: [usize; 2], threads: [usize; 2]) -> Self {
        Self { blocks: [work[0].div_ceil(block[0]), work[1].div_ceil(block[1]), work[2]], threads, shared_bytes: 0 }
    }

    pub fn sharing(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }
}
