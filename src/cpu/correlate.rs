//! Correlation by FFT in f64, two blocks to a complex transform, with window sums from running totals.

use std::sync::Arc;

use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftPlanner};

use super::rows::{Input, Output};
use crate::pixels::{Rect, Sample, Size};
use crate::plan::{Border, Template};
use crate::vectorized;

/// A float window whose variance is less than this share of its block's energy is summed directly.
const LEAST_RESOLVED_VARIANCE: f64 = 1e-10;

pub fn run(input: Input, template: &Template, output: &mut Output) {
    let side = |taps: usize, outputs: usize| (4 * taps).max(128).min(outputs + taps - 1).next_power_of_two();
    let mut fft =
        Fft2::new(Size::new(side(template.size.width, output.width), side(template.size.height, output.height)));
    let parts = output
        .area
        .tiles(Size::new(fft.size.width + 1 - template.size.width, fft.size.height + 1 - template.size.height));
    let (mut data, mut sums) = (vec![Complex64::ZERO; fft.size.area()], Vec::new());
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
            // Whole numbers sum exactly. With floats, rounding in either half also leaks into the other.
            let energy = (input.sample() == Sample::F32)
                .then(|| blocks.iter().flat_map(|block| &block.centred).map(|v| v * v).sum());
            for (half, block) in blocks.iter().enumerate() {
                block.store(template, (&data, fft.size.width, half), energy, &mut sums, output);
            }
        }
    }
}

/// The samples under a part's windows.
struct Block {
    plane: usize,
    part: Rect,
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
        Self { plane, part, size, samples, level, centred }
    }

    /// The sum of `terms` over each window, in rows as long as the block's. Exact for whole numbers.
    #[inline(always)]
    fn window_sums<const N: usize>(&self, window: Size, terms: impl Fn(usize) -> [f64; N], sums: &mut Vec<[f64; N]>) {
        let width = self.size.width;
        let moved = |sum: [f64; N], entering: [f64; N], leaving: [f64; N]| {
            std::array::from_fn(|i| sum[i] + (entering[i] - leaving[i]))
        };
        sums.resize(sums.len().max(self.size.area()), [0.0; N]);
        if window.area() == 0 {
            return sums.fill([0.0; N]);
        }
        let mut columns = vec![[0.0; N]; width + 1];
        for y in 0..self.size.height {
            for (x, column) in columns[1..].iter_mut().enumerate() {
                *column = moved(
                    *column,
                    terms(y * width + x),
                    if y < window.height { [0.0; N] } else { terms((y - window.height) * width + x) },
                );
            }
            let Some(top) = (y + 1).checked_sub(window.height) else { continue };
            let mut sum = columns[..window.width].iter().fold([0.0; N], |sum, &column| moved(sum, column, [0.0; N]));
            for (out, (&entering, &leaving)) in
                sums[top * width..].iter_mut().zip(columns[window.width..].iter().zip(&columns))
            {
                sum = moved(sum, entering, leaving);
                *out = sum;
            }
        }
    }

    /// `covariances` is the correlation, in the real (0) or imaginary (1) `half` of rows of `pitch`.
    fn store(
        &self,
        template: &Template,
        (covariances, pitch, half): (&[Complex64], usize, usize),
        energy: Option<f64>,
        sums: &mut Vec<[f64; 2]>,
        output: &mut Output,
    ) {
        let (window, width, count, own) =
            (template.size, self.size.width, template.size.area() as f64, self.part.size());
        let (level, per_tap, mean_offset) = (output.level, 1.0 / count, self.level - template.means[self.plane]);
        vectorized!(level, _ => self.window_sums(window, |at| [self.centred[at], self.centred[at] * self.centred[at]], sums));
        let exceptions = energy.map(|energy| (energy, self.changes_and_gaps(window)));

        let mut rows = [(); 3].map(|()| vec![0.0_f32; own.width]);
        for y in 0..own.height {
            let [products, variances, means] = &mut rows;
            let inputs = covariances[y * pitch..].iter().zip(&sums[y * width..]);
            vectorized!(level, _ => for (((product, variance), mean), (covariance, &[sum, squares])) in products.iter_mut().zip(&mut *variances).zip(&mut *means).zip(inputs) {
                // Around a whole number near the mean, codes keep every product exact.
                let near = (sum * per_tap).floor();
                let rest = sum - count * near;
                *product = if half == 0 { covariance.re } else { covariance.im } as f32;
                *variance = (squares - near * (sum + rest) - rest * rest / count) as f32;
                *mean = (near + rest * per_tap + mean_offset) as f32;
            });
            if let Some((energy, [across, down, gaps])) = &exceptions {
                for (x, at) in (y * width..).take(own.width).enumerate() {
                    let [product, variance, mean] = match () {
                        () if gaps[at] != [0.0] => [f64::NAN; 3],
                        () if across[at] == [0.0] && down[at] == [0.0] => [0.0, 0.0, self.samples[at].into()],
                        () if f64::from(variances[x]) < LEAST_RESOLVED_VARIANCE * energy => {
                            self.summed_directly(at, window, &template.centred[self.plane])
                        }
                        () => continue,
                    };
                    [products[x], variances[x], means[x]] =
                        [product, variance, mean - template.means[self.plane]].map(|sum| sum as f32);
                }
            }
            let at = [(self.part.left - output.area.left) as usize, (self.part.top - output.area.top) as usize + y];
            rows.iter().enumerate().for_each(|(sum, row)| output.store(3 * self.plane + sum, at, row));
        }
    }

    /// For each window, how many neighbours differ across and down, and how many samples are not finite.
    fn changes_and_gaps(&self, window: Size) -> [Vec<[f64; 1]>; 3] {
        let differs = |at: usize, step: usize| [f64::from(self.samples.get(at + step) != Some(&self.samples[at]))];
        let [mut across, mut down, mut gaps] = Default::default();
        self.window_sums(Size::new(window.width - 1, window.height), |at| differs(at, 1), &mut across);
        self.window_sums(Size::new(window.width, window.height - 1), |at| differs(at, self.size.width), &mut down);
        self.window_sums(window, |at| [f64::from(!self.samples[at].is_finite())], &mut gaps);
        [across, down, gaps]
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
