//! The waveform and the vectorscope.

use anyhow::Result;

use super::executor::{Executor, Watch};
use crate::expr::Float;
use crate::filters::CHROMA;
use crate::pixels::{Sample, Size};
use crate::plan::{Bins, Node, Survey, light};

const WAVEFORM: Size = Size::new(256, 128);
/// Odd, so that grey has a bin of its own.
const VECTORSCOPE_SIDE: usize = 109;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// For each channel, the values from 0 to 1 upward, against the image's columns.
    Waveform,
    /// Cr upward against Cb, each from -0.5 to 0.5.
    Vectorscope,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ScopeCounts {
    pub scope: Scope,
    pub size: Size,
    /// Plane by plane, then column by column, each from the bottom up.
    pub counts: Vec<f64>,
}

impl Scope {
    pub(super) fn count(self, executor: &dyn Executor, color: &Node, watch: Watch) -> Result<ScopeCounts> {
        let (size, survey) = match self {
            Self::Waveform => {
                let size = Size::new(WAVEFORM.width.min(color.size().width), WAVEFORM.height);
                (size, Survey::Counts(color.clone(), Bins { grid: Size::new(size.width, 1), levels: size.height }))
            }
            Self::Vectorscope => {
                let (size, last) = (Size::new(VECTORSCOPE_SIDE, VECTORSCOPE_SIDE), (VECTORSCOPE_SIDE - 1) as f32);
                let bin = color.map(|pixel| {
                    let rgb = light::as_rgb(pixel).map(|v| v.clamp(0.0, 1.0));
                    let [column, row] = CHROMA.map(|axis| {
                        ((Float::weighted_sum(&rgb, axis.map(|w| Float::from(w as f32))) + 0.5) * last).round()
                    });
                    vec![column.mul_add(last + 1.0, row) * (1.0 / (size.area() - 1) as f32)]
                });
                (size, Survey::Counts(bin.stored_as(Sample::U16), Bins { grid: Size::new(1, 1), levels: size.area() }))
            }
        };
        Ok(ScopeCounts { scope: self, size, counts: executor.survey(&survey, watch)? })
    }
}
