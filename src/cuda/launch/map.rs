//! Launches printed per-pixel programs.

use anyhow::Result;

use crate::cuda::Cuda;
use crate::cuda::arguments::{Placed, View, arguments};
use crate::cuda::driver::Shape;
use crate::cuda::ptx::{MapKernel, Sink};
use crate::expr::Program;
use crate::pixels::Rect;
use crate::plan::{Reduction, key_of};

/// One warp wide, which a reduction relies on.
const THREADS: [usize; 2] = [32, 8];

impl Cuda {
    pub(super) fn map(&self, program: &Program, inputs: &[Placed], target: Placed) -> Result<()> {
        let kernel = MapKernel { program, sink: Sink::Store(target.view.sample()) };
        let outputs: Vec<u64> = (0..target.planes).flat_map(|plane| plane_words(target.view, plane)).collect();
        self.launch_map(kernel, inputs, target.rect, &outputs, shape(kernel, target.rect))
    }

    pub(in crate::cuda) fn reduce_map(
        &self,
        Reduction { program, reduces }: Reduction,
        inputs: &[Placed],
        area: Rect,
    ) -> Result<Vec<f64>> {
        let kernel = MapKernel { program, sink: Sink::Reduce(reduces) };
        let mut shape = shape(kernel, area);
        // All blocks run at once, and each output takes registers.
        let per_multiprocessor = (48 / reduces.len()).clamp(2, 6);
        shape.blocks[1] =
            shape.blocks[1].min((per_multiprocessor * self.pool.driver.multiprocessors / shape.blocks[0]).max(1));
        let warps = shape.blocks[0] * shape.blocks[1] * THREADS[1];
        let (parts, totals) = (self.pool.allocate(8 * warps * reduces.len())?, self.pool.allocate(8 * reduces.len())?);
        let kinds = self.library.derived(key_of(reduces), || reduces.iter().map(|&reduce| reduce as i32).collect())?;
        self.launch_map(kernel, inputs, area, &[parts.address], shape)?;
        let shape = Shape::covering([reduces.len(), 1, 1], [1, 1], [256, 1]);
        self.launch("frame", c"total", shape, arguments![parts.address, warps as i32, kinds.address, totals.address])?;
        totals.to_vec(reduces.len())
    }

    fn launch_map(
        &self,
        kernel: MapKernel,
        inputs: &[Placed],
        area: Rect,
        outputs: &[u64],
        shape: Shape,
    ) -> Result<()> {
        let tables = kernel.program.tables.iter().map(|table| self.library.table(table)).collect::<Result<Vec<_>>>()?;
        let mut addresses: Vec<u64> = kernel
            .loads()
            .flat_map(|load| plane_words(inputs[load.input as usize].part(area).view, load.plane))
            .collect();
        addresses.extend(outputs);
        addresses.extend(
            tables
                .iter()
                .zip(&kernel.program.tables)
                .flat_map(|(memory, table)| [memory.address, table.rows() as u64 - 1]),
        );
        let size = [area.size().width as u32, area.size().height as u32, area.left as u32, area.top as u32];
        let words = [&size[..], bytemuck::cast_slice(&addresses), &kernel.program.arguments].concat();
        let module = self.library.module(kernel.key(), || kernel.print())?;
        self.pool.driver.launch(module, c"map", shape, &[bytemuck::cast_slice(&words)])
    }
}

fn shape(kernel: MapKernel, area: Rect) -> Shape {
    Shape::covering([area.size().width, area.size().height, 1], [THREADS[0] * kernel.pixels(), THREADS[1]], THREADS)
}

fn plane_words(view: View, plane: usize) -> [u64; 2] {
    [view.address + plane as u64 * view.plane_bytes, view.row_bytes as u64]
}
