//! The weights that resample one axis.

use std::f64::consts::PI;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::OnceLock;

use super::Border;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    Nearest,
    /// The share of each input pixel that the output pixel covers.
    Area,
    Linear,
    CatmullRom,
    Lanczos3,
    CubicBSpline,
}

/// Output pixel `i` is centred on `origin + (i + 0.5) * step[0] / step[1]` in the input.
pub struct Axis {
    kernel: Kernel,
    lengths: [usize; 2],
    origin: f64,
    /// A fraction, so that ties fall the same way as in exact arithmetic.
    step: [f64; 2],
    /// How many input pixels one unit of the kernel spans.
    stretch: f64,
    /// Without a rule, taps outside the input are dropped and the rest renormalised.
    border: Option<Border>,
    weights: OnceLock<Weights>,
}

/// Output `i` is the sum over `t < counts[i]` of `values[i * stride + t] * in(starts[i] + t)`.
pub struct Weights {
    pub starts: Vec<i32>,
    pub counts: Vec<u32>,
    pub stride: usize,
    pub values: Vec<f32>,
}

impl Weights {
    /// The first input of an output, and its weights.
    #[inline(always)]
    pub fn of(&self, output: usize) -> (i64, &[f32]) {
        (self.starts[output].into(), &self.values[output * self.stride..][..self.counts[output] as usize])
    }
}

impl Axis {
    /// Stretches `input` pixels over `output` pixels.
    pub fn resize(kernel: Kernel, input: usize, output: usize, antialias: bool) -> Self {
        let axis = Self::window(kernel, [input, output], 0.0, [input as f64, output as f64]);
        if antialias || kernel == Kernel::Area { axis } else { Self { stretch: 1.0, ..axis } }
    }

    /// `lengths` are the input's and the output's. The kernel widens when shrinking.
    pub fn window(kernel: Kernel, lengths: [usize; 2], origin: f64, step: [f64; 2]) -> Self {
        let ratio = step[0] / step[1];
        let stretch = if kernel == Kernel::Area { ratio } else { ratio.max(1.0) };
        Self { kernel, lengths, origin, step, stretch, border: None, weights: OnceLock::new() }
    }

    pub fn with_border(self, border: Border) -> Self {
        Self { border: Some(border), ..self }
    }

    pub fn border(&self) -> Border {
        self.border.unwrap_or(Border::Replicate)
    }

    /// Whether every tap lies inside the input.
    pub fn is_clipped(&self) -> bool {
        self.border.is_none()
    }

    pub fn output_length(&self) -> usize {
        self.lengths[1]
    }

    pub fn inputs_per_output(&self) -> f64 {
        self.step[0] / self.step[1]
    }

    fn centre(&self, output: i64) -> f64 {
        self.origin + (output as f64 + 0.5) * self.step[0] / self.step[1]
    }

    /// Inputs whose centres are this far away or more have no weight.
    fn radius(&self) -> f64 {
        match self.kernel {
            Kernel::Nearest => 0.5,
            Kernel::Area => 0.5 * self.stretch + 0.5,
            Kernel::Linear => self.stretch,
            Kernel::CatmullRom | Kernel::CubicBSpline => 2.0 * self.stretch,
            Kernel::Lanczos3 => 3.0 * self.stretch,
        }
    }

    /// No output reads more inputs than this.
    pub fn max_taps(&self) -> usize {
        let taps = (2.0 * self.radius()).ceil() as usize;
        if self.border.is_some() { taps } else { taps.min(self.lengths[0]) }
    }

    /// The inputs that these outputs read. Its ends rise with theirs.
    pub fn reach(&self, outputs: Range<i64>) -> Range<i64> {
        let first_of = |output: i64| (self.centre(output) - (self.radius() - 0.5)).floor() as i64;
        let (start, end) = (first_of(outputs.start), first_of(outputs.end - 1) + (2.0 * self.radius()).ceil() as i64);
        if self.border.is_some() { start..end } else { Border::Replicate.cover(start..end, self.lengths[0]) }
    }

    fn weight(&self, distance: f64) -> f64 {
        let x = distance.abs() / self.stretch;
        match self.kernel {
            Kernel::Nearest => 1.0,
            Kernel::Area => (self.radius() - distance.abs()).clamp(0.0, self.stretch.min(1.0)),
            Kernel::Linear => (1.0 - x).max(0.0),
            Kernel::CatmullRom if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
            Kernel::CatmullRom => -0.5 * (x - 1.0) * (2.0 - x).max(0.0).powi(2),
            Kernel::Lanczos3 if x < 1e-9 => 1.0,
            Kernel::Lanczos3 => {
                let third = (PI * x.min(3.0) / 3.0).sin();
                3.0 * third * (3.0 * third - 4.0 * third.powi(3)) / (PI * x).powi(2)
            }
            Kernel::CubicBSpline => (2.0 - x).max(0.0).powi(3) - 4.0 * (1.0 - x).max(0.0).powi(3),
        }
    }

    pub fn weights(&self) -> &Weights {
        self.weights.get_or_init(|| {
            let stride = self.max_taps();
            let mut values = vec![0.0; stride * self.output_length()];
            let mut exact = Vec::new();
            let (starts, counts) = values
                .chunks_mut(stride)
                .enumerate()
                .map(|(output, values)| {
                    let (inputs, centre) = (self.reach(output as i64..output as i64 + 1), self.centre(output as i64));
                    exact.clear();
                    exact.extend(inputs.clone().map(|input| self.weight(input as f64 + 0.5 - centre)));
                    // Zero weights at the ends are left out, since they would spread a NaN.
                    let counts = |weight: &f64| weight.abs() > 1e-12;
                    let (Some(first), Some(last)) = (exact.iter().position(counts), exact.iter().rposition(counts))
                    else {
                        values[0] = 1.0;
                        return (inputs.start as i32, 1);
                    };
                    let sum: f64 = exact.iter().sum();
                    values
                        .iter_mut()
                        .zip(&exact[first..=last])
                        .for_each(|(value, weight)| *value = (weight / sum) as f32);
                    ((inputs.start + first as i64) as i32, (last + 1 - first) as u32)
                })
                .unzip();
            Weights { starts, counts, stride, values }
        })
    }
}

impl Hash for Axis {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let numbers = [self.origin, self.step[0], self.step[1], self.stretch].map(f64::to_bits);
        (self.kernel, self.lengths, numbers, self.border).hash(state);
    }
}
