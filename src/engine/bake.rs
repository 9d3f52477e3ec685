//! Turns a chain that changes only colours into a look-up table.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::lowering::Plan;
use super::{Engine, Output, Progress};
use crate::chain::Chain;
use crate::expr::Instruction;
use crate::filters::{Context, Files};
use crate::pixels::{ColorSpace, Image, Layout, Lut, LutTable, Planes, Sample, Size};
use crate::plan::{Kernel, Node, Op, Picture};

/// Steps are judged on a photograph's size, at which no neighbourhood shrinks to a pixel.
const JUDGED_SIZE: Size = Size::new(6000, 4000);
const REFUSAL: &str = "a .cube holds only changes of colour, but this step";

impl Engine {
    pub const CUBE_SIZES: RangeInclusive<usize> = 2..=129;
    pub const USUAL_CUBE_SIZE: usize = 33;

    /// What the chain makes of each sRGB colour on a grid of `size` points a side.
    pub fn bake(&self, chain: &Chain, size: usize) -> Result<LutTable> {
        let (least, most) = Self::CUBE_SIZES.into_inner();
        ensure!(Self::CUBE_SIZES.contains(&size), "a cube has {least} to {most} points a side, not {size}");
        let layout = Layout { size: Size::new(size * size, size), planes: 3, sample: Sample::F32 };
        let grid =
            Planes::from_fn(layout, |channel, x, y| [x % size, x / size, y][channel] as f32 / (size - 1) as f32)?;
        let grid = Image { space: ColorSpace::srgb(), ..Image::new(grid, None) };
        self.check_color_only(&grid, chain)?;

        let baked = self.render(&grid, chain, &Output::default(), &Progress::default())?.image;
        let entry = |index: usize| {
            let value = |channel| baked.value(channel % baked.channels(), index % (size * size), index / (size * size));
            [value(0), value(1), value(2), 0.0]
        };
        let entries: Arc<[[f32; 4]]> = (0..size.pow(3)).map(entry).collect();
        ensure!(entries.as_flattened().iter().all(|v| v.is_finite()), "the chain gives values that are not finite");
        Ok(LutTable::over_unit_range(size, entries))
    }

    fn check_color_only(&self, grid: &Image, chain: &Chain) -> Result<()> {
        let source = Picture::new(grid).resized(JUDGED_SIZE, Kernel::Nearest, false, false).stored_as(Sample::F32);
        let (key, files) = (source.color.key(), LutsOnly(&*self.files));
        let context = Context { scale: 1.0, files: &files, survey: &|_| bail!("{REFUSAL} measures the whole image") };
        let plan = Plan::new(source, chain, &context)?;
        for (index, (step, output)) in chain.steps.iter().zip(&plan.steps).enumerate() {
            let nodes =
                Node::ancestry(&output.iter().flat_map(Picture::nodes).collect::<Vec<_>>(), &|node| node.key() == key);
            let fault = nodes.iter().filter(|node| node.key() != key).find_map(|node| match node.op() {
                Op::Map(formula) => {
                    let reads_position =
                        formula.program.code.iter().any(|code| matches!(code, Instruction::Position(_)));
                    reads_position.then_some("varies across the image")
                }
                _ if step.is_geometry() => Some("moves pixels"),
                _ => Some("looks at neighbouring pixels"),
            });
            if let Some(fault) = fault {
                bail!("step {} ({}): {REFUSAL} {fault}", index + 1, step.settings.filter().id);
            }
        }
        plan.complete(chain).map(drop)
    }
}

struct LutsOnly<'a>(&'a dyn Files);

impl Files for LutsOnly<'_> {
    fn image(&self, _: &Path) -> Result<Image> {
        bail!("{REFUSAL} reads a second image")
    }

    fn lut(&self, path: &Path) -> Result<Arc<Lut>> {
        self.0.lut(path)
    }
}
