//! What lies beyond an image's edge.

use std::ops::Range;

/// The numbers are those of `kernels/common.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Border {
    Replicate = 0,
    /// `cb|abc`
    Mirror = 1,
    Wrap = 2,
}

impl Border {
    /// The sample that stands at `position` on an axis of `length`.
    #[inline]
    pub fn index(self, position: i64, length: usize) -> usize {
        let length = length as i64;
        let index = match self {
            _ if (0..length).contains(&position) => position,
            Self::Replicate => position.clamp(0, length - 1),
            Self::Wrap => position.rem_euclid(length),
            Self::Mirror => {
                let period = (2 * length - 2).max(1);
                let phase = position.rem_euclid(period);
                phase.min(period - phase)
            }
        };
        index as usize
    }

    /// The part of an axis that gives the same samples over `span` when the rule is applied at its own
    /// ends. Only for `Wrap` can it reach outside the axis, where it stands for two pieces.
    pub fn cover(self, span: Range<i64>, length: usize) -> Range<i64> {
        let length = length as i64;
        let clipped = |start: i64, end: i64| start.clamp(0, length - 1)..end.clamp(1, length);
        match self {
            Self::Replicate => clipped(span.start, span.end),
            Self::Mirror => clipped(span.start.min(2 * length - 1 - span.end), span.end.max(1 - span.start)),
            Self::Wrap if span.end - span.start >= length => 0..length,
            Self::Wrap => span,
        }
    }

    /// The samples of the axis that `span` reads, or a few more.
    pub fn held(self, span: Range<i64>, length: usize) -> Range<usize> {
        let cover = self.cover(span, length);
        if cover.start < 0 || cover.end > length as i64 { 0..length } else { cover.start as usize..cover.end as usize }
    }
}
