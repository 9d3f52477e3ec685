//! Small pictures of images, made in the background for whatever is in view.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use eframe::egui::{Color32, ColorImage, Context, Pos2, Rect, TextureHandle, TextureOptions, Ui, pos2};
use lucide_icons::Icon;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::background::{LazyEngine, Task};
use super::workspace::{Stored, Workspace};
use super::{theme, widgets};
use crate::chain::{Chain, Step};
use crate::engine::{DeviceChoice, Engine, Output, Progress};
use crate::filters::{Files, Group};
use crate::io;
use crate::pixels::{ColorSpace, Image, Sample};
use crate::recent::Recent;
use crate::store::Folders;

const LONG_EDGE: usize = 256;
/// Beyond this many images, those that have been out of view the longest are forgotten.
const MOST_KEPT: usize = 256;
/// So many of them keep their unedited pixels too, and take a new look without being decoded again.
const MOST_UNEDITED: usize = 128;

/// An image, and the preset that it is shown with, if any.
type Key = (PathBuf, Option<usize>);

pub struct Thumbnails {
    by_image: HashMap<PathBuf, Entry>,
    unedited: Recent<PathBuf, Scaled, MOST_UNEDITED>,
    /// What was in view in this frame and is not up to date.
    wanted: Vec<(Key, Option<Chain>)>,
    running: Vec<(Key, Task<Made>)>,
    engine: Arc<LazyEngine>,
    /// A few threads of their own, so that thumbnails never hold up the preview.
    pool: Option<Arc<ThreadPool>>,
    folders: Folders,
    monitor: ColorSpace,
}

#[derive(Default)]
struct Entry {
    /// Each with the look that it shows. There is no texture where the image cannot be read.
    pictures: HashMap<Option<usize>, (Chain, Option<TextureHandle>)>,
    last_seen: u64,
}

/// An unedited image, and its pixels to one of the source's.
#[derive(Clone)]
struct Scaled {
    image: Image,
    scale: f64,
}

struct Made {
    stored: Option<Stored>,
    look: Chain,
    pictures: Option<(Scaled, ColorImage)>,
}

impl Thumbnails {
    pub fn new(files: Arc<dyn Files>, folders: &Folders) -> Self {
        let threads = std::thread::available_parallelism().map_or(1, |cores| (cores.get() / 2).clamp(1, 4));
        Self {
            by_image: HashMap::new(),
            unedited: Recent::default(),
            wanted: Vec::new(),
            running: Vec::new(),
            engine: LazyEngine::new(DeviceChoice::Cpu, files),
            pool: ThreadPoolBuilder::new().num_threads(threads).build().ok().map(Arc::new),
            folders: folders.clone(),
            monitor: ColorSpace::srgb(),
        }
    }

    /// Paints `image` inside `rect`, and returns what it covers. With no `chain` known, the sidecar's is used.
    pub fn paint(&mut self, ui: &Ui, rect: Rect, image: &Path, preset: Option<usize>, chain: Option<&Chain>) -> Rect {
        let entry = self.by_image.entry(image.to_owned()).or_default();
        entry.last_seen = ui.ctx().cumulative_frame_nr();
        let (look, picture) = (chain.map(look_of), entry.pictures.get(&preset));
        if picture.is_none_or(|(shown, _)| look.as_ref().is_some_and(|look| look != shown)) {
            self.wanted.push(((image.to_owned(), preset), look));
        }
        let Some((_, Some(texture))) = picture else {
            ui.painter().rect_filled(rect, theme::RADIUS, theme::WELL);
            let icon = if picture.is_some() { Icon::ImageOff } else { Icon::Image };
            widgets::paint_icon(ui.painter(), rect.center(), icon, theme::TEXT_FAINT);
            return rect;
        };
        let size = texture.resolution_vec2() * (rect.size() / texture.resolution_vec2()).min_elem();
        let fitted = Rect::from_center_size(rect.center(), size);
        ui.painter().image(texture.id(), fitted, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
        fitted
    }

    /// Call after painting. New work starts only if `may_start`.
    pub fn advance(&mut self, ctx: &Context, workspace: &mut Workspace, may_start: bool) {
        for (key, task) in std::mem::take(&mut self.running) {
            match task.poll() {
                Some(Ok(made)) => self.keep(ctx, key, made, workspace),
                Some(Err(_)) => {}
                None => self.running.push((key, task)),
            }
        }
        let Some(pool) = self.pool.clone() else { return self.wanted.clear() };
        for (key, look) in std::mem::take(&mut self.wanted) {
            // One image is decoded once, however many presets wait for it.
            let is_free = self.running.len() < pool.current_num_threads()
                && self.running.iter().all(|(other, _)| other.0 != key.0);
            if may_start && is_free {
                let small = self.unedited.get(&key.0).cloned();
                let on_screen = workspace
                    .source()
                    .filter(|source| source.path == key.0)
                    .map(|source| Scaled { image: source.image.clone(), scale: 1.0 });
                let order = Order {
                    path: key.0.clone(),
                    image: small.or(on_screen),
                    look,
                    folders: self.folders.clone(),
                    monitor: self.monitor.clone(),
                };
                let (engine, pool) = (self.engine.clone(), pool.clone());
                self.running.push((key, Task::spawn(ctx, move || Ok(pool.install(|| order.make(&engine))))));
            }
        }
    }

    fn keep(&mut self, ctx: &Context, (path, preset): Key, made: Made, workspace: &mut Workspace) {
        self.wanted.retain(|(key, _)| (&key.0, key.1) != (&path, preset));
        made.stored.into_iter().for_each(|stored| workspace.records.admit(stored));
        let entry = self.by_image.entry(path.clone()).or_default();
        let texture = made.pictures.map(|(small, picture)| {
            self.unedited.insert(path, small);
            ctx.load_texture("thumbnail", picture, TextureOptions::LINEAR)
        });
        entry.pictures.insert(preset, (made.look, texture));
        if self.by_image.len() > MOST_KEPT {
            let mut seen: Vec<_> = self.by_image.values().map(|entry| entry.last_seen).collect();
            let oldest_kept = *seen.select_nth_unstable(self.by_image.len() - MOST_KEPT).1;
            self.by_image.retain(|_, entry| entry.last_seen >= oldest_kept);
        }
        ctx.request_repaint();
    }

    /// Drops every picture, since the files may have changed.
    pub fn forget(&mut self) {
        self.by_image.clear();
        self.unedited = Recent::default();
        self.running.clear();
    }

    pub fn set_monitor(&mut self, monitor: &ColorSpace) {
        self.monitor = monitor.clone();
        self.forget();
    }

    pub fn is_busy(&self) -> bool {
        !self.running.is_empty()
    }
}

/// The steps that show at any size.
fn look_of(chain: &Chain) -> Chain {
    let is_look = |step: &&Step| {
        let filter = step.settings.filter();
        step.enabled && (filter.changes_scale() || matches!(filter.group, Group::Tone | Group::Color | Group::Geometry))
    };
    Chain { steps: chain.steps.iter().filter(is_look).cloned().collect() }
}

struct Order {
    path: PathBuf,
    /// At any size, if it is already decoded.
    image: Option<Scaled>,
    look: Option<Chain>,
    folders: Folders,
    monitor: ColorSpace,
}

impl Order {
    fn make(self, engine: &LazyEngine) -> Made {
        let stored = self.look.is_none().then(|| Stored::read(&self.path, &self.folders));
        let in_sidecar = || Some(look_of(&stored.as_ref()?.edits.as_ref().ok()?.chain));
        let look = self.look.or_else(in_sidecar).unwrap_or_default();
        let pictures = io::without_panic(|| {
            let engine = engine.get()?;
            let image = self
                .image
                .map_or_else(|| io::open(&self.path).map(|source| Scaled { image: source.image, scale: 1.0 }), Ok)?;
            let small = reduced(&engine, image)?;
            let with = |look| picture(&engine, &small, look, &self.monitor);
            let unedited = Chain::default();
            let picture = with(&look).or_else(|_| with(&unedited))?;
            Ok((small, picture))
        });
        Made { stored, look, pictures: pictures.ok() }
    }
}

fn reduced(engine: &Engine, copy: Scaled) -> Result<Scaled> {
    let long_edge = copy.image.size().width.max(copy.image.size().height);
    if long_edge <= LONG_EDGE {
        return Ok(copy);
    }
    let shrink = Chain { steps: vec![Step::parse(&format!("resize:long_edge={LONG_EDGE},method=area"))?] };
    let image = engine.render(&copy.image, &shrink, &Output::default(), &Progress::default())?.image;
    let image = Image { code_bits: copy.image.code_bits, ..image };
    Ok(Scaled { image, scale: copy.scale * LONG_EDGE as f64 / long_edge as f64 })
}

fn picture(engine: &Engine, small: &Scaled, look: &Chain, monitor: &ColorSpace) -> Result<ColorImage> {
    let [red, green, blue, _] = theme::CHECKER[0].to_array();
    let output =
        Output { sample: Some(Sample::U8), space: Some(monitor.clone()), background: Some([red, green, blue]) };
    let image = engine.render_as_shown(&small.image, small.scale, look, &output)?;
    // A step may have enlarged it.
    let image = reduced(engine, Scaled { image, scale: 1.0 })?.image;
    let (size, samples) = ([image.size().width, image.size().height], image.to_interleaved::<u8>());
    Ok(if image.is_grey() { ColorImage::from_gray(size, &samples) } else { ColorImage::from_rgb(size, &samples) })
}
