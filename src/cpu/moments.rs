//! The weighted mean and variance of each window.

use super::convolve::weighted_sum;
use super::rows::{Input, Output, Scratch, padded};
use crate::plan::{Border, MOMENT_SIDE};
use crate::vectorized;

pub fn run(input: Input, taps: &[f32; MOMENT_SIDE], output: &mut Output) {
    let (level, area, side) = (output.level, output.area, MOMENT_SIDE);
    let mut line = Scratch::<f32>::new(padded(output.width) + side, 1);
    let [mut recent, mut sums] = [side, 1].map(|rows| [(); 2].map(|()| Scratch::<f32>::new(output.width, rows)));
    for plane in 0..input.plane_count() {
        for index in 0..output.height + side - 1 {
            let at = [area.left, area.top + index as i64];
            input.read_floats(plane, at, Border::Replicate, &mut line.row_mut(0)[..output.width + side - 1]);
            for (power, recent) in recent.iter_mut().enumerate() {
                if power == 1 {
                    vectorized!(level, _ => for sample in line.row_mut(0) {
                        *sample *= *sample;
                    });
                }
                let shifted = std::array::from_fn::<_, MOMENT_SIDE, _>(|tap| &line.row(0)[tap..]);
                weighted_sum(level, &shifted, taps, recent.row_mut(index % side));
            }
            let Some(first) = (index + 1).checked_sub(side) else { continue };
            for (recent, sums) in recent.iter().zip(&mut sums) {
                let rows = std::array::from_fn::<_, MOMENT_SIDE, _>(|tap| recent.row((first + tap) % side));
                weighted_sum(level, &rows, taps, sums.row_mut(0));
            }
            let [means, variances] = &mut sums;
            vectorized!(level, _ => for (variance, mean) in variances.row_mut(0).iter_mut().zip(means.row(0)) {
                *variance -= mean * mean;
            });
            output.store(2 * plane, [0, first], means.row(0));
            output.store(2 * plane + 1, [0, first], variances.row(0));
        }
    }
}
