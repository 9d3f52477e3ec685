//! The CPU back end. Tiles run in parallel, and each primitive is single-threaded SIMD over one tile.

mod convolve;
mod copy;
mod correlate;
mod count;
mod doubling;
mod finish;
mod frame;
mod map;
mod moments;
mod rank;
mod recurse;
mod resample;
mod rows;
mod separable;
mod similar;
mod slide;
mod stream;
mod warp;

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use fearless_simd::Level;
use rayon::prelude::*;

use crate::pixels::{Layout, Planes, Rect, Size};
use crate::plan::{Backend, Bins, Job, Op, Reduction, Region, Stage};
use map::Mapper;
use rows::{Input, Output, Target};

/// Of the host's memory. The rest is for decoded files, exports and other programs.
const MEMORY_SHARE: f64 = 0.4;

pub struct Cpu {
    level: Level,
}

impl Cpu {
    pub fn new(level: Level) -> Self {
        Self { level }
    }

    pub fn name(&self) -> String {
        #[cfg(target_arch = "x86_64")]
        let instructions =
            self.level.as_avx512().map(|_| "AVX-512").or(self.level.as_avx2().map(|_| "AVX2")).unwrap_or("SSE2");
        #[cfg(not(target_arch = "x86_64"))]
        let instructions = if cfg!(target_arch = "aarch64") { "NEON" } else { "no SIMD" };
        format!("{} threads, {instructions}", rayon::current_num_threads())
    }

    fn inputs<'a>(&self, regions: &'a [Region<Arc<Planes>>]) -> Vec<Input<'a>> {
        regions.iter().map(|region| Input { planes: &region.buffer, rect: region.rect, level: self.level }).collect()
    }
}

/// `mapper` keeps a map's preparation for the next area.
fn run<'a>(op: &'a Op, mapper: &mut Option<Mapper<'a>>, inputs: &[Input], area: Rect, level: Level, target: Target) {
    let output = &mut Output::new(target, area, level, op.finish(), inputs);
    match op {
        Op::Source(_) => unreachable!("sources are uploaded"),
        Op::Map(formula) => {
            mapper.get_or_insert_with(|| Mapper::new(&formula.program, output.level)).run(inputs, output)
        }
        Op::Copy { offset, border, fill } => copy::shifted(inputs[0], *offset, *border, *fill, output),
        Op::Transpose => copy::transposed(inputs[0], output),
        Op::Flip(lengths) => {
            copy::flipped(inputs[0], op.reach(output.area).0, lengths.map(|length| length.is_some()), output)
        }
        Op::Warp(transform) => warp::run(inputs[0], *transform, output),
        Op::Similar(similar) => similar::run(inputs[0], similar, output),
        Op::Convolve { window, taps, .. } => convolve::run(inputs[0], *window, taps, output),
        Op::Moments(taps) => moments::run(inputs[0], taps, output),
        Op::Slide { window, reduce, .. } => slide::run(inputs[0], *window, *reduce, output),
        Op::Rank { window, rank } => rank::run(inputs[0], *window, *rank, output),
        Op::Resample { x, y, .. } => resample::run(inputs[0], x, y, output),
        Op::Recurse { recursion, border } => recurse::run(inputs[0], *recursion, *border, output),
        Op::Correlate(template) => correlate::run(inputs[0], template, output),
    }
}

impl Backend for Cpu {
    type Buffer = Arc<Planes>;
    type Target<'t> = Target<'t>;
    type Mark = Instant;
    type Frame = Vec<u8>;

    const ALIGNMENT: i64 = 1;
    const TILE: Option<Size> = Some(Size::new(8192, 96));

    fn memory_budget(&self) -> usize {
        (MEMORY_SHARE * crate::pixels::host_memory() as f64) as usize
    }

    fn upload(&self, planes: &Arc<Planes>, _: Rect) -> Result<Region<Self::Buffer>> {
        Ok(Region { buffer: planes.clone(), rect: planes.layout().size.rect() })
    }

    fn download(
        &self,
        layout: Layout,
        _: &[Rect],
        compute: &dyn Fn(Rect) -> Result<Self::Buffer>,
    ) -> Result<Arc<Planes>> {
        compute(layout.size.rect())
    }

    fn fill(&self, layout: Layout, area: Rect, tiles: &[Rect], job: &Job<Self>) -> Result<Self::Buffer> {
        let mut planes = Planes::new(layout)?;
        let targets = Target::split(&mut planes, area, tiles);
        if tiles.len() == 1 {
            tiles.iter().zip(targets).try_for_each(|(&tile, target)| job(tile, target))?;
        } else {
            tiles.par_iter().zip(targets).with_max_len(1).try_for_each(|(&tile, target)| job(tile, target))?;
        }
        Ok(Arc::new(planes))
    }

    fn run(&self, op: &Op, inputs: &[Region<Self::Buffer>], area: Rect, target: Target) -> Result<()> {
        run(op, &mut None, &self.inputs(inputs), area, self.level, target);
        Ok(())
    }

    fn streams(op: &Op) -> bool {
        stream::band_height(op).is_some()
    }

    fn stream(&self, stages: &[Stage<Self::Buffer>], target: Target) -> Result<()> {
        stream::run(stages, self.level, target)
    }

    fn reduce(&self, reduction: Reduction, inputs: &[Region<Self::Buffer>], area: Rect) -> Result<Vec<f64>> {
        Ok(map::reduce(reduction, &self.inputs(inputs), area, self.level))
    }

    fn count(&self, strip: &Region<Self::Buffer>, height: usize, bins: Bins) -> Result<Vec<u32>> {
        Ok(count::run(self.level, &strip.buffer, strip.rect.top as usize, height, bins))
    }

    fn frame(
        &self,
        picture: Option<(&Self::Buffer, Option<&Self::Buffer>)>,
        at: Rect,
        viewport: Size,
    ) -> Result<Vec<u8>> {
        let mut pixels = vec![0; 4 * viewport.area()];
        if let Some((color, alpha)) = picture {
            frame::place(self.level, color, alpha.map(Arc::as_ref), at, viewport, &mut pixels);
        }
        Ok(pixels)
    }

    fn mark(&self) -> Result<Instant> {
        Ok(Instant::now())
    }

    fn milliseconds(&self, start: &Instant, end: &Instant) -> Result<f32> {
        Ok(1e3 * (*end - *start).as_secs_f32())
    }
}
