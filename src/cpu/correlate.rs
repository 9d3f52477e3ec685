//! Correlation by FFT in f64, two blocks to a complex transform, with window sums from running totals.

use std::sync::Arc;

use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftPlanner};

use super::rows::{Input, Output};
use crate::pixels::{Rect, Sample, Size};
use crate::plan::{Border, Template};

/// A float window whose variance is less than this share of its block's energy is summed directly.
const LEAST_RESOLVED_VARIANCE: f64 = 1e-10;

pub fn run(input: Input, template: &Template, output: &mut Output) {
    let side = |taps: usize, outputs: usize| (4 * taps).max(128).min(outputs + taps - 1).next_power_of_two();
    let mut fft =
        Fft2::new(Size::new(side(template.size.width, output.width), side(template.size.height, output.height)));
    let parts = output
        .area
        .tiles(Size::new(fft.size.width + 1 - template.size.width, fft.size.height + 1 - template.size.height));
    let mut data = vec![Complex64::ZERO; fft.size.area()];
    for plane in 0..input.plane_count() {
        let mut spectrum = vec![Complex64::ZERO; fft.size.area()];
        for (row, taps) in spectrum.chunks_mut(fft.size.width).zip(template.centred[plane].chunks(template.size.width))
        {
            row.iter_mut().zip(taps).for_each(|(value, tap)| value.re = tap / fft.size.area() as f64);
        }
        fft.forward(&mut spectrum);

        for pair in parts.chunks(2) {
            let blocks: Vec<Block> = pair.iter().map(|&part| Block::read(input, plane, part, template.size)).collect();
            data.fill(Complex64::ZERO);
            for (half, block) in blocks.iter().enumerate() {
                for (row, samples) in data.chunks_mut(fft.size.width).zip(block.centred.chunks(block.size.width)) {
                    row.iter_mut()
                        .zip(samples)
                        .for_each(|(value, &sample)| *(if half == 0 { &mut value.re } else { &mut value.im }) = sample);
                }
            }
            fft.forward(&mut data);
            data.iter_mut().zip(&spectrum).for_each(|(value, tap)| *value *= tap.conj());
            fft.inverse(&mut data);
            // Rounding in either half leaks into the other.
            let energy = blocks.iter().flat_map(|block| &block.centred).map(|v| v * v).sum();
            for (half, (block, &part)) in blocks.iter().zip(pair).enumerate() {
                let covariance =
                    |x: usize, y: usize| [data[y * fft.size.width + x].re, data[y * fft.size.width + x].im][half];
                block.store(template, plane, part, input.sample() == Sample::F32, energy, covariance, output);
            }
        }
    }
}

/// The samples under a part's windows.
struct Block {
    size: Size,
    samples: Vec<f32>,
    /// A sample near the others, which `centred` leaves out.
    level: f64,
    /// 0 where the sample is not finite.
    centred: Vec<f64>,
}

impl Block {
    fn read(input: Input, plane: usize, part: Rect, template: Size) -> Self {
        let size = Size::new(part.size().width + template.width - 1, part.size().height + template.height - 1);
        let mut samples = vec![0.0; size.area()];
        samples
            .chunks_mut(size.width)
            .zip(part.top..)
            .for_each(|(row, y)| input.read_floats(plane, [part.left, y], Border::Replicate, row));
        let level = samples.iter().find(|sample| sample.is_finite()).map_or(0.0, |&sample| sample.into());
        let centred =
            samples.iter().map(|&sample| if sample.is_finite() { f64::from(sample) - level } else { 0.0 }).collect();
        Self { size, samples, level, centred }
    }

    /// The sum of `term(index)` over each window, with rows as long as the block's. Exact for whole numbers.
    fn window_sums(&self, window: Size, term: impl Fn(usize) -> f64) -> Vec<f64> {
        let width = self.size.width;
        let (mut sums, mut columns) = (vec![0.0; self.size.area() + width], vec![0.0; width]);
        for y in 0..self.size.height * window.area().min(1) {
            columns.iter_mut().enumerate().for_each(|(x, column)| *column += term(y * width + x));
            let Some(top) = (y + 1).checked_sub(window.height) else { continue };
            let mut sum: f64 = columns[..window.width - 1].iter().sum();
            let mut leaving = 0.0;
            for (out, (entering, first)) in
                sums[top * width..].iter_mut().zip(columns[window.width - 1..].iter().zip(&columns))
            {
                sum += entering - std::mem::replace(&mut leaving, *first);
                *out = sum;
            }
            columns.iter_mut().enumerate().for_each(|(x, column)| *column -= term(top * width + x));
        }
        sums
    }

    #[expect(clippy::too_many_arguments, reason = "the last stage of `run`")]
    fn store(
        &self,
        template: &Template,
        plane: usize,
        part: Rect,
        is_float: bool,
        energy: f64,
        covariance: impl Fn(usize, usize) -> f64,
        output: &mut Output,
    ) {
        let (window, width, count) = (template.size, self.size.width, template.size.area() as f64);
        let (sums, squares) =
            (self.window_sums(window, |at| self.centred[at]), self.window_sums(window, |at| self.centred[at].powi(2)));
        let differs = |at: usize, step: usize| f64::from(self.samples.get(at + step) != Some(&self.samples[at]));
        let float_counts = is_float.then(|| {
            let across = self.window_sums(Size::new(window.width - 1, window.height), |at| differs(at, 1));
            let down = self.window_sums(Size::new(window.width, window.height - 1), |at| differs(at, width));
            (across, down, self.window_sums(window, |at| f64::from(!self.samples[at].is_finite())))
        });

        let mut rows = [(); 3].map(|()| Vec::with_capacity(part.size().width));
        for y in 0..part.size().height {
            rows.iter_mut().for_each(Vec::clear);
            for x in 0..part.size().width {
                let at = y * width + x;
                // Around a whole number near the mean, codes keep every product exact.
                let mean = sums[at] / count;
                let near = f64::from(mean as i32);
                let variance = squares[at] - near * (2.0 * sums[at] - count * near) - count * (mean - near).powi(2);
                let [covariance, variance, mean] = match &float_counts {
                    Some((_, _, unusable)) if unusable[at] > 0.0 => [f64::NAN; 3],
                    Some((across, down, _)) if across[at] + down[at] == 0.0 => [0.0, 0.0, self.samples[at].into()],
                    Some(_) if variance < LEAST_RESOLVED_VARIANCE * energy => {
                        self.summed_directly(at, window, &template.centred[plane])
                    }
                    _ => [covariance(x, y), variance, mean + self.level],
                };
                rows.iter_mut()
                    .zip([covariance, variance, mean - template.means[plane]])
                    .for_each(|(row, sum)| row.push(sum as f32));
            }
            let at = [(part.left - output.area.left) as usize, (part.top - output.area.top) as usize + y];
            rows.iter().enumerate().for_each(|(sum, row)| output.store(3 * plane + sum, at, row));
        }
    }

    fn summed_directly(&self, at: usize, window: Size, taps: &[f64]) -> [f64; 3] {
        let samples = || {
            self.samples[at..]
                .chunks(self.size.width)
                .take(window.height)
                .flat_map(|row| &row[..window.width])
                .map(|&v| f64::from(v))
        };
        let mean = samples().sum::<f64>() / window.area() as f64;
        samples().zip(taps).fold([0.0, 0.0, mean], |[covariance, variance, _], (v, tap)| {
            [covariance + (v - mean) * tap, variance + (v - mean).powi(2), mean]
        })
    }
}

/// Its spectra are transposed, which saves turning them back.
struct Fft2 {
    size: Size,
    forward: [Arc<dyn Fft<f64>>; 2],
    inverse: [Arc<dyn Fft<f64>>; 2],
    spare: Vec<Complex64>,
}

impl Fft2 {
    fn new(size: Size) -> Self {
        let mut planner = FftPlanner::new();
        let forward = [size.width, size.height].map(|length| planner.plan_fft_forward(length));
        let inverse = [size.height, size.width].map(|length| planner.plan_fft_inverse(length));
        Self { size, forward, inverse, spare: vec![Complex64::ZERO; size.area()] }
    }

    fn forward(&mut self, data: &mut Vec<Complex64>) {
        Self::transform(&self.forward, data, &mut self.spare);
    }

    fn inverse(&mut self, data: &mut Vec<Complex64>) {
        Self::transform(&self.inverse, data, &mut self.spare);
    }

    fn transform([first, second]: &[Arc<dyn Fft<f64>>; 2], data: &mut Vec<Complex64>, spare: &mut Vec<Complex64>) {
        first.process(data);
        transpose::transpose(data, spare, first.len(), second.len());
        second.process(spare);
        std::mem::swap(data, spare);
    }
}
