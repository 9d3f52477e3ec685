//! The guided filter of He, Sun and Tang, with each plane as its own guide.

use super::{Axis, Border, Finish, Kernel, Node, Picture};
use crate::expr::Float;
use crate::pixels::Size;

/// In cells. With fewer, a line fitted on one side of an edge is felt on the other.
const MOST_RADIUS: usize = 8;

/// For each plane, the straight line that takes a sample to its smoothed value. A wide window's lines are
/// fitted on a grid of cells. Edges stay sharp, since the lines are applied at full resolution.
pub struct Guided {
    /// Slopes, then offsets.
    pub lines: Node,
}

impl Guided {
    /// Variations with a standard deviation well below `edge` are smoothed. Pixels count as much as their alpha.
    pub fn new(picture: &Picture, radius: f64, edge: f64) -> Self {
        let cells = Cells::new(picture.size(), radius);
        cells.fit(&cells.reduce(&moments(picture)), edge)
    }

    /// Cheaper, and blind to texture within a cell, which is smoothed however strong it is.
    pub fn coarse(picture: &Picture, radius: f64, edge: f64) -> Self {
        let cells = Cells::new(picture.size(), radius);
        cells.fit(&moments(&cells.reduce(picture)), edge)
    }

    /// One plane's smoothed value, from its sample and the pixel's `lines`.
    pub fn smoothed(lines: &[Float], plane: usize, sample: &Float) -> Float {
        sample.mul_add(&lines[plane], &lines[lines.len() / 2 + plane])
    }
}

/// The samples, then their squares.
fn moments(picture: &Picture) -> Picture {
    picture.map(|pixel| pixel.iter().cloned().chain(pixel.iter().map(|v| v * v)).collect())
}

struct Cells {
    image: Size,
    grid: Size,
    /// The window's side, in cells.
    window: usize,
}

impl Cells {
    fn new(image: Size, radius: f64) -> Self {
        let window = 2 * (radius.round() as usize).clamp(1, MOST_RADIUS) + 1;
        let cell = ((2.0 * radius + 1.0) / window as f64).max(1.0);
        let [width, height] = [image.width, image.height].map(|side| (side as f64 / cell).ceil() as usize);
        Self { image, grid: Size::new(width, height), window }
    }

    fn reduce(&self, picture: &Picture) -> Picture {
        picture.resized(self.grid, Kernel::Area, true, false)
    }

    fn fit(&self, moments: &Picture, edge: f64) -> Guided {
        // A variance magnifies rounding, and a convolution, unlike a box mean, rounds alike in any tile.
        let taps = vec![1.0 / self.window as f64; self.window];
        let blur = |node: &Node| node.convolved_centred(&taps, &taps, Border::Mirror, Finish::NONE);
        let floor = Float::argument(edge * edge);
        let lines = moments.averaged(false, blur).color.map(|moments| {
            let (means, squares) = moments.split_at(moments.len() / 2);
            let slope = |(mean, square): (&Float, &Float)| {
                let variance = (square - mean * mean).max(0.0);
                &variance / (&variance + &floor)
            };
            let slopes: Vec<Float> = means.iter().zip(squares).map(slope).collect();
            let offsets = means.iter().zip(&slopes).map(|(mean, slope)| mean * slope.complement());
            slopes.iter().cloned().chain(offsets).collect()
        });
        let lines = moments.with_color(lines).averaged(false, blur).color;
        if self.grid == self.image {
            return Guided { lines };
        }
        let enlarge = |from, to| Axis::resize(Kernel::Linear, from, to, false);
        let (across, down) = (enlarge(self.grid.width, self.image.width), enlarge(self.grid.height, self.image.height));
        Guided { lines: lines.resampled(across, down) }
    }
}
