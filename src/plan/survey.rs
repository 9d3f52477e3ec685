//! Statistics of a whole image, which a filter needs before it can be planned.

use std::ops::Range;

use super::{Key, Node, key_of};
use crate::pixels::{Sample, Size};

#[derive(Clone)]
pub enum Survey {
    /// The least and the greatest finite sample, or 0 and 1 if there is none.
    Range(Node),
    /// How many samples fall into each bin: plane by plane, the cells row by row, then level by level.
    Counts(Node, Bins),
}

/// A histogram for each cell of a grid over the image. A sample's level is `round(v * (levels - 1))`,
/// stopping at the ends, and NaN counts as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bins {
    pub grid: Size,
    pub levels: usize,
}

impl Bins {
    /// As many 32-bit counters as 48 KB of shared memory hold.
    pub const MAX_LEVELS: usize = 12_288;

    pub const fn whole(levels: usize) -> Self {
        Self { grid: Size::new(1, 1), levels }
    }

    /// The number of bins for one plane.
    pub fn count(self) -> usize {
        self.grid.area() * self.levels
    }

    /// From a sample as it is stored to its level.
    pub fn scale(self, sample: Sample) -> f32 {
        (self.levels - 1) as f32 / sample.white()
    }

    /// The pixels of one of `cells` along a side: those with `pixel * cells / side == cell`.
    pub fn span(cell: usize, cells: usize, side: usize) -> Range<usize> {
        (cell * side).div_ceil(cells)..((cell + 1) * side).div_ceil(cells)
    }
}

impl Survey {
    pub fn key(&self) -> Key {
        match self {
            Self::Range(node) => key_of(node.key()),
            Self::Counts(node, bins) => key_of((node.key(), bins)),
        }
    }

    /// An answer of the right shape, for a plan of which only the sizes are wanted.
    pub fn guess(&self) -> Vec<f64> {
        match self {
            Self::Range(_) => vec![0.0, 1.0],
            Self::Counts(node, bins) => vec![1.0; node.layout().planes * bins.count()],
        }
    }
}
