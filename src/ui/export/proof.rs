//! The file that an export would write, decoded again and shown beside the result.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context as _, Result};
use eframe::egui::{
    Align2, Color32, ColorImage, CursorIcon, Rect, Role, Sense, TextureHandle, TextureOptions, Ui, UiBuilder, Vec2,
    WidgetInfo, emath::GuiRounding, pos2, vec2,
};
use lucide_icons::Icon;

use crate::chain::Chain;
use crate::engine::{Engine, Measures, Output, Progress};
use crate::export::{ByteSize, Format, Options, Prepared};
use crate::io::{self, Source};
use crate::pixels::{ColorSpace, Image, Sample, Size};
use crate::ui::background::{Latest, LazyEngine};
use crate::ui::{text, theme, trace, widgets};

const HEIGHT: f32 = 340.0;

/// What is exported, and what it is seen on.
pub struct Subject {
    pub source: Arc<Source>,
    pub chain: Chain,
    pub engine: Arc<LazyEngine>,
    pub monitor: ColorSpace,
}

pub struct Proof {
    press: Arc<Press>,
    sheet: Latest<Options, Sheet>,
    /// The middle of the crops, as a share of the image's width and height.
    centre: Vec2,
    /// The crops' textures, with the planes and the part of them that each shows.
    crops: [Option<(u64, [usize; 4], TextureHandle)>; 2],
}

struct Press {
    subject: Subject,
    rendered: Mutex<Option<Rendered>>,
}

/// What does not change with the encoder's settings.
struct Rendered {
    options: Options,
    prepared: Prepared,
    /// Makes data visible.
    stretch: Chain,
    picture: Image,
    /// The note on data that does not fit the file's depth.
    clipped: Option<String>,
}

struct Sheet {
    /// The result and the decoded file, in 8 bits for the monitor.
    pictures: [Image; 2],
    size: ByteSize,
    /// `None` for a format without loss.
    quality: Option<u8>,
    measures: Measures,
    clipped: Option<String>,
}

impl Proof {
    pub fn new(subject: Subject) -> Self {
        let press = Arc::new(Press { subject, rendered: Mutex::default() });
        Self { press, sheet: Latest::default(), centre: Vec2::splat(0.5), crops: Default::default() }
    }

    pub fn subject(&self) -> &Subject {
        &self.press.subject
    }

    pub fn is_busy(&self) -> bool {
        self.sheet.is_busy()
    }

    pub fn show(&mut self, ui: &mut Ui, options: &Options) {
        let (press, was_busy) = (self.press.clone(), self.is_busy());
        self.sheet.ask(ui, options, move |options, progress| press.run(&options, progress));
        if let Some(Ok(sheet)) = self.sheet.answer().filter(|_| was_busy && !self.is_busy()) {
            trace::event("proof", || serde_json::json!({ "clips": sheet.clipped.is_some() }));
        }

        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "The result beside the file"));
        let half = vec2((rect.width() - theme::GAP_SMALL) / 2.0, HEIGHT);
        let panes = [Align2::LEFT_TOP, Align2::RIGHT_TOP].map(|side| side.align_size_within_rect(half, rect));
        panes.iter().for_each(|&pane| _ = ui.painter().rect_filled(pane, 0.0, theme::WELL));
        let moved = response.on_hover_and_drag_cursor(CursorIcon::Grab).drag_delta();
        self.paint_crops(ui, panes, moved);
        for (pane, name) in panes.into_iter().zip(["Result", if self.is_busy() { "Encoding…" } else { "File" }]) {
            widgets::paint_badge(ui.painter(), pane.shrink(theme::GAP).left_top(), Align2::LEFT_TOP, name);
        }

        ui.multiply_opacity(if self.is_busy() { 0.45 } else { 1.0 });
        // The row is as high without an answer as with one, so that nothing moves when it comes.
        let (_, row) = ui.allocate_space(vec2(ui.available_width(), theme::ROW));
        let well = panes[1].shrink2(vec2(theme::GAP_HUGE, HEIGHT / 4.0));
        let mut within = |rect| ui.new_child(UiBuilder::new().max_rect(rect));
        match self.sheet.answer() {
            Some(Ok(sheet)) => {
                let summary = |ui: &mut Ui| {
                    ui.label(widgets::strong(sheet.size.to_string()));
                    ui.label(sheet.summary());
                };
                widgets::row(&mut within(row), summary, |ui| ui.label(widgets::caption("100%. Drag to look around.")));
            }
            Some(Err(error)) => widgets::message(
                &mut within(well),
                Icon::CircleAlert,
                theme::ERROR,
                &text::prose(&format!("{error:#}")),
            ),
            None => {}
        }
    }

    pub fn warning(&self) -> Option<String> {
        let sheet = self.sheet.answer()?.as_ref().ok()?;
        sheet.clipped.as_ref().map(|note| format!("{}.", text::prose(note)))
    }

    /// One image pixel to one screen pixel.
    fn paint_crops(&mut self, ui: &Ui, panes: [Rect; 2], moved: Vec2) {
        let Some(Ok(sheet)) = self.sheet.answer() else { return };
        let (Size { width, height }, scale) = (sheet.pictures[0].size(), ui.pixels_per_point());
        let whole = vec2(width as f32, height as f32);
        let seen = (panes[0].size() * scale).floor().min(whole);
        let corner = (self.centre * whole - moved * scale - seen / 2.0).clamp(Vec2::ZERO, whole - seen);
        self.centre = (corner + seen / 2.0) / whole;
        let part = [corner.x.round(), corner.y.round(), seen.x, seen.y].map(|pixels| pixels as usize);
        for ((pane, picture), crop) in panes.into_iter().zip(&sheet.pictures).zip(&mut self.crops) {
            crop.take_if(|(id, shown, _)| (*id, *shown) != (picture.color.id(), part));
            let (.., texture) = crop.get_or_insert_with(|| {
                (picture.color.id(), part, ui.load_texture("proof", cut(picture, part), TextureOptions::NEAREST))
            });
            let place = Rect::from_min_size((pane.center() - seen / scale / 2.0).round_to_pixels(scale), seen / scale);
            ui.painter().image(texture.id(), place, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
        }
    }
}

fn cut(picture: &Image, [left, top, width, height]: [usize; 4]) -> ColorImage {
    let row = |y: usize| {
        let [red, green, blue] =
            [0, 1, 2].map(|plane| picture.color.row::<u8>(if picture.is_grey() { 0 } else { plane }, y));
        (left..left + width).map(move |x| Color32::from_rgb(red[x], green[x], blue[x]))
    };
    ColorImage::new([width, height], (top..top + height).flat_map(row).collect())
}

impl Sheet {
    fn summary(&self) -> String {
        let (Measures { ssim, psnr, max_abs, .. }, Size { width, height }) = (self.measures, self.pictures[0].size());
        let is_exact = max_abs == 0.0 || self.quality.is_none() && max_abs.is_nan();
        let parts = [
            Some(format!("{width} × {height}")),
            self.quality.map(|quality| format!("quality {quality}")),
            is_exact.then(|| "encoded without loss".to_owned()),
            ssim.filter(|_| !is_exact).map(|ssim| format!("SSIM {ssim:.4}")),
            (!is_exact).then(|| format!("{psnr:.1} dB")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}

impl Press {
    fn run(&self, options: &Options, progress: &Progress) -> Result<Sheet> {
        let (engine, format) = (self.subject.engine.get()?, options.format.context("choose a format")?);
        // Only these options leave the result as it is.
        let Options { quality, subsampling, lossless, max_bytes, .. } = Options::default();
        let wanted = Options { quality, subsampling, lossless, max_bytes, ..options.clone() };
        let mut rendered = self.rendered.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = rendered.take().filter(|kept| kept.options == wanted);
        let Rendered { prepared, stretch, picture: result, clipped, .. } =
            rendered.insert(kept.map_or_else(|| self.render(&engine, wanted, format, progress), Ok)?);

        let encoded = prepared.encode(options, progress)?;
        progress.check()?;
        let decoded = Image { holds_counts: prepared.image.holds_counts, ..io::decode(&encoded.bytes)?.image };
        let file = self.picture(&engine, &decoded, stretch, progress)?;
        // Encoders are free to change the colour under transparency, so there it is the pictures that count.
        let [image, reference] = if decoded.alpha.is_some() { [&file, &*result] } else { [&decoded, &prepared.image] };
        Ok(Sheet {
            measures: engine.compare(image, reference)?.whole,
            pictures: [result.clone(), file],
            clipped: clipped.clone(),
            size: ByteSize(encoded.bytes.len() as u64),
            quality: options.is_lossy(format).then_some(encoded.quality),
        })
    }

    fn render(&self, engine: &Engine, options: Options, format: Format, progress: &Progress) -> Result<Rendered> {
        let Subject { source, chain, .. } = &self.subject;
        let prepared = Prepared::render(engine, source, chain, &options, format, progress)?;
        let (image, stretch) = (&prepared.image, engine.stretch(&prepared.image)?);
        let clipped = prepared.clipping(engine, &source.image, chain, progress)?;
        Ok(Rendered { picture: self.picture(engine, image, &stretch, progress)?, options, prepared, stretch, clipped })
    }

    fn picture(&self, engine: &Engine, image: &Image, stretch: &Chain, progress: &Progress) -> Result<Image> {
        let [red, green, blue, _] = theme::CHECKER[0].to_array();
        let space = Some(self.subject.monitor.clone());
        let output = Output { sample: Some(Sample::U8), space, background: Some([red, green, blue]) };
        // Stretched data is shown as on the canvas, with no curve.
        let shown_as = if stretch.steps.is_empty() { image.space.clone() } else { ColorSpace::srgb() };
        Ok(engine.render(&Image { space: shown_as, ..image.clone() }, stretch, &output, progress)?.image)
    }
}
