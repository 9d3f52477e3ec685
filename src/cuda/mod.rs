//! The CUDA back end. It needs NVIDIA's driver and nothing else.

mod arguments;
mod driver;
mod interop;
mod launch;
mod library;
mod memory;
pub mod ptx;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bytemuck::Zeroable;
use cudarc::driver::sys::CUevent;

pub use driver::{Absent, OutOfMemory};
pub use interop::{DeviceFrame, InteropTexture};
pub use memory::{cap_memory, memory_held};

use crate::pixels::{Layout, Planes, Rect, Size};
use crate::plan::{Backend, Bins, Job, Op, Reduction, Region};
use arguments::{Placed, View, arguments};
use driver::{Driver, Handle, Shape};
use library::Library;
use memory::{Buffer, Pool};

pub struct Cuda {
    library: Library,
    pool: Arc<Pool>,
}

/// What `halation doctor` reports.
pub struct Facts {
    pub name: String,
    /// Such as `13.0`.
    pub cuda_version: String,
    pub capability: String,
    pub free_bytes: usize,
    pub total_bytes: usize,
}

pub struct Mark {
    event: Handle<CUevent>,
    pool: Arc<Pool>,
}

impl Drop for Mark {
    fn drop(&mut self) {
        self.pool.driver.destroy(self.event);
    }
}

impl Cuda {
    pub fn new() -> Result<Self> {
        let pool = Pool::new(Driver::new()?)?;
        let library = Library::new(pool.clone());
        library.reserve_tables()?;
        Ok(Self { library, pool })
    }

    pub fn name(&self) -> String {
        self.pool.driver.name.clone()
    }

    pub fn facts(&self) -> Result<Facts> {
        let Driver { version, capability, .. } = self.pool.driver;
        let (free_bytes, total_bytes) = self.pool.driver.memory()?;
        Ok(Facts {
            name: self.name(),
            cuda_version: format!("{}.{}", version / 1000, version % 1000 / 10),
            capability: format!("{}.{}", capability / 10, capability % 10),
            free_bytes,
            total_bytes,
        })
    }
}

fn placed(region: &Region<Buffer>) -> Placed {
    Placed { view: region.buffer.view(), rect: region.rect, planes: region.buffer.layout.planes }
}

impl Backend for Cuda {
    type Buffer = Buffer;
    type Target<'t> = Placed;
    type Mark = Mark;
    type Frame = DeviceFrame;

    const ALIGNMENT: i64 = 16;
    const TILE: Option<Size> = None;

    fn memory_budget(&self) -> usize {
        self.pool.budget()
    }

    fn warm_up(&self, proceed: &(dyn Fn() -> bool + Sync)) {
        self.library.load_all(proceed);
    }

    fn compile_time(&self) -> Duration {
        self.library.waited()
    }

    fn upload(&self, planes: &Arc<Planes>, rect: Rect) -> Result<Region<Buffer>> {
        let (whole, Size { width, height }) = (planes.layout(), rect.size());
        let (buffer, sample_bytes) = (self.pool.buffer(whole.with_size(rect.size()))?, whole.sample.bytes());
        for (plane, bytes) in planes.bytes().chunks(whole.plane_bytes()).enumerate() {
            let bytes = &bytes[rect.top as usize * whole.row_bytes() + rect.left as usize * sample_bytes..];
            let address = buffer.memory.address + (plane * buffer.layout.plane_bytes()) as u64;
            if width == whole.size.width {
                self.pool.driver.upload(address, &bytes[..buffer.layout.plane_bytes()])?;
            } else {
                let pitches = [whole, buffer.layout].map(Layout::row_bytes);
                self.pool.driver.upload_rows(address, bytes, [width * sample_bytes, height], pitches)?;
            }
        }
        Ok(Region { buffer, rect })
    }

    fn download(
        &self,
        layout: Layout,
        strips: &[Rect],
        compute: &dyn Fn(Rect) -> Result<Buffer>,
    ) -> Result<Arc<Planes>> {
        let mut planes = Planes::new(layout)?;
        for &strip in strips {
            let buffer = compute(strip)?;
            for (plane, bytes) in planes.bytes_mut().chunks_mut(layout.plane_bytes()).enumerate() {
                let rows = &mut bytes[strip.top as usize * layout.row_bytes()..][..buffer.layout.plane_bytes()];
                self.pool
                    .driver
                    .download(rows, buffer.memory.address + (plane * buffer.layout.plane_bytes()) as u64)?;
            }
        }
        Ok(Arc::new(planes))
    }

    fn fill(&self, layout: Layout, area: Rect, tiles: &[Rect], job: &Job<Self>) -> Result<Buffer> {
        let region = Region { buffer: self.pool.buffer(layout)?, rect: area };
        tiles.iter().try_for_each(|&tile| job(tile, placed(&region).part(tile)))?;
        Ok(region.buffer)
    }

    fn run(&self, op: &Op, inputs: &[Region<Buffer>], _: Rect, target: Placed) -> Result<()> {
        self.run_op(op, &inputs.iter().map(placed).collect::<Vec<_>>(), target)
    }

    fn reduce(&self, reduction: Reduction, inputs: &[Region<Buffer>], area: Rect) -> Result<Vec<f64>> {
        self.reduce_map(reduction, &inputs.iter().map(placed).collect::<Vec<_>>(), area)
    }

    fn count(&self, strip: &Region<Buffer>, height: usize, bins: Bins) -> Result<Vec<u32>> {
        self.count_bins(placed(strip), height, bins)
    }

    fn frame(&self, picture: Option<(&Buffer, Option<&Buffer>)>, at: Rect, viewport: Size) -> Result<DeviceFrame> {
        let pixels = self.pool.allocate(4 * viewport.area())?;
        let (color, alpha) = picture.unzip();
        let [color_view, alpha_view] =
            [color, alpha.flatten()].map(|buffer| buffer.map_or(View::zeroed(), Buffer::view));
        let planes = color.map_or(0, |color| color.layout.planes as i32);
        let shape = Shape::covering([viewport.width.max(1), viewport.height.max(1), 1], [256, 4], [256, 1]);
        let (left, top, width, height) = (at.left as i32, at.top as i32, viewport.width as i32, viewport.height as i32);
        self.launch(
            "frame",
            c"place",
            shape,
            arguments![color_view, alpha_view, planes, left, top, pixels.address, width, height],
        )?;
        self.pool.driver.synchronize()?;
        Ok(DeviceFrame { pixels, size: viewport })
    }

    fn mark(&self) -> Result<Mark> {
        Ok(Mark { event: self.pool.driver.record()?, pool: self.pool.clone() })
    }

    fn milliseconds(&self, start: &Mark, end: &Mark) -> Result<f32> {
        self.pool.driver.elapsed_ms(start.event, end.event)
    }
}
