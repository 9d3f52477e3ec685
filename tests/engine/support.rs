//! What the tests share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::{Context, Result};
use fastrand::Rng;
use halation::chain::{Chain, Step};
use halation::engine::{DeviceChoice, Engine, EngineOptions, Output, Progress};
use halation::filters::Files;
use halation::pixels::{Image, Layout, Lut, LutTable, Planes, Sample, Size};
use libtest_mimic::Trial;

pub const BORDERS: [&str; 4] = ["replicate", "mirror", "wrap", "valid"];

/// Holding an engine also keeps the CUDA context from being made anew for each test.
static CUDA: LazyLock<Option<Engine>> =
    LazyLock::new(|| Engine::new(DeviceChoice::Cuda, Arc::new(Shelf::default())).ok());

pub fn trials(module: &str, name: &str, test: impl Fn(&Lab) + Clone + Send + 'static) -> [Trial; 2] {
    [("cpu", DeviceChoice::Cpu), ("cuda", DeviceChoice::Cuda)].map(|(label, device)| {
        let (test, name) = (test.clone(), format!("{label}::{}::{name}", module.trim_start_matches("engine::")));
        let run = move || {
            test(&Lab::new(device.into(), Arc::default()));
            Ok(())
        };
        Trial::test(name, run).with_ignored_flag(device == DeviceChoice::Cuda && CUDA.is_none())
    })
}

/// Files that exist in memory only.
#[derive(Default)]
pub struct Shelf {
    images: Mutex<HashMap<PathBuf, Image>>,
    luts: Mutex<HashMap<PathBuf, Arc<Lut>>>,
}

impl Shelf {
    pub fn put_image(&self, name: &str, image: &Image) {
        self.images.lock().unwrap().insert(name.into(), image.clone());
    }

    pub fn put_lut(&self, name: &str, lut: Lut) {
        self.luts.lock().unwrap().insert(name.into(), Arc::new(lut));
    }
}

impl Files for Shelf {
    fn image(&self, path: &Path) -> Result<Image> {
        self.images.lock().unwrap().get(path).cloned().with_context(|| format!("{} is missing", path.display()))
    }

    fn lut(&self, path: &Path) -> Result<Arc<Lut>> {
        self.luts.lock().unwrap().get(path).cloned().with_context(|| format!("{} is missing", path.display()))
    }
}

pub struct Lab {
    pub engine: Engine,
    pub options: EngineOptions,
    pub shelf: Arc<Shelf>,
}

impl Lab {
    pub fn new(options: EngineOptions, shelf: Arc<Shelf>) -> Self {
        Self { engine: Engine::new(options, shelf.clone()).unwrap(), options, shelf }
    }

    /// Another engine over the same files.
    pub fn with(&self, options: EngineOptions) -> Self {
        Self::new(options, self.shelf.clone())
    }

    pub fn render(&self, image: &Image, chain: &Chain, sample: Option<Sample>) -> Result<Image> {
        Ok(self.engine.render(image, chain, &Output { sample, ..Output::default() }, &Progress::default())?.image)
    }

    /// Runs steps that are separated by ` | `, to a float result.
    pub fn try_apply(&self, image: &Image, steps: &str) -> Result<Grid> {
        self.render(image, &chain(steps), Some(Sample::F32)).map(|image| Grid::of(&image))
    }

    #[track_caller]
    pub fn apply(&self, image: &Image, steps: &str) -> Grid {
        self.try_apply(image, steps).unwrap_or_else(|error| panic!("{steps}: {error:#}"))
    }
}

pub fn chain(steps: &str) -> Chain {
    Chain { steps: steps.split(" | ").filter(|step| !step.is_empty()).map(|step| Step::parse(step).unwrap()).collect() }
}

/// An image as f64 on the 0..1 scale, with alpha as its last channel.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    pub width: usize,
    pub height: usize,
    pub channels: usize,
    /// Channel by channel, row by row.
    pub values: Vec<f64>,
}

impl Grid {
    pub fn from_fn(
        width: usize,
        height: usize,
        channels: usize,
        mut value: impl FnMut(usize, usize, usize) -> f64,
    ) -> Self {
        let values = (0..channels * height * width)
            .map(|i| value(i / (width * height), i % width, i / width % height))
            .collect();
        Self { width, height, channels, values }
    }

    pub fn of(image: &Image) -> Self {
        let white = f64::from(image.sample().white());
        Self::from_fn(image.size().width, image.size().height, image.channels(), |channel, x, y| {
            let value = f64::from(image.value(channel, x, y));
            if image.sample() == Sample::F32 { value } else { (value * white).round() / white }
        })
    }

    pub fn at(&self, channel: usize, x: usize, y: usize) -> f64 {
        self.values[(channel * self.height + y) * self.width + x]
    }

    pub fn colors(&self) -> usize {
        if self.channels < 3 { 1 } else { 3 }
    }

    pub fn image(&self, sample: Sample) -> Image {
        let layout = Layout { size: Size::new(self.width, self.height), planes: self.colors(), sample };
        let planes = |first, planes| {
            Planes::from_fn(Layout { planes, ..layout }, |plane, x, y| self.at(first + plane, x, y) as f32).unwrap()
        };
        Image::new(planes(0, self.colors()), (self.channels > self.colors()).then(|| planes(self.colors(), 1)))
    }

    /// Each sample is within `tolerance * max(1, |expected|)`, or the same NaN or infinity.
    #[track_caller]
    pub fn assert_close(&self, expected: &Self, tolerance: f64, what: impl std::fmt::Display) {
        let shape = |grid: &Self| (grid.width, grid.height, grid.channels);
        assert_eq!(shape(self), shape(expected), "{what}");
        for (index, (&got, &wanted)) in self.values.iter().zip(&expected.values).enumerate() {
            let is_close = (got - wanted).abs() <= tolerance * wanted.abs().max(1.0)
                || got == wanted
                || (got.is_nan() && wanted.is_nan());
            let place = || (index / (self.width * self.height), index % self.width, index / self.width % self.height);
            assert!(is_close, "{what}: {got} for {wanted} at (channel, x, y) = {:?} of {:?}", place(), shape(self));
        }
    }

    /// As a float file holds it.
    pub fn in_f32(mut self) -> Self {
        self.values.iter_mut().for_each(|value| *value = f64::from(*value as f32));
        self
    }
}

pub fn row(values: &[f64]) -> Grid {
    Grid { width: values.len(), height: 1, channels: 1, values: values.to_vec() }
}

pub fn pick<T: Copy>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())]
}

/// Noise over a few hard-edged patches. Alpha, if any, stays well above 0, and is sometimes opaque.
pub fn textured(random: &mut Rng, width: usize, height: usize, channels: usize) -> Grid {
    let (noise, patch, is_opaque) = (pick(random, &[0.02, 0.3, 1.0]), random.usize(3..40), random.u8(..4) == 0);
    let levels: Vec<f64> = (0..64).map(|_| random.u8(..2).into()).collect();
    Grid::from_fn(width, height, channels, |channel, x, y| {
        match channels.is_multiple_of(2) && channel == channels - 1 {
            true if is_opaque => 1.0,
            true => 0.7 + 0.3 * random.f64(),
            false => (1.0 - noise) * levels[(x / patch * 5 + y / patch * 11 + channel) % 64] + noise * random.f64(),
        }
    })
}

/// The `case`-th of a series that starts at 1x1 and goes through every sample type and channel layout.
pub fn varied_image(random: &mut Rng, case: usize, most: [usize; 2]) -> Image {
    let (width, height) = match case {
        0..4 => [(1, 1), (2, 1), (1, 5), (3, 2)][case],
        _ => (random.usize(1..=most[0]), random.usize(1..=most[1])),
    };
    textured(random, width, height, case % 4 + 1).image(Sample::ALL[case % 3])
}

pub fn random_table(random: &mut Rng, size: usize, dimensions: u32) -> LutTable {
    LutTable::over_unit_range(
        size,
        (0..size.pow(dimensions)).map(|_| [random.f32(), random.f32(), random.f32(), 0.0]).collect(),
    )
}

pub fn words(numbers: &[f64]) -> String {
    numbers.iter().map(f64::to_string).collect::<Vec<_>>().join(" ")
}
