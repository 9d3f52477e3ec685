//! Launches `kernels/correlate.cu`.

use anyhow::Result;

use super::{SWEEP, SWEEP_SPARE};
use crate::cuda::Cuda;
use crate::cuda::arguments::{self, Destination, Placed, arguments};
use crate::cuda::driver::Shape;
use crate::pixels::{Sample, Size};
use crate::plan::{Border, Tap, Template, Window, key_of};

/// Keeps a launch short on a GPU that also drives the screen.
const TAPS_PER_LAUNCH: usize = 100_000_000_000;
const MAX_TEMPLATE_HEIGHT: usize = 12_000;
/// The first compute capability with a dot product of bytes.
const BYTE_DOT_CAPABILITY: u32 = 61;
/// Sums of this many products of bytes fit 32 bits.
const MAX_BYTE_TAPS: usize = 66_000;

impl Cuda {
    pub(super) fn convolve(&self, input: Placed, window: Window, taps: &[f32], to: Destination) -> Result<()> {
        let weights = self.library.weights(&by_column(taps, window.size).collect::<Vec<_>>())?;
        for target in bands(to.target, window.size) {
            let (output, placed) = (
                Destination { target, ..to }.output(input.view.sample()),
                arguments::Window::between(input, target.rect, window),
            );
            self.launch(
                "correlate",
                c"convolve",
                shape(target.extent(), window),
                arguments![input.view, output, placed, weights.address],
            )?;
        }
        Ok(())
    }

    pub(super) fn convolve_sparsely(&self, input: Placed, window: Window, taps: &[Tap], to: Destination) -> Result<()> {
        let listed = self.library.weights(bytemuck::cast_slice(taps))?;
        let (output, placed) =
            (to.output(input.view.sample()), arguments::Window::between(input, to.target.rect, window));
        self.launch(
            "correlate",
            c"convolve_sparse",
            shape(to.target.extent(), window),
            arguments![input.view, output, placed, listed.address, taps.len() as i32],
        )
    }

    pub(super) fn correlate(&self, input: Placed, template: &Template, target: Placed) -> Result<()> {
        anyhow::ensure!(
            template.size.height <= MAX_TEMPLATE_HEIGHT,
            "on CUDA, a template is at most {MAX_TEMPLATE_HEIGHT} pixels tall"
        );
        let window = Window { size: template.size, offset: [0, 0], border: Border::Replicate };
        let suits_bytes = template.sample == Sample::U8
            && input.view.sample() == Sample::U8
            && template.size.height >= SWEEP
            && template.size.area() <= MAX_BYTE_TAPS;
        if suits_bytes && self.pool.driver.capability >= BYTE_DOT_CAPABILITY {
            return self.correlate_bytes(input, template, window, target);
        }
        let weights = self.library.derived(template.key, || {
            template.centred.iter().flat_map(|taps| by_column(taps, template.size)).map(|tap| tap as f32).collect()
        })?;
        let in_two_parts = |&mean: &f64| [mean as f32, (mean - f64::from(mean as f32)) as f32];
        let means = self.library.derived(key_of(template.key), || template.means.iter().map(in_two_parts).collect())?;
        for target in bands(target, template.size) {
            let ([width, height, _], placed) =
                (target.extent(), arguments::Window::between(input, target.rect, window));
            let shape = shape([width, height, input.planes], window);
            self.launch(
                "correlate",
                c"correlate",
                shape,
                arguments![input.view, target.view, placed, weights.address, means.address],
            )?;
        }
        Ok(())
    }
    fn correlate_bytes(&self, input: Placed, template: &Template, window: Window, target: Placed) -> Result<()> {
        // For each plane, its sum and then its columns of four bytes each.
        let words = self.library.derived(key_of((template.key, "bytes")), || {
            let mut words = Vec::new();
            for (centred, mean) in template.centred.iter().zip(&template.means) {
                let codes: Vec<u32> = centred.iter().map(|tap| (tap + mean).round() as u32).collect();
                let packed = |four: &[u32]| four.iter().rev().fold(0, |word, code| word << 8 | code);
                let rows: Vec<u32> =
                    codes.chunks(template.size.width).flat_map(|row| row.chunks(4).map(packed)).collect();
                words.push(codes.iter().sum());
                words.extend(by_column(&rows, Size::new(template.size.width.div_ceil(4), template.size.height)));
            }
            words
        })?;
        for target in bands(target, template.size) {
            let ([width, height, _], placed) =
                (target.extent(), arguments::Window::between(input, target.rect, window));
            let shape = shape([width.div_ceil(4), height, input.planes], window);
            self.launch(
                "correlate_bytes",
                c"correlate",
                shape,
                arguments![input.view, target.view, placed, words.address],
            )?;
        }
        Ok(())
    }
}

fn shape(extent: [usize; 3], window: Window) -> Shape {
    Shape::covering(extent, [128, SWEEP], [128, 1]).sharing(4 * (window.size.height + SWEEP + SWEEP_SPARE))
}

fn bands(target: Placed, window: Size) -> impl Iterator<Item = Placed> {
    let width = target.rect.size().width;
    let rows = (TAPS_PER_LAUNCH / (width * window.area())).max(1).next_multiple_of(SWEEP);
    target.rect.tiles(Size::new(width, rows)).into_iter().map(move |band| target.part(band))
}

fn by_column<T: Copy>(taps: &[T], size: Size) -> impl Iterator<Item = T> {
    (0..size.width).flat_map(move |x| taps[x..].iter().copied().step_by(size.width))
}
