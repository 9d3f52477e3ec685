//! The editor without a window, in a temporary folder of its own, and the moves that a user makes in it.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use eframe::egui::{
    ColorImage, Event, ImageData, Key, Modifiers, PointerButton, Pos2, Rect, Role, Shape, TextureId, TexturesDelta,
    Vec2, ViewportCommand, ViewportEvent, ViewportId, vec2,
};
use egui_kittest::kittest::{NodeT, Queryable, by};
use egui_kittest::{Harness, Node, TestRenderer};
use halation::chain::Chain;
use halation::engine::DeviceChoice;
use halation::pixels::Image;
use halation::store::Folders;
use halation::ui::{App, Setup};
use image::{Rgb, RgbImage};
use tempfile::TempDir;

/// The smallest screen that the editor promises to fit.
pub const SCREEN: Vec2 = vec2(1280.0, 720.0);
/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A folder for a test's images, and for the editor's own files.
#[derive(Clone)]
pub struct Sandbox(Arc<TempDir>);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(Arc::new(TempDir::new().unwrap()));
        std::fs::create_dir(sandbox.path("")).unwrap();
        sandbox
    }

    pub fn home(&self) -> PathBuf {
        self.0.path().join("home")
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().canonicalize().unwrap().join("photos").join(name)
    }

    pub fn image(&self, name: impl AsRef<Path>, size: [u32; 2], pixel: impl Fn(u32, u32) -> [u8; 3]) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        RgbImage::from_fn(size[0], size[1], |x, y| Rgb(pixel(x, y))).save(&path).unwrap();
        path
    }

    pub fn flat(&self, name: impl AsRef<Path>, color: [u8; 3]) -> PathBuf {
        self.image(name, [600, 400], |_, _| color)
    }
}

pub fn read(path: impl AsRef<Path>) -> Image {
    halation::io::open(path.as_ref()).unwrap().image
}

/// The first pixel of a file.
pub fn color_of(path: impl AsRef<Path>) -> [u8; 3] {
    let image = read(path);
    [0, 1, 2].map(|channel| (255.0 * image.value(if image.is_grey() { 0 } else { channel }, 0, 0)).round() as u8)
}

/// The colour of the image that most tests open.
pub const FLAT: [u8; 3] = [60, 100, 140];
pub const INVERTED: [u8; 3] = [195, 155, 115];

type Textures = Arc<Mutex<HashMap<TextureId, Arc<ColorImage>>>>;

struct TextureRecorder(Textures);

impl TestRenderer for TextureRecorder {
    fn handle_delta(&mut self, delta: &mut TexturesDelta) {
        for (id, change) in delta.set.iter().filter_map(|(id, changes)| Some((id, changes.last()?))) {
            let ImageData::Color(image) = &change.image;
            self.0.lock().unwrap().insert(*id, image.clone());
        }
        delta.free.iter().for_each(|id| drop(self.0.lock().unwrap().remove(id)));
        delta.clear();
    }
}

pub struct Editor {
    harness: Harness<'static, App>,
    textures: Textures,
    pub sandbox: Sandbox,
}

impl Deref for Editor {
    type Target = Harness<'static, App>;

    fn deref(&self) -> &Self::Target {
        &self.harness
    }
}

impl DerefMut for Editor {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.harness
    }
}

impl Editor {
    /// With `photo.png` open, which is all `FLAT`, and these filters added.
    pub fn with_filters(ids: &[&str]) -> Self {
        let sandbox = Sandbox::new();
        let mut editor = Self::open(&sandbox, &[sandbox.flat("photo.png", FLAT)]);
        ids.iter().for_each(|id| editor.add_filter(id));
        editor
    }

    pub fn open(sandbox: &Sandbox, paths: &[PathBuf]) -> Self {
        Self::open_on(SCREEN, sandbox, paths)
    }

    pub fn open_on(screen: Vec2, sandbox: &Sandbox, paths: &[PathBuf]) -> Self {
        Self::open_with(DeviceChoice::Cpu, screen, sandbox, paths)
    }

    pub fn open_with(device: DeviceChoice, screen: Vec2, sandbox: &Sandbox, paths: &[PathBuf]) -> Self {
        let textures = Textures::default();
        let setup = Setup { device, folders: Folders::under(&sandbox.home()), uses_desktop: false };
        let harness = Harness::builder()
            .with_size(screen)
            .with_step_dt(1.0 / 60.0)
            .allow_missing_glyphs()
            .renderer(TextureRecorder(textures.clone()))
            .build_eframe(|creation| App::new(&creation.egui_ctx, setup, paths.to_vec()));
        let mut editor = Self { harness, textures, sandbox: sandbox.clone() };
        editor.settle();
        editor
    }

    /// Runs until all work has ended and the window has stopped drawing. Every control must have a name by then.
    pub fn settle(&mut self) {
        self.run_until(|editor| !editor.state().is_busy() && !editor.repaint_delay().is_zero());
        self.check_accessibility();
    }

    pub fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        self.step();
        while !is_done(self) {
            assert!(
                start.elapsed() < PATIENCE,
                "it never happened: {:?}\n{:#?}",
                self.ctx.repaint_causes(),
                self.root()
            );
            std::thread::sleep(Duration::from_micros(200));
            self.step();
        }
    }

    pub fn repaint_delay(&self) -> Duration {
        self.output().viewport_output[&ViewportId::ROOT].repaint_delay
    }

    /// Lets time pass, so that the next click is not the second of a pair.
    pub fn pause(&mut self) {
        self.run_steps(45);
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.key_press_modifiers(modifiers, key);
        self.settle();
    }

    pub fn key(&mut self, key: Key) {
        self.press(Modifiers::NONE, key);
    }

    pub fn ctrl(&mut self, key: Key) {
        self.press(Modifiers::COMMAND, key);
    }

    pub fn type_text(&mut self, text: &str) {
        self.event(Event::Text(text.to_owned()));
        self.settle();
    }

    /// Replaces the text of the field that has the focus, and presses Enter.
    pub fn enter(&mut self, text: impl AsRef<Path>) {
        self.ctrl(Key::A);
        self.type_text(text.as_ref().to_str().unwrap());
        self.key(Key::Enter);
    }

    pub fn fill(&mut self, field: &str, text: impl AsRef<Path>) {
        self.click(field);
        self.enter(text);
    }

    pub fn choose(&mut self, list: &str, option: &str) {
        self.click(list);
        self.click(option);
    }

    /// Runs a command from the palette.
    pub fn command(&mut self, name: &str) {
        self.ctrl(Key::K);
        self.enter(name);
    }

    pub fn add_filter(&mut self, id: &str) {
        self.key(Key::Slash);
        self.enter(id);
    }

    /// The control of that name which was drawn last, and so lies on top.
    pub fn control<'a>(&'a self, name: &'a str) -> Node<'a> {
        let mut controls = self.query_all(by().label(name)).filter(|node| node.accesskit_node().role() != Role::Label);
        controls.next_back().unwrap_or_else(|| panic!("no control is named {name:?}:\n{:#?}", self.root()))
    }

    pub fn rect(&self, name: &str) -> Rect {
        self.control(name).rect()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.query_all_by_label_contains(text).next().is_some()
    }

    pub fn click(&mut self, name: &str) {
        self.control(name).scroll_to_me();
        self.settle();
        self.pause();
        self.control(name).click();
        // A pointer that rests on a preset or a version would preview it.
        self.step();
        self.remove_cursor();
        self.settle();
    }

    fn button(&mut self, pos: Pos2, pressed: bool, modifiers: Modifiers) {
        self.event(Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers });
    }

    /// A click whose press and release come in one frame, as a touchpad's do.
    pub fn tap(&mut self, name: &str) {
        let pos = self.rect(name).center();
        self.pause();
        self.hover_at(pos);
        self.step();
        let button =
            |pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
        self.input_mut().events.extend([true, false].map(button));
        self.settle();
    }

    /// Holds the button down from now on.
    pub fn press_at(&mut self, position: Pos2) {
        self.pause();
        self.hover_at(position);
        self.button(position, true, Modifiers::NONE);
    }

    pub fn paints_text(&self, text: &str) -> bool {
        self.output()
            .shapes
            .iter()
            .any(|clipped| matches!(&clipped.shape, Shape::Text(shape) if shape.galley.text() == text))
    }

    pub fn double_click(&mut self, position: Pos2) {
        self.pause();
        self.hover_at(position);
        [true, false, true, false].into_iter().for_each(|pressed| self.button(position, pressed, Modifiers::NONE));
        self.settle();
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.drag_holding(Modifiers::NONE, from, to);
    }

    pub fn drag_holding(&mut self, modifiers: Modifiers, from: Pos2, to: Pos2) {
        self.pause();
        self.event(Event::ModifiersChanged(modifiers));
        self.hover_at(from);
        self.button(from, true, modifiers);
        (1..=8).for_each(|step| self.hover_at(from.lerp(to, step as f32 / 8.0)));
        self.button(to, false, modifiers);
        self.event(Event::ModifiersChanged(Modifiers::NONE));
        self.settle();
    }

    /// Clicks the window's close button, and returns whether the window would stay.
    pub fn resists_closing(&mut self) -> bool {
        self.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
        self.step();
        let resists = self.output().viewport_output[&ViewportId::ROOT].commands.contains(&ViewportCommand::CancelClose);
        self.settle();
        resists
    }

    /// Closes the editor, and opens `name` in a new one.
    pub fn restart(self, name: &str) -> Self {
        let sandbox = self.sandbox.clone();
        drop(self);
        Self::open(&sandbox, &[sandbox.path(name)])
    }

    pub fn chain(&self) -> &Chain {
        self.state().chain().expect("an image is open")
    }

    pub fn filter_ids(&self) -> Vec<&'static str> {
        self.chain().steps.iter().map(|step| step.settings.filter().id).collect()
    }

    /// A parameter of the last step, as it would be typed. Empty if it is not set.
    pub fn value(&self, name: &str) -> String {
        self.chain().steps.last().unwrap().settings.get(name).map(ToString::to_string).unwrap_or_default()
    }

    /// The texels that are painted at `position`, from the bottom up.
    pub fn texels_at(&self, position: Pos2) -> Vec<[u8; 4]> {
        let textures = self.textures.lock().unwrap();
        let shapes = self.output().shapes.iter().filter(|clipped| clipped.clip_rect.contains(position));
        let texel = |shape: &Shape| {
            let Shape::Mesh(mesh) = shape else { return None };
            let ([first, _, _, last], true) = (mesh.vertices.first_chunk()?, mesh.calc_bounds().contains(position))
            else {
                return None;
            };
            let image = textures.get(&mesh.texture_id).filter(|_| mesh.texture_id != TextureId::default())?;
            let uv = first.uv + (last.uv - first.uv) * (position - first.pos) / (last.pos - first.pos);
            let [x, y] = [0, 1].map(|axis| (uv[axis].fract() * image.resolution()[axis] as f32) as usize);
            Some(image[(x, y)].to_array())
        };
        shapes.filter_map(|clipped| texel(&clipped.shape)).collect()
    }

    /// The image's colour at `offset` from the middle of the canvas.
    pub fn color_at(&self, offset: Vec2) -> [u8; 3] {
        let position = self.rect("Image").center().floor() + offset + Vec2::splat(0.5);
        let [red, green, blue, _] = *self.texels_at(position).last().expect("a frame is painted");
        [red, green, blue]
    }

    pub fn color(&self) -> [u8; 3] {
        self.color_at(Vec2::ZERO)
    }
}
