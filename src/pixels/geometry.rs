//! Sizes and rectangles, in image pixels.

use std::fmt;
use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

impl Size {
    /// The most pixels that an image, or any step's result, may have.
    pub const MAX_PIXELS: usize = 2_000_000_000;
    /// The longest side that an image, or any step's result, may have.
    pub const MAX_SIDE: usize = 500_000;

    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    pub const fn area(self) -> usize {
        self.width * self.height
    }

    pub const fn transposed(self) -> Self {
        Self::new(self.height, self.width)
    }

    pub fn rect(self) -> Rect {
        Rect::new(0..self.width as i64, 0..self.height as i64)
    }

    /// Refuses an empty size, and one past the limits.
    pub fn checked(self) -> anyhow::Result<Self> {
        anyhow::ensure!(self.width > 0 && self.height > 0, "an image of {self} has no pixels");
        anyhow::ensure!(
            self.width.max(self.height) <= Self::MAX_SIDE && self.area() <= Self::MAX_PIXELS,
            "{self} is past the limit of {} pixels a side and {} megapixels",
            Self::MAX_SIDE,
            Self::MAX_PIXELS / 1_000_000
        );
        Ok(self)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// Half-open on the right and at the bottom. It may reach outside its image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rect {
    pub left: i64,
    pub top: i64,
    pub right: i64,
    pub bottom: i64,
}

impl Rect {
    pub const fn new(columns: Range<i64>, rows: Range<i64>) -> Self {
        Self { left: columns.start, top: rows.start, right: columns.end, bottom: rows.end }
    }

    pub const fn columns(self) -> Range<i64> {
        self.left..self.right
    }

    pub const fn rows(self) -> Range<i64> {
        self.top..self.bottom
    }

    pub fn size(self) -> Size {
        Size::new((self.right - self.left).max(0) as usize, (self.bottom - self.top).max(0) as usize)
    }

    pub fn is_empty(self) -> bool {
        self.size().area() == 0
    }

    pub fn contains(self, other: Self) -> bool {
        self.intersection(other) == other
    }

    pub fn intersection(self, other: Self) -> Self {
        Self::new(
            self.left.max(other.left)..self.right.min(other.right),
            self.top.max(other.top)..self.bottom.min(other.bottom),
        )
    }

    /// The smallest rectangle around both.
    pub fn hull(self, other: Self) -> Self {
        Self::new(
            self.left.min(other.left)..self.right.max(other.right),
            self.top.min(other.top)..self.bottom.max(other.bottom),
        )
    }

    pub const fn translated(self, dx: i64, dy: i64) -> Self {
        Self::new(self.left + dx..self.right + dx, self.top + dy..self.bottom + dy)
    }

    pub const fn transposed(self) -> Self {
        Self::new(self.rows(), self.columns())
    }

    /// Clockwise from the top left.
    pub fn corners(self) -> [[f64; 2]; 4] {
        let Self { left, top, right, bottom } = self;
        [[left, top], [right, top], [right, bottom], [left, bottom]].map(|corner| corner.map(|v| v as f64))
    }

    /// Cuts the rectangle into a grid of tiles, row by row.
    pub fn tiles(self, tile: Size) -> Vec<Self> {
        let cuts = |range: Range<i64>, step: usize| {
            let end = range.end;
            range.step_by(step).map(move |start| start..end.min(start + step as i64))
        };
        cuts(self.rows(), tile.height)
            .flat_map(|rows| cuts(self.columns(), tile.width).map(move |columns| Self::new(columns, rows.clone())))
            .collect()
    }
}
