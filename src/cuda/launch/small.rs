//! Launches `kernels/small.cu`, for the windows that it takes.

use anyhow::Result;

use crate::cuda::Cuda;
use crate::cuda::arguments::{Destination, Placed, arguments};
use crate::cuda::driver::Shape;
use crate::pixels::{Sample, Size};
use crate::plan::{Border, Op, Reduce, Taps, Window};

const MAX_SIDE: usize = 7;
/// As in the kernel.
const COLUMNS: usize = 8;
const STEP: usize = 2;
const THREADS: usize = 128;

/// A window as a centred square.
pub(super) struct Small {
    variant: &'static str,
    side: usize,
    weights: [[f32; MAX_SIDE]; MAX_SIDE],
}

impl Small {
    pub fn new(op: &Op, inputs: &[Placed], target: Placed) -> Option<Self> {
        let (Op::Convolve { window, .. } | Op::Slide { window, .. }, [input, ..]) = (op, inputs) else { return None };
        let Window { size, offset: [left, top], border } = *window;
        let radius =
            [-left, -top, left + size.width as i64 - 1, top + size.height as i64 - 1].into_iter().fold(1, i64::max);
        let (side, [x, y]) = (2 * radius as usize + 1, [left, top].map(|offset| (radius + offset) as usize));
        // A smaller window is filled out with weights of 0, which would spread a float's NaN.
        let is_square = size == Size::new(side, side);
        let is_placed = input.rect.contains(target.rect) && (target.rect.left - input.rect.left) % 4 == 0;
        if side > MAX_SIDE
            || border != Border::Replicate
            || !is_placed
            || !(is_square || input.view.sample() != Sample::F32)
        {
            return None;
        }
        let mut weights = [[0.0; MAX_SIDE]; MAX_SIDE];
        let mut set =
            |row: usize, first: usize, taps: &[f32]| weights[row][first..][..taps.len()].copy_from_slice(taps);
        let variant = match op {
            Op::Convolve { taps: Taps::Separable { row, column }, .. } => {
                set(0, x, row);
                set(1, y, column);
                "weighted"
            }
            Op::Convolve { taps: Taps::Full(taps), .. } => {
                taps.chunks(size.width).enumerate().for_each(|(row, taps)| set(y + row, x, taps));
                "full"
            }
            Op::Slide { reduce: Reduce::Sum, .. } => {
                set(0, x, &[1.0; MAX_SIDE][..size.width]);
                set(1, y, &[1.0; MAX_SIDE][..size.height]);
                "weighted"
            }
            Op::Slide { reduce: Reduce::Max, .. } if is_square => "max",
            Op::Slide { reduce: Reduce::Min, .. } if is_square => "min",
            _ => return None,
        };
        Some(Self { variant, side, weights })
    }
}

impl Cuda {
    pub(super) fn small(&self, input: Placed, small: Small, to: Destination) -> Result<()> {
        let area = to.target.rect.translated(-input.rect.left, -input.rect.top);
        let rows = self.rows_to_walk(to.target.extent(), THREADS * COLUMNS, 32).next_multiple_of(STEP);
        self.launch(
            &format!("small_{}{}", small.variant, small.side),
            c"small",
            Shape::covering(to.target.extent(), [THREADS * COLUMNS, rows], [THREADS, 1]),
            arguments![
                input.view,
                to.output(input.view.sample()),
                small.weights,
                area.left as i32,
                area.top as i32,
                rows as i32
            ],
        )
    }
}
